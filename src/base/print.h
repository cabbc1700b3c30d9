/* Values to text, with no NUL. Each writes at most RF_PRINT_SIZE bytes and returns the length. */
#ifndef BASE_PRINT_H
#define BASE_PRINT_H

#include <rankfold.h>

#define MICROSECONDS_A_DAY INT64_C(86400000000)

size_t print_int(int64_t value, char *text);
size_t print_real(double value, char *text);         /* the shortest that reads back; 3 is "3.0" */
size_t print_time(int64_t microseconds, char *text); /* "2013-01-01 05:00:00", with any fraction */
size_t print_date(int64_t microseconds, char *text); /* "2013-01-01" */

#endif
