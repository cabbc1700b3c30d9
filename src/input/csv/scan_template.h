/*
 * The scanner's one algorithm, included once for each instruction set. The including file defines
 *
 *   SCANNER, TARGET    the name of the csv_scanner, and its functions' attributes
 *   block, load_block  64 bytes
 *   equal_bits         a bit for each of them that equals a byte
 *   high_bits          a bit for each that is not ASCII
 *   low_bits           a bit for each that is not ASCII, or comes before '#': blanks, quotes, line
 * ends is_plain            whether all are ASCII, and none a quote or CR prefix_xor         each
 * bit, xored with all those below it nth_bit            the position of a word's nth set bit, from
 * 0
 */
#include "input/csv/scan.h"

#define INLINE TARGET static inline __attribute__((always_inline))

INLINE uint32_t count_bits(uint64_t bits)
{
    return (uint32_t)__builtin_popcountll(bits);
}

INLINE uint32_t first_bit(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits);
}

/* ---- Scanning ---- */

/* What passes from one block to the next. The flags are about its last byte. */
typedef struct {
    uint64_t inside; /* all ones if in quotes */
    uint64_t after_separator;
    uint64_t after_close;
    uint64_t after_cr;
    uint64_t after_value; /* neither a blank nor a line end, for the delimiter ' ' */

    uint64_t high;
    uint64_t doubled;
    uint64_t *separators;
    uint32_t *before;
    uint32_t *ends;
    uint32_t separator_count;
    uint32_t quoted_line_ends;
} scan_state;

INLINE void record_block(scan_state *state, size_t at, uint64_t separators, uint64_t ends)
{
    state->separators[at / SCAN_BLOCK] = separators;
    state->before[at / SCAN_BLOCK] = state->separator_count;
    state->separator_count += count_bits(separators);

    /* Writing more ends than there are costs less than a mispredicted loop. */
    const uint64_t last = UINT64_C(1) << 63;
    uint32_t *next = state->ends;
    state->ends += count_bits(ends);
    for (int i = 0; i < 2; i++, ends &= ends - 1)
        *next++ = (uint32_t)at + first_bit(ends | last);
    while (__builtin_expect(ends != 0, 0))
        for (int i = 0; i < 4; i++, ends &= ends - 1)
            *next++ = (uint32_t)at + first_bit(ends | last);
}

/* Takes the quotes that are plain characters, as in `3" pipe`, out of `quotes`. */
TARGET static uint64_t without_stray_quotes(const csv_index *index, size_t at, uint64_t quotes,
                                            uint64_t may_open, uint64_t was_inside)
{
    for (;;) {
        const uint64_t inside = prefix_xor(quotes) ^ was_inside;
        uint64_t doubtful = quotes & inside & ~(may_open | (quotes & ~inside) << 1);
        for (; doubtful != 0; doubtful &= doubtful - 1) {
            if (!quote_starts_field(index->text, at + first_bit(doubtful), index->delimiter))
                break;
            may_open |= doubtful & -doubtful;
        }
        if (doubtful == 0)
            return quotes;
        quotes ^= doubtful & -doubtful;
    }
}

/* Of the bytes that follow a closing quote, the first that is more than padding, as a bit. */
TARGET static uint64_t first_after_quote(const csv_index *index, size_t at, uint64_t doubtful)
{
    for (; doubtful != 0 && at + first_bit(doubtful) < index->text.size; doubtful &= doubtful - 1)
        if (!quote_ends_field(index->text, at + first_bit(doubtful) - 1, index->delimiter))
            return doubtful & -doubtful;
    return 0;
}

/* Any block. False if it stopped at a broken record. */
INLINE bool scan_block(csv_index *index, scan_state *state, block bytes, size_t at, char delimiter)
{
    const uint64_t cr = equal_bits(bytes, '\r');
    const uint64_t lf = equal_bits(bytes, '\n');
    uint64_t line_ends = cr | (lf & ~(cr << 1 | state->after_cr));
    uint64_t delimiters = equal_bits(bytes, delimiter);
    if (delimiter == ' ')
        delimiters |= equal_bits(bytes, '\t');
    const uint64_t bounds = delimiters | cr | lf;
    if (delimiter == ' ') {
        delimiters &= ~bounds << 1 | state->after_value;
        state->after_value = ~bounds >> 63;
    }

    uint64_t quotes = equal_bits(bytes, '"');
    const uint64_t may_open = bounds << 1 | state->after_separator | state->after_close;
    uint64_t inside = prefix_xor(quotes) ^ state->inside;
    if (__builtin_expect((quotes & inside & ~(may_open | quotes << 1)) != 0, 0)) {
        quotes = without_stray_quotes(index, at, quotes, may_open, state->inside);
        inside = prefix_xor(quotes) ^ state->inside;
    }
    const uint64_t closes = quotes & ~inside;
    const uint64_t after_close = closes << 1 | state->after_close;
    uint64_t wrong = after_close & ~(bounds | quotes);
    if (__builtin_expect(wrong != 0, 0) && (wrong = first_after_quote(index, at, wrong)) != 0) {
        line_ends &= wrong - 1;
        index->scanned = at + first_bit(wrong);
        index->broken = true;
    }

    state->inside = (uint64_t)((int64_t)inside >> 63);
    state->after_separator = bounds >> 63;
    state->after_close = closes >> 63;
    state->after_cr = cr >> 63;
    state->high |= high_bits(bytes);
    state->doubled |= after_close & quotes;
    state->quoted_line_ends += count_bits(line_ends & inside);
    record_block(state, at, (delimiters | line_ends) & ~inside, line_ends & ~inside);
    return wrong == 0;
}

