/* A table as lines of text. */
#ifndef OUTPUT_EXPORT_H
#define OUTPUT_EXPORT_H

#include "output/destination.h"
#include "output/output.h"
#include "output/rows.h"

/* Collective. A failure may be one rank's alone: the caller agrees on it. */
void export_write(destination *to, const output_table *table, export_format format);

#endif
