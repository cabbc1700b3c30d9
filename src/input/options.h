/* What the command line says about reading, where a file does not. Zeros are the defaults. */
#ifndef INPUT_OPTIONS_H
#define INPUT_OPTIONS_H

#include <rankfold.h>

typedef enum {
    FORMAT_AUTO,
    FORMAT_CSV,
    FORMAT_JSONL,
    FORMAT_HDF5,
    FORMAT_LIBSVM,
    FORMAT_TEXT
} input_format;

typedef struct {
    const char *column;
    rf_type type;
} type_override;

typedef struct {
    input_format format;
    char delimiter; /* ' ' is runs of spaces and tabs */
    char decimal;   /* '.' or ',' */
    bool has_skip;
    uint64_t skip; /* lines above the header */
    bool no_header;
    const char *const *nulls;
    size_t null_count;
    const char *encoding;
    const char *date_format; /* "dmy", "mdy", or as for strptime */
    const type_override *types;
    size_t type_count;
    const char *table;
    bool skip_bad_rows;
    bool growing; /* the files may end in a half-written record, which the sample leaves out */
} read_options;

#endif
