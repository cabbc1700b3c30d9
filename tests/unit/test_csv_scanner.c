/* Every scanner, at every split point, against libcsv reading the whole file. */
#include "input/csv/scan.h"
#include "reading.h"
#include "unit.h"

#if defined(__x86_64__)
/* The AVX-512 source on SIMDe's emulation, so that it is tested on any processor with AVX2. */
#include <immintrin.h>
#include <simde/x86/avx512/cmpeq.h>
#include <simde/x86/avx512/cmpgt.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/mov_mask.h>
#include <simde/x86/avx512/set1.h>
#pragma GCC diagnostic ignored "-Wpsabi"
#undef _mm512_cmpeq_epi8_mask
#undef _mm512_cmpgt_epi8_mask
#define __m512i simde__m512i
#define _mm512_loadu_si512 simde_mm512_loadu_si512
#define _mm512_movepi8_mask simde_mm512_movepi8_mask
#define _mm512_cmpeq_epi8_mask simde_mm512_cmpeq_epi8_mask
#define _mm512_cmpgt_epi8_mask simde_mm512_cmpgt_epi8_mask
#define _mm512_set1_epi8 simde_mm512_set1_epi8
#define SCANNER emulated_avx512_scanner
#define TARGET TARGET_AVX2
#include "input/csv/scan_avx512.c"
#endif

static const csv_scanner *scanner_under_test;

/* Stands in for the program's own choice. */
const csv_scanner *scanner_for(cpu_level)
{
    return scanner_under_test;
}

static size_t list_scanners(const csv_scanner **scanners)
{
    size_t count = 0;
    scanners[count++] = &portable_scanner;
#if defined(__x86_64__)
    if (cpu_widest() >= CPU_AVX2) {
        scanners[count++] = &avx2_scanner;
        scanners[count++] = &avx2_scanner_without_pdep;
        scanners[count++] = cpu_widest() == CPU_AVX512 ? &avx512_scanner : &emulated_avx512_scanner;
    }
#endif
    return count;
}

#define PICK(seed, choices) (choices)[random_below(seed, COUNT_OF(choices))]

/* '|' stands for the delimiter. */
static void put_pieces(buffer *file, uint64_t *seed, const char *const *pieces, size_t kinds,
                       char delimiter)
{
    for (uint64_t left = random_below(seed, random_below(seed, 8) == 0 ? 40 : 4); left > 0; left--)
        for (const char *byte = pieces[random_below(seed, kinds)]; *byte != '\0'; byte++)
            buffer_put(file, *byte == '|' ? &delimiter : byte, 1);
}

static void put_cell(buffer *file, uint64_t *seed, char delimiter, bool messy)
{
    static const char *const bare[] = {"x", "12", "words", "é", "3\"", "q\"\"", "u v"};
    static const char *const inside[] = {"x",    "|", "\n", "\r\n",          "\r",
                                         "\"\"", " ", "漢", "\nfake|row|1\n"};
    const bool spaced = delimiter == ' ';
    const char *const padding = messy && random_below(seed, 5) == 0 ? "  " : "";
    buffer_printf(file, "%s", padding);
    if (messy && random_below(seed, 3) == 0) {
        buffer_put(file, "\"", 1);
        put_pieces(file, seed, inside, COUNT_OF(inside), delimiter);
        buffer_put(file, "\"", 1);
    } else {
        buffer_printf(file, "%s", spaced ? "s" : "");
        put_pieces(file, seed, bare, messy ? COUNT_OF(bare) - spaced : 3, delimiter);
    }
    buffer_printf(file, "%s", padding);
}

static void make_file(buffer *file, uint64_t *seed, char delimiter, size_t columns, size_t rows)
{
    static const char *const line_ends[] = {"\n", "\n", "\r\n", "\r", "\n\n", "\r\r\n"};
    const size_t plain_rows = random_below(seed, 2) * random_below(seed, rows);
    for (size_t i = 0; i < columns; i++)
        buffer_printf(file, "h%zu%c", i, i + 1 < columns ? delimiter : '\n');
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < columns; i++) {
            put_cell(file, seed, delimiter, row >= plain_rows);
            buffer_put(file, &delimiter, i + 1 < columns);
        }
        if (row + 1 < rows || random_below(seed, 2))
            buffer_printf(file, "%s", row < plain_rows ? "\n" : PICK(seed, line_ends));
    }
}

