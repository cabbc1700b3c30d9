/*
 * Triangular factors of a matrix of second derivatives. All are squares, stored by rows.
 *
 * Factorising the matrix is quick, but loses half the digits. Rotating the data's rows one by one
 * into a `root`, the factor's transpose, keeps them all.
 */
#ifndef COMMON_CHOLESKY_H
#define COMMON_CHOLESKY_H

#include <stddef.h>

/* Replaces a lower triangle by its factor. False, and spoilt, if too few digits would be left. */
bool cholesky_factorize(double *square, size_t size);

/* Adds `weight` times the products of `values`, which are overwritten with zeros. */
void root_add_row(double *root, size_t size, double *values, double weight);

/* Adds to one entry of the matrix's diagonal. `zeros` is room for a row. */
void root_add_diagonal(double *root, size_t size, size_t at, double amount, double *zeros);

/* Replaces a root by the factor, and marks the columns that earlier ones explain. */
void root_to_factor(double *root, size_t size, double *zeros, bool *redundant);

#endif
