#include "vocabulary.h"

void emit_words(rf_task *task, rf_text text, bool letters_only)
{
    for (const rf_batch *words; (words = rf_next_words(task, &text, letters_only)) != NULL;)
        rf_emit_batch(task, 0, words);
}

static void map_stop_words(rf_task *task, const rf_batch *in)
{
    const bool *const letters_only = rf_context(task);
    for (size_t row = 0; row < in->rows; row++)
        emit_words(task, rf_texts(in, 0)[row], *letters_only);
}

rf_lookup *stop_words_read(rf_task *task, bool letters_only)
{
    const rf_source file = {.path = rf_option_text(task, "stop-words"),
                            .record = {.kind = RF_RECORD_WORD_BLOCK}};
    if (file.path == NULL)
        return NULL;
    rf_data *words;
    rf_run(task,
           &(rf_stage){.name = "stop words",
                       .input = rf_open(task, &file),
                       .map = map_stop_words,
                       .context = &letters_only,
                       .tables = RF_TABLES({.key = "word text"})},
           &words);
    return rf_lookup_create(task, rf_gather(task, words), 1);
}