typedef struct {
    struct csv_parser parser;
    uint64_t wanted; /* a bit for each column */
    size_t column;
    size_t row_start;
    bool filled;
    bool past_header;
    buffer dump;
} reference;

static void reference_cell(void *text, size_t size, void *context)
{
    reference *const to = context;
    const bool missing = text == nullptr;
    if (missing && to->parser.delim_char == ' ')
        return;
    to->filled |= size > 0;
    if ((to->wanted >> to->column++ & 1) == 0)
        return;
    buffer_put(&to->dump, missing ? "_" : text, missing ? 1 : size);
    buffer_printf(&to->dump, "%s|", to->past_header ? "" : ":text");
}

static void reference_row(int, void *context)
{
    reference *const to = context;
    if (to->filled)
        to->dump.data[to->dump.size - 1] = '\n';
    else
        to->dump.size = to->row_start;
    to->row_start = to->dump.size;
    to->column = 0;
    to->filled = false;
    to->past_header = true;
}

static int is_space(unsigned char byte)
{
    return byte == ' ';
}

static buffer read_with_libcsv(const buffer *file, char delimiter, uint64_t wanted)
{
    reference to = {.wanted = wanted};
    csv_init(&to.parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(&to.parser, delimiter);
    csv_set_space_func(&to.parser, is_space);
    ck_assert_uint_eq(
        csv_parse(&to.parser, file->data, file->size, reference_cell, reference_row, &to),
        file->size);
    csv_fini(&to.parser, reference_cell, reference_row, &to);
    csv_free(&to.parser);
    return to.dump;
}

static void check_file(uint64_t seed, size_t columns, size_t rows, uint64_t split_step)
{
    static const char delimiters[] = {',', ',', ';', '\t', ' '};
    static const char *const names[] = {"h0", "h1", "h2", "h3", "h4", "h5", "h6", "h7", "h8", "h9"};
    const char delimiter = PICK(&seed, delimiters);
    buffer file = {};
    make_file(&file, &seed, delimiter, columns, rows);
    const uint64_t wanted = 1 + random_below(&seed, (1U << columns) - 1);
    column_request requests[COUNT_OF(names)];
    size_t count = 0;
    for (size_t i = 0; i < columns; i++)
        if (wanted >> i & 1)
            requests[count++] = (column_request){.name = names[i], .type = RF_TEXT};
    buffer expected = read_with_libcsv(&file, delimiter, wanted);

    const csv_scanner *scanners[4];
    for (size_t i = list_scanners(scanners); i-- > 0;) {
        scanner_under_test = scanners[i];
        trial run = {.options = {.format = FORMAT_CSV, .delimiter = delimiter, .has_skip = true},
                     .requests = requests,
                     .request_count = count};
        trial_add_file(&run, file.data, file.size);
        for (uint64_t split = 1; split <= file.size; split += split_step)
            if (strcmp(trial_read(&run, split, UINT64_MAX), buffer_string(&expected)) != 0)
                ck_abort_msg("scanner %zu, split %" PRIu64 ":\n%.600s\ngave\n%.600s\nnot\n%.600s",
                             i, split, buffer_string(&file), run.dump.data, expected.data);
        run.show_lines = true;
        char *const whole = xstrdup(trial_read(&run, UINT64_MAX, 1));
        for (uint64_t step = split_step; step < file.size; step = step * 3 + 1)
            ck_assert_msg(strcmp(trial_read(&run, step, step), whole) == 0,
                          "scanner %zu, chunks of %" PRIu64, i, step);
        free(whole);
        trial_free(&run);
    }
    buffer_free(&expected);
    buffer_free(&file);
}

START_TEST(small_files_at_every_split)
{
    for (uint64_t seed = 0; seed < 25; seed++)
        check_file(seed, 2 + seed % 7, 2 + seed % 8, 1);
}
END_TEST

START_TEST(files_of_several_windows)
{
    for (uint64_t seed = 100; seed < 105; seed++)
        check_file(seed, 2 + seed % 8, 4000, 99991);
}
END_TEST

UNIT_MAIN("csv scanner", small_files_at_every_split, files_of_several_windows)