INLINE bool is_bare(block bytes, uint64_t separators)
{
    return (low_bits(bytes) & ~separators) == 0;
}

/* The blocks before the first quote, CR or other script take half the work. If `bare`, it stops at
 * the first blank too. */
INLINE size_t scan_plain_blocks(const csv_index *index, scan_state *state, size_t at, size_t whole,
                                bool bare)
{
    const char *const text = index->text.data;
    const char delimiter = index->delimiter;
    const uint32_t *const full = index->ends + MOST_SCANNED_RECORDS;
    for (; at < whole && state->ends < full; at += SCAN_BLOCK) {
        const block bytes = load_block(text + at);
        const uint64_t ends = equal_bits(bytes, '\n');
        const uint64_t separators = equal_bits(bytes, delimiter) | ends;
        if (!(bare ? is_bare(bytes, separators) : is_plain(bytes)))
            break;
        record_block(state, at, separators, ends);
    }
    state->after_separator = at == 0 || text[at - 1] == delimiter || text[at - 1] == '\n';
    return at;
}

INLINE void scan_blocks(csv_index *index, bool final, char delimiter)
{
    const rf_text text = index->text;
    const size_t whole = text.size - text.size % SCAN_BLOCK;
    const uint32_t *const full = index->ends + MOST_SCANNED_RECORDS;
    scan_state state = {.after_separator = 1,
                        .separators = index->separators,
                        .before = index->before,
                        .ends = index->ends};

    char tail[SCAN_BLOCK];
    memset(tail, delimiter == 'x' ? 'y' : 'x', sizeof tail);
    memcpy(tail, text.data + whole, text.size - whole);
    const bool unended = final && text.size > 0 && !is_line_end(text.data[text.size - 1]);
    if (unended)
        tail[text.size - whole] = '\n';

    size_t at = 0;
    index->bare = false;
    if (delimiter != ' ') {
        const block last = load_block(tail);
        at = scan_plain_blocks(index, &state, at, whole, true);
        index->bare =
            at == whole && is_bare(last, equal_bits(last, delimiter) | equal_bits(last, '\n'));
        at = scan_plain_blocks(index, &state, at, whole, false);
    }
    bool sound = true;
    for (; sound && at <= whole && state.ends < full; at += SCAN_BLOCK)
        sound = scan_block(index, &state, load_block(at < whole ? text.data + at : tail), at,
                           delimiter);
    if (sound)
        index->scanned = MIN(at, text.size);
    state.separators[at / SCAN_BLOCK] = 0;
    state.before[at / SCAN_BLOCK] = state.before[at / SCAN_BLOCK + 1] = state.separator_count;
    index->records = (size_t)(state.ends - index->ends);
    index->quoted_line_ends =
        state.quoted_line_ends - (unended && sound && at > whole && state.inside);
    index->doubled_quotes = state.doubled != 0;
    index->non_ascii = state.high != 0;
}

TARGET static void scan(csv_index *index, bool final)
{
    index_reserve(index);
    index->broken = false;
    if (index->delimiter == ' ')
        scan_blocks(index, final, ' ');
    else
        scan_blocks(index, final, index->delimiter);
}

/* ---- Rows ---- */

INLINE bool ends_as_usual(const char *end, const row_shape *shape, char delimiter)
{
    if (delimiter == ' ')
        return is_padding(end[-1], ' ') == (shape->spare > 0);
    for (const char *byte = end - shape->spare; byte < end; byte++)
        if (*byte != delimiter)
            return false;
    return true;
}

/* Whether a line that starts with a filling or suspect byte holds a value all the same. */
INLINE bool starts_as_data(const char *line, const char *end, const row_shape *shape)
{
    if (shape->bytes[(uint8_t)*line] & BYTE_IS_SUSPECT)
        return false;
    while (line < end && shape->bytes[(uint8_t)end[-1]] & BYTE_FILLS)
        end--;
    return line < end;
}

INLINE bool spelled_like_header(const char *line, const char *end, const row_shape *shape)
{
    if (!(shape->letters[(uint8_t)line[*line == '"']] & LETTER_STARTS_HEADER))
        return false;
    while (line < end && shape->letters[(uint8_t)*line] != 0)
        line++;
    return line == end;
}

