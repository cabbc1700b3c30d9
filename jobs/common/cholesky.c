#include "cholesky.h"

#include "lanes.h"

/* A pivot this far below its diagonal is too much rounding to go by. */
#define DOUBTFUL 1e-10

/* To use less of a column than this share, weights would cancel all but a few of their digits. */
#define REDUNDANT 1e-10

bool cholesky_factorize(double *square, size_t size)
{
    for (size_t column = 0; column < size; column++) {
        double *const top = square + column * size;
        const double diagonal = top[column];
        for (size_t row = column; row < size; row++) {
            double *const line = square + row * size;
            double rest = line[column];
            for (size_t at = 0; at < column; at++)
                rest -= line[at] * top[at];
            if (row == column && rest <= DOUBTFUL * diagonal)
                return false;
            line[column] = row == column ? sqrt(rest) : rest / top[column];
        }
    }
    return true;
}

/* Givens' rotations. */
KERNEL static void rotate_in(double *restrict root, size_t size, double *restrict values)
{
    for (size_t row = 0; row < size; row++, root += size) {
        const double length = sqrt(root[row] * root[row] + values[row] * values[row]);
        if (values[row] != 0 && length > 1e-100) {
            const double cosine = root[row] / length, sine = values[row] / length;
            for (size_t at = row; at < size; at++) {
                const double kept = root[at];
                root[at] = cosine * kept + sine * values[at];
                values[at] = cosine * values[at] - sine * kept;
            }
        }
        values[row] = 0;
    }
}

void root_add_row(double *root, size_t size, double *values, double weight)
{
    for (size_t at = 0; at < size; at++)
        values[at] *= sqrt(weight);
    rotate_in(root, size, values);
}

void root_add_diagonal(double *root, size_t size, size_t at, double amount, double *zeros)
{
    zeros[at] = 1;
    root_add_row(root, size, zeros, amount);
}

void root_to_factor(double *root, size_t size, double *zeros, bool *redundant)
{
    for (size_t column = 0; column < size; column++) {
        double squares = 0;
        for (size_t row = 0; row <= column; row++) {
            const double entry = root[row * size + column];
            squares += entry * entry;
            root[column * size + row] = entry;
        }
        /* A stiff direction with no slope along it: the search leaves this coordinate alone. */
        redundant[column] = root[column * size + column] <= REDUNDANT * sqrt(squares);
        if (redundant[column])
            root_add_diagonal(root, size, column, 1, zeros);
    }
}
