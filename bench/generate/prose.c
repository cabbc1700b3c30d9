/* Made-up words, the common ones short, in English letters or in four other alphabets. */
#include "generate.h"

#include <err.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LETTERS = 20, LETTER_BYTES = 3, FOREIGN_ALPHABETS = 4 };

typedef struct {
    char text[MAX_LETTERS * LETTER_BYTES + 1];
    uint8_t size;
} word;

static word *vocabulary;

static char *put_letter(char *text, int64_t code)
{
    if (code >= 0x800) {
        *text++ = (char)(0xe0 | code >> 12);
        *text++ = (char)(0x80 | (code >> 6 & 0x3f));
    } else if (code >= 0x80) {
        *text++ = (char)(0xc0 | code >> 6);
    }
    *text++ = (char)(code >= 0x80 ? 0x80 | (code & 0x3f) : code);
    return text;
}

/* Each has its capital 0x20 below it, or has none. */
static int64_t random_letter(int64_t alphabet)
{
    static const char by_frequency[] =
        "eeeeeeeetttttaaaaaoooooiiiinnnnssssrrrrhhhdddlllcuumwfgypbvkjxqz";
    static const int64_t accented[] = {0xe0, 0xe4, 0xe7, 0xe8, 0xe9, 0xf1, 0xf6, 0xfc};
    const int64_t english = by_frequency[random_below(sizeof by_frequency - 1)];
    switch (alphabet) {
    case 0:
        return 0x430 + random_below(32); /* Russian */
    case 1:
        return 0x3b1 + random_below(17); /* Greek, up to the sigmas */
    case 2:
        return 0x4e00 + random_zipf(3000); /* Chinese */
    case 3:
        return random_below(6) == 0 ? PICK(accented) : english;
    default:
        return english;
    }
}

static void make_vocabulary(int64_t size)
{
    vocabulary = calloc((size_t)size, sizeof *vocabulary);
    if (vocabulary == nullptr || hcreate(2 * (size_t)size) == 0)
        err(1, "vocabulary");
    for (int64_t rank = 0; rank < size; rank++) {
        word *const fresh = &vocabulary[rank];
        const int64_t alphabet = given.foreign ? rank % FOREIGN_ALPHABETS : FOREIGN_ALPHABETS;
        do {
            const double letters = 1.7 + log2((double)rank + 1) * (0.1 + 0.5 * random_fraction());
            char *end = fresh->text;
            for (int i = 0; i < (int)fmin(letters, MAX_LETTERS); i++)
                end = put_letter(end, random_letter(alphabet));
            *end = '\0';
            fresh->size = (uint8_t)(end - fresh->text);
        } while (hsearch((ENTRY){fresh->text, nullptr}, FIND) != nullptr);
        hsearch((ENTRY){fresh->text, nullptr}, ENTER);
    }
    hdestroy();
}

char *put_word(char *text, int64_t size, bool capital)
{
    if (vocabulary == nullptr)
        make_vocabulary(size);
    const word *const chosen = &vocabulary[random_zipf(size)];
    memcpy(text, chosen->text, sizeof chosen->text);
    const uint8_t lead = (uint8_t)text[0];
    if (capital && lead < 0xe0)
        put_letter(text, (lead < 0x80 ? lead : (lead & 0x1f) << 6 | (text[1] & 0x3f)) - 0x20);
    return text + chosen->size;
}

char *put_sentence(char *text, int64_t vocabulary_size, int64_t words)
{
    static const char *const endings[] = {". ", ". ", ". ", ". ", ". ", "! ", "... ", "? "};
    for (int64_t i = 0; i < words; i++) {
        const int64_t ornament = random_below(400);
        if (ornament == 0)
            *text++ = '"';
        text = put_word(text, vocabulary_size, i == 0);
        if (ornament == 0)
            *text++ = '"';
        if (ornament == 1)
            text = stpcpy(text, "oooo");
        text = stpcpy(text, i + 1 == words ? PICK(endings) : ornament >= 375 ? ", " : " ");
    }
    return text;
}
