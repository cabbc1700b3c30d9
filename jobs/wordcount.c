/* Counts words. Stop words and --top are a second stage, over the far fewer distinct words. */
#include "common/room.h"
#include "common/stop_words.h"

#include <rankfold.h>

static void emit_words(rf_task *task, rf_text text)
{
    for (const rf_batch *words; (words = rf_next_words(task, &text, false)) != nullptr;)
        rf_emit_batch(task, 0, words);
}

static void map_blocks(rf_task *task, const rf_batch *in)
{
    for (size_t row = 0; row < in->rows; row++)
        emit_words(task, rf_texts(in, 0)[row]);
}

/* Cells are short, so they are split as one text: that gives full batches of words. */
static void map_cells(rf_task *task, const rf_batch *in)
{
    const rf_text *const cells = rf_texts(in, 0);
    room *const joined = rf_context(task);
    size_t size = 0;
    for (size_t row = 0; row < in->rows; row++) {
        if (rf_missing(cells[row]))
            continue;
        char *const text = room_for(task, joined, size + cells[row].size + 1);
        memcpy(text + size, cells[row].data, cells[row].size);
        size += cells[row].size;
        text[size++] = ' ';
    }
    emit_words(task, (rf_text){joined->data, size});
}

static rf_data *count_words(rf_task *task)
{
    const char *const column = rf_option_text(task, "column");
    const rf_source source = {.record = {.kind = column ? RF_RECORD_ROW : RF_RECORD_WORD_BLOCK}};
    rf_data *counts;
    rf_run(
        task,
        &(rf_stage){.name = "count",
                    .input = rf_open(task, &source),
                    .reads = column ? rf_format(task, "%s text", rf_quote(task, column)) : nullptr,
                    .map = column ? map_cells : map_blocks,
                    .context = &(room){},
                    .tables = RF_TABLES({.key = "word text", .reduce = "count() as count"})},
        &counts);
    return counts;
}

static void drop_stop_words(rf_task *task, const rf_batch *in)
{
    const rf_text *const words = rf_texts(in, 0);
    const int64_t *const counts = rf_ints(in, 1);
    for (size_t row = 0; row < in->rows; row++)
        if (!is_stop_word(rf_context(task), words[row]))
            rf_emit(task, words[row], counts[row]);
}

static void drive(rf_task *task)
{
    const int64_t top = rf_option_int(task, "top");
    const bool has_top = !rf_missing(top);
    if (has_top && top < 1)
        rf_fail_usage(task, "--top must be at least 1");
    stop_words unwanted = stop_words_read(task, false);

    rf_data *counts = count_words(task);
    if (has_top || unwanted.lookup != nullptr)
        rf_run(task,
               &(rf_stage){.name = "select",
                           .data = counts,
                           .map = drop_stop_words,
                           .context = &unwanted,
                           .tables = RF_TABLES({.values = "word text, count int",
                                                .order = has_top ? "count desc, word" : nullptr,
                                                .limit = has_top ? (uint64_t)top : 0})},
               &counts);
    rf_publish(task, "result", counts);
}

RF_JOB(.summary = "Count the words of text files, or of one column",
       .revision = "rankfold wordcount 1",
       .options = RF_OPTIONS({.name = "column",
                              .argument = "COL",
                              .help = "read tables, and count the words of this column"},
                             {.name = "top",
                              .type = RF_OPTION_INT,
                              .argument = "N",
                              .help = "keep the N commonest words, commonest first"},
                             STOP_WORDS_OPTION),
       .drive = drive);
