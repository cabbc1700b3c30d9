/* Seeded benchmark inputs: what the kinds of input and the row writer share. */
#ifndef BENCH_GENERATE_H
#define BENCH_GENERATE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(array) ((array)[random_below(COUNT_OF(array))])

/* From the command line's NAME=VALUE arguments. */
typedef struct {
    int64_t rows;
    int64_t files;
    int64_t seed;
    int64_t keys;    /* distinct values of the main key */
    int64_t missing; /* percent of cells, outside the keys */
    bool jsonl, crlf, quoted, european, reversed;
    bool sorted, skewed, long_keys, foreign;
} settings;

extern settings given;

uint64_t random_bits(void);
int64_t random_below(int64_t bound);
double random_fraction(void);
int64_t random_zipf(int64_t bound); /* 0 is the likeliest */

/* A row is made a cell at a time, and then written in the format that the settings ask for. */
void cell_missing(const char *column);
void cell_int(const char *column, int64_t value);
void cell_decimal(const char *column, int64_t scaled, int places);
void cell_text(const char *column, const char *text);
void row_write(FILE *file, bool is_first);

/* Writes at least `width` digits and a NUL, and returns where the NUL is. */
char *put_digits(char *text, int64_t value, int width);

/* Appends a word of a vocabulary of `size`, by Zipf's law, and returns the new end. */
char *put_word(char *text, int64_t size, bool capital);
char *put_sentence(char *text, int64_t vocabulary_size, int64_t words);

typedef struct {
    const char *name;
    void (*make_row)(int64_t row);
} table_kind;

extern const table_kind table_kinds[]; /* ends at an entry of zeros */

#endif
