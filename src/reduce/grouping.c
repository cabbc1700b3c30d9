#include "reduce/grouping.h"

#include "reduce/cell_groups.h"

#ifdef TARGET_AVX2
#include <immintrin.h>
#endif

/* In one loop, each row's load of its group's end would wait for the last row's store. */
static void deal_rows(grouping *work, const uint64_t *entries, void *const *states, size_t rows)
{
    uint32_t *group_ends[MOST_GROUPS];
    uint32_t places[BATCH_ROWS];
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++) {
        uint32_t *const end = &work->ends[(const uint64_t *)states[row] - entries];
        uint32_t at = *end;
        if (__builtin_expect(at == 0, 0)) {
            at = (uint32_t)(count * GROUPED_ROWS);
            group_ends[count++] = end;
        }
        places[row] = at;
        *end = at + 1;
    }
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++)
        work->rows[places[row]] = (uint16_t)row;
    work->count = count;
    for (size_t i = 0; i < count; i++) {
        work->groups[i] =
            (row_group){work->rows + i * GROUPED_ROWS, *group_ends[i] - i * GROUPED_ROWS, nullptr};
        *group_ends[i] = 0;
    }
}

#ifdef TARGET_AVX2
enum { MOST_SIFTED_GROUPS = 12 };

static_assert(GROUPED_TABLE_BYTES <= UINT16_MAX + 1, "16 bits must tell the states apart");

TARGET_AVX2 static inline uint64_t mask_of_equal(const uint16_t *tags, uint16_t sought)
{
    const __m256i wanted = _mm256_set1_epi16((int16_t)sought);
    const __m256i *const blocks = (const __m256i *)tags;
    uint64_t mask = 0;
    for (size_t half = 0; half < 2; half++) {
        const __m256i bytes = _mm256_packs_epi16(_mm256_cmpeq_epi16(blocks[2 * half], wanted),
                                                 _mm256_cmpeq_epi16(blocks[2 * half + 1], wanted));
        const __m256i in_order = _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(in_order) << 32 * half;
    }
    return mask;
}

/* A pass over the batch for each group, which for a few groups is faster than dealing. */
TARGET_AVX2 static void sift_rows(grouping *work, void *const *states, size_t rows)
{
    alignas(__m256i) uint16_t tags[BATCH_ROWS];
    uint64_t left[BATCH_MASKS]; /* rows that are in no group yet */
    const size_t blocks = mask_all(left, rows);
    for (size_t row = 0; row < rows; row++)
        tags[row] = (uint16_t)(uintptr_t)states[row];
    memset(tags + rows, UINT8_MAX, (blocks * MASK_BITS - rows) * sizeof *tags);

    uint16_t *end = work->rows;
    work->count = 0;
    for (size_t first = 0; first < blocks; first++)
        while (left[first] != 0) {
            const uint16_t tag = tags[first * MASK_BITS + (size_t)__builtin_ctzll(left[first])];
            const uint16_t *const start = end;
            for (size_t block = first; block < blocks; block++) {
                const uint64_t mask = mask_of_equal(tags + block * MASK_BITS, tag) & left[block];
                left[block] ^= mask;
                end = put_set_bits(end, mask, block * MASK_BITS);
            }
            work->groups[work->count++] = (row_group){start, (size_t)(end - start), nullptr};
        }
}
#endif

/* A look at a few rows, which is all that keys in no order should cost. */
static bool neighbours_agree(void *const *states, size_t rows)
{
    enum { SAMPLES = 8 };
    size_t agreeing = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        agreeing += states[i * (rows / SAMPLES)] == states[i * (rows / SAMPLES) + 1];
    return agreeing > SAMPLES / 2;
}

/* For sorted input: each stretch of rows with one key. */
static bool group_stretches(grouping *work, void *const *states, size_t rows)
{
    uint16_t starts[BATCH_ROWS + 1];
    size_t count = 1;
    starts[0] = work->rows[0] = 0;
    for (size_t row = 1; row < rows; row++) {
        starts[count] = work->rows[row] = (uint16_t)row;
        count += states[row] != states[row - 1];
    }
    if (count > rows / LEAST_STRETCH)
        return false;
    starts[count] = (uint16_t)rows;
    for (size_t i = 0; i < count; i++)
        work->groups[i] =
            (row_group){work->rows + starts[i], (size_t)starts[i + 1] - starts[i], nullptr};
    work->count = count;
    return true;
}

/* For skewed input: the first key to come twice running, if it has most of the rows. There must
 * be one, as there is once neighbours_agree. */
static bool group_commonest(grouping *work, void *const *states, size_t rows)
{
    size_t first = 0;
    while (states[first] != states[first + 1])
        first++;
    const void *const common = states[first];
    uint16_t *const inside = work->rows, *const outside = work->rows + GROUPED_ROWS;
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        inside[count] = outside[row - count] = (uint16_t)row;
        count += states[row] == common;
    }
    work->groups[0] = (row_group){inside, count, nullptr};
    work->count = 1;
    work->rest = (row_group){outside, rows - count, nullptr};
    return count > rows / 2;
}

bool group_rows(grouping *work, const key_table *table, void *const *states, size_t rows)
{
    work->rest.count = 0;
    if (table->count > MIN(rows / LEAST_ROWS_A_GROUP, MOST_GROUPS) ||
        table->entries.size > GROUPED_TABLE_BYTES) {
        if (rows < LEAST_STRETCH || !neighbours_agree(states, rows))
            return false;
        return group_stretches(work, states, rows) || group_commonest(work, states, rows);
    }
#ifdef TARGET_AVX2
    if (work->level >= CPU_AVX2 && table->count <= MOST_SIFTED_GROUPS) {
        sift_rows(work, states, rows);
        return true;
    }
#endif
    deal_rows(work, (const uint64_t *)table->entries.data, states, rows);
    return true;
}

void gather_group(row_group group, const rf_column *column, int64_t *into)
{
#ifdef TARGET_AVX512
    if (group.rows == nullptr) {
        gather_masked(group, column->values, into);
        return;
    }
#endif
    const char *const from = column->values;
#pragma GCC unroll 4
    for (size_t row = 0; row < group.count; row++)
        memcpy(into + row, from + group.rows[row] * sizeof(int64_t), sizeof(int64_t));
}
