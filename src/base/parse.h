/* Plain text to values. False if the whole text is not one. None reads past the text's end. */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include <rankfold.h>

bool parse_int(rf_text text, int64_t *value);
bool parse_real(rf_text text, double *value);
bool parse_iso_time(rf_text text, int64_t *microseconds);

#endif
