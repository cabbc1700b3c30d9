/* A file's first records, from which its dialect is told. They are split only when asked for. */
#ifndef INPUT_CSV_HEAD_H
#define INPUT_CSV_HEAD_H

#include "input/csv/record.h"
#include "input/options.h"

enum { HEAD_RECORDS = 48 };

typedef struct {
    rf_text text;
    size_t fields; /* 0 if it is broken */
    bool after_blank;
    csv_cells split; /* `cells` is nullptr until then */
} head_record;

/* Starts as zeros. */
typedef struct {
    const read_options *options;
    rf_text text;
    bool final; /* the file has no more */
    char delimiter;
    head_record records[HEAD_RECORDS]; /* without the blank lines */
    size_t count;
    size_t usual_fields;
    size_t agreeing; /* records that have that many */
    csv_splitter splitter;
    arena contents;
} csv_head;

/* Copies `text`, which starts with a record. */
void head_load(csv_head *head, rf_text text, bool final);
void head_measure(csv_head *head, char delimiter); /* finds the records */
void head_free(csv_head *head);

csv_cells head_cells(csv_head *head, size_t record);

/* The SEEN_ kinds of one cell, and of a column from the record `first` on. */
uint32_t head_cell_kinds(csv_head *head, size_t record, size_t column);
uint32_t head_column_kinds(csv_head *head, size_t first, size_t column);

#endif
