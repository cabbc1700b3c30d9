#include "reduce/cell_groups.h"

#ifdef TARGET_AVX512
#include <immintrin.h>

#define WORD sizeof(uint64_t)
#define LANES (sizeof(__m512i) / WORD)

/* Whether the texts are of one size and lie side by side, as a file's fixed-width ones do. */
TARGET_AVX512 static bool are_side_by_side(const rf_text *texts, size_t rows)
{
    const int64_t size = (int64_t)texts[0].size, at = (int64_t)(intptr_t)texts[0].data;
    if (size == 0 || (intptr_t)texts[rows - 1].data != at + size * (int64_t)(rows - 1))
        return false;
    const __m512i step = _mm512_maskz_set1_epi64(0x55, 4 * size);
    __m512i expected =
        _mm512_setr_epi64(at, size, at + size, size, at + 2 * size, size, at + 3 * size, size);
    __m512i differences = _mm512_setzero_si512();
    size_t row = 0;
    for (; row + 4 <= rows; row += 4, expected += step)
        differences |= _mm512_loadu_si512(texts + row) ^ expected;
    const __mmask8 rest = (__mmask8)((1U << 2 * (rows - row)) - 1);
    differences |= _mm512_mask_loadu_epi64(expected, rest, texts + row) ^ expected;
    return _mm512_test_epi64_mask(differences, differences) == 0;
}

/* Bytes move only within a quarter of a vector, so each pair of cells is first moved to its own. */
TARGET_AVX512 static void spread_cells(const char *cells, size_t size, size_t rows, uint64_t *words)
{
    uint16_t pairs[sizeof(__m512i) / 2];
    uint8_t bytes[sizeof(__m512i)];
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs[i] = (uint16_t)(i / 8 * size + i % 8);
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        bytes[i] = (uint8_t)(i / WORD % 2 * size + i % WORD);
    const __m512i pair_places = _mm512_loadu_si512(pairs), byte_places = _mm512_loadu_si512(bytes);
    const __mmask64 kept = ((UINT64_C(1) << size) - 1) * UINT64_C(0x0101010101010101);
    for (size_t row = 0; row < rows; row += LANES) {
        const __mmask64 inside = _bzhi_u64(UINT64_MAX, (unsigned)(MIN(LANES, rows - row) * size));
        const __m512i loaded = _mm512_maskz_loadu_epi8(inside, cells + row * size);
        const __m512i paired = _mm512_permutexvar_epi16(pair_places, loaded);
        _mm512_storeu_si512(words + row, _mm512_maskz_shuffle_epi8(kept, paired, byte_places));
    }
}

/* A text's bytes under a bit that tells its size. The missing text is 0. */
TARGET_AVX512 static bool load_cells(const rf_text *texts, size_t rows, uint64_t *words)
{
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++) {
        const size_t size = texts[row].size;
        if (__builtin_expect(size - 1 >= WORD - 1, 0)) {
            if (size > 0)
                return false;
            words[row] = !rf_missing(texts[row]);
            continue;
        }
        uint64_t word = 0;
        memcpy(&word, texts[row].data, WORD);
        words[row] = _bzhi_u64(word, (unsigned)(8 * size)) | UINT64_C(1) << 8 * size;
    }
    return true;
}

/* A word for each cell, the same only for the same cells. */
TARGET_AVX512 static bool cell_words(const rf_column *column, size_t rows, uint64_t *words)
{
    const rf_text *const texts = column->values;
    if (column->type != RF_TEXT)
        memcpy(words, column->values, rows * WORD);
    else if (texts[0].size < WORD && are_side_by_side(texts, rows))
        spread_cells(texts[0].data, texts[0].size, rows, words);
    else
        return load_cells(texts, rows, words);
    return true;
}

TARGET_AVX512 static inline uint64_t mask_of_equal(const uint64_t *words, __m512i sought)
{
    const __m512i *const vectors = (const __m512i *)words;
    __mmask16 pairs[4];
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs[i] = _mm512_kunpackb(_mm512_cmpeq_epi64_mask(vectors[2 * i + 1], sought),
                                   _mm512_cmpeq_epi64_mask(vectors[2 * i], sought));
    return _mm512_kunpackd(_mm512_kunpackw(pairs[3], pairs[2]),
                           _mm512_kunpackw(pairs[1], pairs[0]));
}

/* Takes the rows that equal the first of those `left`. */
TARGET_AVX512 static row_group take_group(const uint64_t *words, size_t first, size_t blocks,
                                          uint64_t *left, uint64_t *mask)
{
    const __m512i sought = _mm512_set1_epi64((int64_t)words[first]);
    size_t count = 0;
    for (size_t block = 0; block < blocks; block++) {
        mask[block] = mask_of_equal(words + block * MASK_BITS, sought) & left[block];
        left[block] ^= mask[block];
        count += (size_t)__builtin_popcountll(mask[block]);
    }
    return (row_group){.count = count, .mask = mask};
}

TARGET_AVX512 static bool sift_cells(grouping *work, const rf_column *keys, size_t rows)
{
    alignas(__m512i) uint64_t words[BATCH_ROWS];
    if (!cell_words(keys, rows, words))
        return false;
    memset(words + rows, 0, -rows % MASK_BITS * WORD);
    uint64_t left[BATCH_MASKS];
    const size_t blocks = mask_all(left, rows);
    work->count = work->rest.count = 0;
    for (size_t block = 0; block < blocks; block++)
        for (; left[block] != 0; work->count++) {
            if (work->count == MOST_CELL_GROUPS)
                return false;
            const size_t first = block * MASK_BITS + (size_t)__builtin_ctzll(left[block]);
            work->groups[work->count] =
                take_group(words, first, blocks, left, work->masks[work->count]);
        }
    return true;
}

bool group_cells(grouping *work, const rf_column *keys, size_t rows)
{
    return work->level >= CPU_AVX512 && rows >= (size_t)MOST_CELL_GROUPS * LEAST_ROWS_A_GROUP &&
           sift_cells(work, keys, rows);
}

TARGET_AVX512 void gather_masked(row_group group, const int64_t *values, int64_t *into)
{
    const uint8_t *mask = (const uint8_t *)group.mask;
    for (const int64_t *const end = into + group.count; into < end;)
        for (size_t i = 0; i < MASK_BITS / LANES; i++, mask++, values += LANES) {
            const __m512i chosen = _mm512_maskz_loadu_epi64(*mask, values);
            _mm512_storeu_si512(into, _mm512_mask_compress_epi64(chosen, *mask, chosen));
            into += __builtin_popcount(*mask);
        }
}

TARGET_AVX512 void set_masked(row_group group, void *state, void **states)
{
    const __m512i copies = _mm512_set1_epi64((intptr_t)state);
    const uint8_t *mask = (const uint8_t *)group.mask;
    for (size_t done = 0; done < group.count; mask++, states += LANES) {
        _mm512_mask_storeu_epi64((void *)states, *mask, copies);
        done += (size_t)__builtin_popcount(*mask);
    }
}
#endif
