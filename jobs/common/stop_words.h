/* The --stop-words option. */
#ifndef JOBS_COMMON_STOP_WORDS_H
#define JOBS_COMMON_STOP_WORDS_H

#include "short_text.h"

#include <rankfold.h>

/* An entry for RF_OPTIONS. */
#define STOP_WORDS_OPTION                                                                          \
    {.name = "stop-words",                                                                         \
     .type = RF_OPTION_FILE,                                                                       \
     .argument = "FILE",                                                                           \
     .help = "leave out the words of this text file"}

/* A slot has the one short word that hashes to it, no word, or ASK_LOOKUP. */
typedef struct {
    uint64_t *slots;
    unsigned slot_bits;
    rf_lookup *lookup;
} stop_words;

#define ASK_LOOKUP UINT64_MAX

/* The words of the --stop-words file, if one was given. */
stop_words stop_words_read(rf_task *task, bool letters_only);

bool stop_words_look_up(rf_lookup *lookup, rf_text word);

/* `word` is padded and not empty. */
static inline bool is_stop_word(const stop_words *list, rf_text word)
{
    const uint64_t prefix = text_prefix(word);
    const uint64_t held = list->slots[slot_of(prefix, list->slot_bits)];
    return held == ASK_LOOKUP ? stop_words_look_up(list->lookup, word) : held == prefix;
}

#endif
