#include "centers.h"

#include "lanes.h"

/* Dense rows are turned a tile at a time, so that each lane follows one row. */
enum { GROUPS = 4, TILE = GROUPS * LANES };

centers centers_create(rf_task *task, const features *of, size_t count)
{
    centers made = {.count = count,
                    .stride = of->stride,
                    .values = new_reals(task, count * of->stride),
                    .features = of->count,
                    .turned = new_reals(task, of->stride * (of->sparse ? count : TILE))};
    if (of->sparse) {
        made.norms = new_reals(task, count);
        made.products = new_reals(task, count);
    }
    return made;
}

void centers_set(centers *all, size_t center, const rf_column *rows, size_t row)
{
    double *const values = all->values + center * all->stride;
    if (rows->type == RF_VECTOR) {
        memcpy(values, (const double *)rows->values + row * all->stride,
               all->stride * sizeof *values);
        return;
    }
    const rf_sparse entries = ((const rf_sparse *)rows->values)[row];
    memset(values, 0, all->stride * sizeof *values);
    for (size_t at = 0; at < entries.size; at++)
        values[entries.indexes[at]] = entries.values[at];
}

void centers_changed(centers *all)
{
    if (all->norms == nullptr)
        return;
    memset(all->norms, 0, all->count * sizeof *all->norms);
    for (size_t at = 0; at < all->features; at++)
        for (size_t center = 0; center < all->count; center++) {
            const double value = all->values[center * all->stride + at];
            all->turned[at * all->count + center] = value;
            all->norms[center] += value * value;
        }
}

/* The last row stands in for those past the end. */
KERNEL static void turn_tile(const double *values, size_t stride, size_t rows,
                             double *restrict turned)
{
    for (size_t first = 0; first < TILE; first += LANES) {
        const double *row[LANES];
        for (size_t lane = 0; lane < LANES; lane++)
            row[lane] = values + least(first + lane, rows - 1) * stride;
        for (size_t at = 0; at < stride; at += 2) {
            __builtin_prefetch(values + (2 * TILE + first) * stride + at * LANES);
            const lanes even = {row[0][at], row[0][at + 1], row[2][at], row[2][at + 1]};
            const lanes odd = {row[1][at], row[1][at + 1], row[3][at], row[3][at + 1]};
            LANES_STORE(turned + at * TILE + first, ((lanes){even[0], odd[0], even[2], odd[2]}));
            LANES_STORE(turned + (at + 1) * TILE + first,
                        ((lanes){even[1], odd[1], even[3], odd[3]}));
        }
    }
}

KERNEL static void nearest_to_tile(const centers *all, size_t rows, int64_t *nearest,
                                   double *distances)
{
    lanes best[GROUPS];
    lane_bits choice[GROUPS] = {{}};
    for (size_t group = 0; group < GROUPS; group++)
        best[group] = LANES_OF(INFINITY);
    for (size_t center = 0; center < all->count; center++) {
        const double *const values = all->values + center * all->stride;
        lanes sums[GROUPS] = {{}};
        for (size_t at = 0; at < all->features; at++)
            for (size_t group = 0; group < GROUPS; group++) {
                const lanes gap = LANES_AT(all->turned + at * TILE + group * LANES) - values[at];
                sums[group] += gap * gap;
            }
        for (size_t group = 0; group < GROUPS; group++) {
            const lane_bits nearer = sums[group] < best[group];
            best[group] = LANES_IF(nearer, sums[group], best[group]);
            choice[group] = (nearer & (int64_t)center) | (~nearer & choice[group]);
        }
    }
    for (size_t row = 0; row < rows; row++) {
        nearest[row] = choice[row / LANES][row % LANES];
        distances[row] = best[row / LANES][row % LANES];
    }
}

/* From |x|^2 - 2 x.c + |c|^2, which needs only the entries that the row has. */
KERNEL static double nearest_to_sparse(const centers *all, const rf_sparse *row, int64_t *nearest)
{
    double *restrict const products = all->products;
    memset(products, 0, all->count * sizeof *products);
    double norm = 0;
    for (size_t at = 0; at < row->size; at++) {
        const double value = row->values[at];
        const double *const across = all->turned + row->indexes[at] * all->count;
        for (size_t center = 0; center < all->count; center++)
            products[center] += value * across[center];
        norm += value * value;
    }
    double best = INFINITY;
    *nearest = 0;
    for (size_t center = 0; center < all->count; center++) {
        const double distance = all->norms[center] - 2 * products[center];
        if (distance < best) {
            best = distance;
            *nearest = (int64_t)center;
        }
    }
    return fmax(best + norm, 0);
}

void centers_nearest(const centers *all, const rf_column *rows, size_t first_row, size_t count,
                     int64_t *nearest, double *distances)
{
    if (rows->type == RF_SPARSE) {
        const rf_sparse *const entries = (const rf_sparse *)rows->values + first_row;
        for (size_t row = 0; row < count; row++) {
            if (row + 1 < count)
                prefetch_entries(entries[row + 1], all->turned, all->count * sizeof(double));
            distances[row] = nearest_to_sparse(all, entries + row, nearest + row);
        }
        return;
    }
    const double *const values = (const double *)rows->values + first_row * all->stride;
    for (size_t first = 0; first < count; first += TILE) {
        const size_t size = least(count - first, TILE);
        turn_tile(values + first * all->stride, all->stride, size, all->turned);
        nearest_to_tile(all, size, nearest + first, distances + first);
    }
}
