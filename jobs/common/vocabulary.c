#include "vocabulary.h"

enum { SLOTS_A_WORD = 128, MOST_SLOT_BITS = 20 };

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

static const rf_batch *read_words(rf_task *task, const char *path, bool letters_only)
{
    const rf_source file = {.path = path, .record = {.kind = RF_RECORD_WORD_BLOCK}};
    rf_data *words;
    rf_run(task,
           &(rf_stage){.name = "stop words",
                       .input = rf_open(task, &file),
                       .map = map_stop_words,
                       .context = &letters_only,
                       .tables = RF_TABLES({.key = "word text"})},
           &words);
    return rf_gather(task, words);
}

stop_words stop_words_read(rf_task *task, bool letters_only)
{
    const char *const path = rf_option_text(task, "stop-words");
    const rf_batch *const words = path != NULL ? read_words(task, path, letters_only) : NULL;
    const size_t count = words != NULL ? words->rows : 0;
    stop_words list = {.slot_bits = 1,
                       .lookup = count > 0 ? rf_lookup_create(task, words, 1) : NULL};
    while (list.slot_bits < MOST_SLOT_BITS && (size_t)1 << list.slot_bits < SLOTS_A_WORD * count)
        list.slot_bits++;
    list.slots = rf_alloc(task, sizeof *list.slots << list.slot_bits);
    for (size_t i = 0; i < count; i++) {
        const rf_text word = rf_texts(words, 0)[i];
        uint64_t *const slot = &list.slots[slot_of(text_prefix(word), list.slot_bits)];
        *slot = *slot == 0 && word.size < sizeof *slot ? text_prefix(word) : ASK_LOOKUP;
    }
    return list;
}

bool stop_words_look_up(rf_lookup *lookup, rf_text word)
{
    const rf_column column = {.type = RF_TEXT, .values = &word, .padded = true};
    uint32_t match;
    rf_lookup_find(lookup, &(rf_batch){1, 1, &column}, &match);
    return match != RF_NO_ROW;
}
