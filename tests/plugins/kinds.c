/* For each number of the input, a row with every kind of column. check_kinds.py knows
 * the values. */
#include <rankfold.h>
#include <stdio.h>

enum { LONG_SIZE = 5000 };

static rf_value word(int64_t n, char *room, size_t size)
{
    static const char *const awkward[] = {nullptr, "",         "NA",   "NA_",
                                          "0042",  " padded ", "日本", "say \"a,b\"",
                                          "a\nb",  "\x1b[2J",  "#1",   "a\\\tb"};
    snprintf(room, size, "w%d", (int)(n % 1000));
    return rf_string_(n % 50 < 12 ? awkward[n % 50] : room);
}

static void map(rf_task *task, const rf_batch *in)
{
    static char filler[LONG_SIZE];
    memset(filler, 'x', sizeof filler);
    for (size_t row = 0; row < in->rows; row++) {
        const int64_t n = rf_ints(in, 0)[row];
        const bool gap = n % 7 == 3;
        char room[16];
        const rf_text essay = gap ? RF_MISSING_TEXT : (rf_text){filler, n == 1 ? LONG_SIZE : 2};
        const rf_value time = {RF_TIME, .integer = gap ? RF_MISSING_INT : (n - 5) * 3600500000};
        const rf_value day = {RF_TIME, .integer = n % 1000 * 86400000000};
        const rf_vector pair = {(double[]){(double)n, gap ? RF_MISSING_REAL : 0.5}, 2};
        const rf_sparse entries = {(uint32_t[]){3, 7}, (double[]){0.5, 1}, (size_t)(n % 3)};
        rf_emit(task, n, word(n, room, sizeof room), essay, gap ? RF_MISSING_REAL : (double)n / 3,
                gap ? RF_MISSING_INT : n % 255, time, day, pair, entries);
    }
}

RF_JOB(.summary = "Every kind of column", .reads = "n int", .map = map,
       .values = "n int, word text, essay text, \"km/h\" real, byte int, at time, day time, "
                 "pair vector[2], entries sparse");
