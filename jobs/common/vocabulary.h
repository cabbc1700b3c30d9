/* The words of a text, and the stop words to leave out of it. */
#ifndef JOBS_COMMON_VOCABULARY_H
#define JOBS_COMMON_VOCABULARY_H

#include <rankfold.h>

/* An entry for RF_OPTIONS. */
#define STOP_WORDS_OPTION                                                                          \
    {                                                                                              \
        .name = "stop-words", .type = RF_OPTION_FILE, .argument = "FILE",                          \
        .help = "leave out the words of this text file"                                            \
    }

/* Emits each word of `text` as a row of the first table. */
void emit_words(rf_task *task, rf_text text, bool letters_only);

/* The words of the --stop-words file, or NULL if there is none. For a driver; collective. */
rf_lookup *stop_words_read(rf_task *task, bool letters_only);

#endif
