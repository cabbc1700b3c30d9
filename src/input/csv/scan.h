/*
 * The vector scanner. It marks the separators of a stretch of text in a bitmap, 64 bytes at a time,
 * and counts them. A record's field count is then a subtraction, and any field is found by its
 * separator's rank, without a look at the fields before it. It follows input/csv/record.h.
 */
#ifndef INPUT_CSV_SCAN_H
#define INPUT_CSV_SCAN_H

#include "base/cpu.h"
#include "input/csv/record.h"

enum { SCAN_BLOCK = 64, MOST_SCANNED_RECORDS = 32 * 1024 };

/* Starts as zeros. */
typedef struct {
    rf_text text; /* starts with a record; RF_PADDING bytes can be read past it */
    char delimiter;

    uint64_t *separators; /* delimiters and line ends outside quotes, a word to a block */
    uint32_t *before;     /* how many come before each block */
    size_t block_capacity;
    uint32_t *ends; /* of the whole records */
    size_t records;

    size_t scanned;          /* bytes; at least those of the records */
    size_t quoted_line_ends; /* in them */
    bool broken;             /* the next record has text after a closing quote */
    bool doubled_quotes;     /* false only if there are none */
    bool bare;               /* true only if it has no padding and no quotes */
    bool non_ascii;
} csv_index;

typedef struct {
    uint32_t start;
    uint32_t end;
    uint32_t rank;   /* separators before it */
    uint32_t number; /* among the index's records */
} csv_row;

enum {
    BYTE_WRAPS = 1,     /* padding or a quote */
    BYTE_FILLS = 2,     /* those, or the delimiter: all that an empty row holds */
    BYTE_IS_SUSPECT = 4 /* a line that starts with it may not be data */
};

enum {
    LETTER_IN_HEADER = 1,
    LETTER_STARTS_HEADER = 2, /* in some order of its names */
    START_BITS = 12
};

/* Tells the rows that are surely plain data. */
typedef struct {
    uint32_t fields;
    uint32_t spare; /* how many of the last must be empty */
    uint8_t bytes[256];

    /* How the header may look when it comes again: quoted or not, its names in any order. */
    uint32_t start_mask;
    bool header_starts[1 << START_BITS]; /* by start_hash */
    uint8_t letters[256];
} row_shape;

/* Of those of a line's first four bytes that `mask` keeps, ignoring letter case. */
static inline uint32_t start_hash(const char *line, uint32_t mask)
{
    uint32_t word = 0;
    memcpy(&word, line, sizeof word);
    return (word & mask) * UINT32_C(0x9e3779b1) >> (32 - START_BITS);
}

/* Rows that a field is gathered from, left to right. */
typedef struct {
    const csv_row *rows;
    size_t count;
    uint32_t next_field;
    uint32_t *starts; /* of that field, in each row */
    const row_shape *shape;
    arena *contents; /* for text with doubled quotes */
    bool quoted_empty_is_missing;
    bool bare_na_is_missing;
} gathering;

typedef struct {
    /* Indexes `index->text`. If `final`, the text's end ends its last record. */
    void (*scan)(csv_index *index, bool final);

    /*
     * Appends rows from `*next` on, which it moves along, up to `room` of them and those that start
     * before `limit`. Stops at a record that needs a closer look, fills in `next->end` for that
     * one, and sets `*fields`; else that is 0. Returns how many it appended.
     */
    size_t (*take_rows)(const csv_index *index, const row_shape *shape, csv_row *next, size_t limit,
                        csv_row *rows, size_t room, uint32_t *fields);

    /* A field of each row, without its padding and quotes. An empty one is missing. */
    void (*gather)(const csv_index *index, gathering *from, uint32_t field, rf_text *cells);
} csv_scanner;

const csv_scanner *scanner_for(cpu_level level);

extern const csv_scanner portable_scanner;
extern const csv_scanner avx2_scanner;
extern const csv_scanner avx2_scanner_without_pdep;
extern const csv_scanner avx512_scanner;

void index_reserve(csv_index *index); /* for its text */
void index_free(csv_index *index);

/* Takes the padding and the quotes off gathered cells. */
void unwrap_cells(const csv_index *index, const gathering *from, rf_text *cells);

#endif
