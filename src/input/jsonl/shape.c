#include "input/jsonl/shape.h"

#include "base/cpu.h"
#include "input/jsonl/scalar.h"

enum { MOST_TOKENS = 16384, LANES = 32 };

static_assert(LANES <= RF_PADDING, "a gap is compared a vector at a time");

typedef struct {
    uint32_t offset; /* in the shape's line */
    uint32_t size;
    uint32_t value_size; /* of the value after it, in the last line */
} gap;

void json_shape_forget(json_shape *shape)
{
    shape->gaps.size = 0;
}

void json_shape_free(json_shape *shape)
{
    buffer_free(&shape->line);
    buffer_free(&shape->gaps);
    buffer_free(&shape->extents);
    buffer_free(&shape->fields);
}

static void add_gap(json_shape *shape, rf_text line, const char *start, const char *end)
{
    const gap between = {(uint32_t)(start - line.data), (uint32_t)(end - start), 0};
    buffer_put(&shape->gaps, &between, sizeof between);
}

void json_shape_learn(json_shape *shape, const json_parser *parser, rf_text line,
                      json_position first, json_position end)
{
    json_shape_forget(shape);
    if (end - first > MOST_TOKENS)
        return;
    const json_field *wanted = (const json_field *)parser->fields.data;
    const char *const text = parser->text;
    const char *gap_start = line.data;
    const uint32_t *extent = buffer_resize(&shape->extents, (size_t)(end - first) * sizeof *extent);
    shape->fields.size = shape->line.size = 0;
    for (json_position token = first; token + 1 < end; token++) {
        if (strchr("{}[],:", text[token[0]]) != nullptr || text[token[1]] == ':')
            continue;
        const rf_text value = json_token(text + token[0], text + token[1]);
        add_gap(shape, line, gap_start, value.data);
        gap_start = value.data + value.size;
        if (shape->fields.size < parser->fields.size && wanted->first == token)
            buffer_put(&shape->fields, &(json_field){wanted++->key, extent, extent + 1},
                       sizeof(json_field));
        extent += 2;
    }
    add_gap(shape, line, gap_start, line.data + line.size);
    if (shape->fields.size == parser->fields.size)
        buffer_put(&shape->line, line.data, line.size);
    else
        json_shape_forget(shape);
}

#if defined(__x86_64__)

#include <immintrin.h>

bool json_shapes_are_supported(void)
{
    return cpu_chosen() >= CPU_AVX2;
}

TARGET_AVX2 static inline __m256i load(const char *bytes)
{
    return _mm256_loadu_si256((const __m256i *)bytes);
}

TARGET_AVX2 static inline uint32_t bits_of(__m256i lanes)
{
    return (uint32_t)_mm256_movemask_epi8(lanes);
}

TARGET_AVX2 static inline __m256i equal_to(__m256i bytes, char byte)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

TARGET_AVX2 static inline __m256i at_most(__m256i bytes, char byte)
{
    return _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(byte)), bytes);
}

TARGET_AVX2 static inline uint64_t quotes_and_controls(const char *at)
{
    return bits_of(_mm256_or_si256(equal_to(load(at), '"'), at_most(load(at), 0x1f)));
}

/* From an opening quote to past the closing one; nullptr at a control character or the
 * line's end. */
TARGET_AVX2 static inline const char *past_string(const char *at)
{
    for (;;) {
        uint64_t stops = quotes_and_controls(++at);
        if (stops == 0) {
            at += LANES;
            while ((stops = quotes_and_controls(at) | quotes_and_controls(at + LANES) << LANES) ==
                   0)
                at += 2 * LANES;
        }
        at += __builtin_ctzll(stops);
        if (*at != '"')
            return nullptr;
        if (!is_escaped(at))
            return at + 1;
    }
}

/* What follows it is for the next gap to judge. */
TARGET_AVX2 static inline const char *past_unquoted(const char *at)
{
    const __m256i from_minus = _mm256_sub_epi8(load(at), _mm256_set1_epi8('-'));
    const char *const end = at + _tzcnt_u32(~bits_of(at_most(from_minus, '9' - '-')));
    const bool is_number = (end == at + 1 && is_digit(*at)) || is_short_number(at, end);
    return is_number && (*end | 0x20) != 'e' ? end : past_scalar(at);
}

TARGET_AVX2 static inline bool starts_with(const char *at, const char *end, const char *expected,
                                           uint32_t size)
{
    if (size > LANES)
        return size <= end - at && memcmp(at, expected, size) == 0;
    return _bzhi_u32(~bits_of(_mm256_cmpeq_epi8(load(at), load(expected))), size) == 0;
}

/* Returns `size`. When that is as before, which the processor predicts, it can go on to the next
 * value while this one is still being measured. */
static inline uint32_t predicted(uint32_t size, uint32_t *before)
{
    uint32_t result = *before;
    uint32_t compared = result;
    __asm__("" : "+r"(compared)); /* so that the compiler does not see through it */
    if (compared != size)
        result = *before = size;
    return result;
}

/* No gap or value takes in a line end or the window's padding, so it stays within the line. */
TARGET_AVX2 const char *json_shape_match(json_shape *shape, const char *lines, const char *end)
{
    gap *const gaps = (gap *)shape->gaps.data;
    const size_t count = shape->gaps.size / sizeof *gaps;
    const char *const expected = shape->line.data;
    uint32_t *const extents = (uint32_t *)shape->extents.data;
    const char *at = lines;
    for (size_t i = 0; i < count && starts_with(at, end, expected + gaps[i].offset, gaps[i].size);
         i++) {
        at += gaps[i].size;
        if (i + 1 == count)
            return at == end || *at == '\n' || *at == '\r' ? at : nullptr;
        extents[2 * i] = (uint32_t)(at - lines);
        const char *const past = *at == '"' ? past_string(at) : past_unquoted(at);
        if (past == nullptr)
            break;
        at += predicted((uint32_t)(past - at), &gaps[i].value_size);
        extents[2 * i + 1] = (uint32_t)(at - lines);
    }
    return nullptr;
}

#else

bool json_shapes_are_supported(void)
{
    return false;
}

const char *json_shape_match(json_shape *, const char *, const char *)
{
    return nullptr;
}

#endif