TARGET static size_t take_rows(const csv_index *index, const row_shape *shape, csv_row *next,
                               size_t limit, csv_row *rows, size_t room, uint32_t *fields)
{
    const char *const text = index->text.data;
    const uint32_t *const ends = index->ends;
    const uint32_t *const before = index->before;
    const uint64_t *const separators = index->separators;
    const uint32_t mask = shape->start_mask;
    const uint32_t usual_fields = shape->fields;
    const bool check_ends = shape->spare > 0 || index->delimiter == ' ';
    const csv_row *const full = rows + MIN(room, index->records - next->number);
    csv_row *out = rows;
    csv_row row = *next;
    *fields = 0;
    for (; out < full && row.start < limit; row.number++) {
        row.end = ends[row.number];
        const uint32_t rank =
            before[row.end / SCAN_BLOCK] +
            count_bits(separators[row.end / SCAN_BLOCK] << (~row.end % SCAN_BLOCK));
        const char *const line = text + row.start;
        const char *const end = text + row.end;
        if (rank - row.rank != usual_fields ||
            (shape->header_starts[start_hash(line, mask)] &&
             spelled_like_header(line, end, shape)) ||
            (shape->bytes[(uint8_t)*line] != 0 && !starts_as_data(line, end, shape)) ||
            (check_ends && !ends_as_usual(end, shape, index->delimiter))) {
            *fields = rank - row.rank;
            break;
        }
        *out++ = row;
        row.start = row.end + 1 + (memcmp(end, "\r\n", 2) == 0);
        row.rank = rank;
    }
    *next = row;
    return (size_t)(out - rows);
}

/* ---- Cells ---- */

enum { NEAR_FIELDS = 4 }; /* so few are likely to end within one word of the bitmap */

/* The position of the separator with this rank, which is not before `from`. */
INLINE uint32_t find_separator(const uint64_t *separators, const uint32_t *before, uint32_t from,
                               uint32_t rank)
{
    /* Two steps with no branch reach most fields of most files. */
    size_t at = from / SCAN_BLOCK;
    at += (size_t)(before[at + 1] <= rank) + (before[at + 2] <= rank);
    while (before[at + 1] <= rank)
        at++;
    return (uint32_t)at * SCAN_BLOCK + nth_bit(separators[at], rank - before[at]);
}

/* The separators among the next 57 bytes or more. */
INLINE uint64_t separators_from(const uint64_t *separators, size_t from)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)separators + from / 8, sizeof bits);
    return bits >> from % 8;
}

INLINE void skip_to_field(const csv_index *index, const gathering *from, uint32_t field, bool near)
{
    const uint64_t *const separators = index->separators;
    const uint32_t *const before = index->before;
    const csv_row *const rows = from->rows;
    const uint32_t skipped = field - from->next_field;
    uint32_t *const starts = from->starts;
    for (size_t row = 0, count = from->count; row < count; row++) {
        const uint64_t ahead = near ? separators_from(separators, starts[row]) : 0;
        if (near && __builtin_expect(count_bits(ahead) >= skipped, 1))
            starts[row] += nth_bit(ahead, skipped - 1) + 1;
        else
            starts[row] =
                find_separator(separators, before, starts[row], rows[row].rank + field - 1) + 1;
    }
}

/* Returns the kinds of byte that the cells start and end with. */
INLINE uint8_t cut_cells(const csv_index *index, const gathering *from, uint32_t field,
                         rf_text *cells, bool look)
{
    const char *const text = index->text.data;
    const uint64_t *const separators = index->separators;
    uint32_t *const starts = from->starts;
    const uint8_t *const bytes = from->shape->bytes;
    uint8_t edges = 0;
    for (size_t row = 0, count = from->count; row < count; row++) {
        const size_t start = starts[row];
        const uint64_t ahead = separators_from(separators, start);
        const size_t size = __builtin_expect(ahead != 0, 1)
                                ? first_bit(ahead)
                                : find_separator(index->separators, index->before, (uint32_t)start,
                                                 from->rows[row].rank + field) -
                                      start;
        starts[row] = (uint32_t)(start + size + 1);
        cells[row].data = (const char *)((uintptr_t)(text + start) & -(uintptr_t)(size > 0));
        cells[row].size = size;

        if (look)
            edges |= bytes[(uint8_t)text[start]] | bytes[(uint8_t)(text + start + size)[-1]];
    }
    return edges;
}

/* Several short loops keep more rows in flight than one long one does. */
TARGET static void gather(const csv_index *index, gathering *from, uint32_t field, rf_text *cells)
{
    if (field > from->next_field + NEAR_FIELDS)
        skip_to_field(index, from, field, false);
    else if (field > from->next_field)
        skip_to_field(index, from, field, true);
    from->next_field = field + 1;
    if (index->bare)
        cut_cells(index, from, field, cells, false);
    else if (cut_cells(index, from, field, cells, true) & BYTE_WRAPS)
        unwrap_cells(index, from, cells);
    for (size_t row = 0; from->bare_na_is_missing && row < from->count; row++)
        if (cells[row].size == 2 && memcmp(cells[row].data, "NA", 2) == 0 &&
            cells[row].data[2] != '"')
            cells[row] = RF_MISSING_TEXT;
}

const csv_scanner SCANNER = {scan, take_rows, gather};
