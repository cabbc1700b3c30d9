/* Splitting text into lower-cased words: see rf_next_words. */
#ifndef BASE_WORDS_H
#define BASE_WORDS_H

#include <rankfold.h>

typedef struct word_splitter word_splitter;

word_splitter *words_create(void);
void words_destroy(word_splitter *splitter);
const rf_batch *words_next(word_splitter *splitter, rf_text *rest, bool letters_only);

#endif
