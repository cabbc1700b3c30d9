/* Each variant of the word splitter equals a plain loop over utf8proc. */
#include "base/buffer.h"
#include "base/memory.h"
#include "base/words.h"
#include "unit.h"

#include <utf8proc.h>

static const char *const variants[] = {"portable", "avx2", "avx512"};

/* Both functions give the words with a space after each. */
static void reference_words(rf_text text, bool letters_only, buffer *words)
{
    bool in_word = false;
    for (size_t at = 0; at < text.size;) {
        int32_t code;
        const ssize_t size =
            utf8proc_iterate((const uint8_t *)text.data + at, text.size - at, &code);
        const char *const category = size > 0 ? utf8proc_category_string(code) : "";
        const bool is_word = category[0] == 'L' || category[0] == 'M' ||
                             (!letters_only && strcmp(category, "Nd") == 0);
        uint8_t lower[4];
        if (is_word)
            buffer_put(words, lower, utf8proc_encode_char(utf8proc_tolower(code), lower));
        else if (in_word)
            buffer_put(words, " ", 1);
        in_word = is_word;
        at += MAX(size, 1);
    }
    if (in_word)
        buffer_put(words, " ", 1);
}

static void split_words(word_splitter *splitter, rf_text text, bool letters_only, buffer *words)
{
    for (const rf_batch *batch; (batch = words_next(splitter, &text, letters_only)) != nullptr;) {
        ck_assert(batch->rows > 0 && batch->columns[0].padded);
        const rf_text *const found = batch->columns[0].values;
        for (size_t i = 0; i < batch->rows; i++) {
            /* Copies the padding too, for ASan to see. */
            memcpy(buffer_reserve(words, found[i].size), found[i].data, found[i].size + RF_PADDING);
            words->size += found[i].size;
            buffer_put(words, " ", 1);
        }
    }
    ck_assert_uint_eq(text.size, 0);
}

static void check_text(word_splitter *splitter, const buffer *text)
{
    char *const unpadded = xmalloc(text->size); /* so that ASan sees a read past the end */
    memcpy(unpadded, text->data, text->size);
    for (int letters_only = 0; letters_only < 2; letters_only++) {
        buffer expected = {}, actual = {};
        reference_words((rf_text){unpadded, text->size}, letters_only, &expected);
        split_words(splitter, (rf_text){unpadded, text->size}, letters_only, &actual);
        ck_assert_msg(strcmp(buffer_string(&actual), buffer_string(&expected)) == 0,
                      "wrong words in %zu bytes", text->size);
        buffer_free(&expected);
        buffer_free(&actual);
    }
    free(unpadded);
}

static void put_code(buffer *text, int32_t code)
{
    uint8_t bytes[4];
    buffer_put(text, bytes, utf8proc_encode_char(code, bytes));
}

/* Each text draws on a few kinds of piece, so that some are all one word and some have none. */
static void random_text(uint64_t *seed, size_t size, buffer *text)
{
    static const char *const pieces[] = {" ",           "a",
                                         "Z",           "7",
                                         "\n",          "@[`{/:",
                                         "É",           "Ж",
                                         "ß",           "中",
                                         "，",          "٣",
                                         "İ",           "Ⱥ",
                                         "\u212a",      "\u0301",
                                         "\U00010400",  "\U0001f600",
                                         "—",           "²",
                                         "_",           "\x80",
                                         "\xff",        "\xc1\x81",
                                         "\xe4\xb8",    "\xe0\x90\x96",
                                         "\xed\xa0\x80"};
    size_t kinds[6];
    const size_t kind_count = 1 + random_below(seed, COUNT_OF(kinds));
    for (size_t i = 0; i < kind_count; i++)
        kinds[i] = random_below(seed, COUNT_OF(pieces) + 3);
    text->size = 0;
    while (text->size < size) {
        const size_t kind = kinds[random_below(seed, kind_count)];
        if (kind < COUNT_OF(pieces))
            buffer_put(text, pieces[kind], strlen(pieces[kind]));
        else
            buffer_put(text, &(uint8_t){random_next(seed)}, 1);
    }
    text->size = size;
}

START_TEST(known_words)
{
    const char text[] = "Don't STOP: R2-D2, Ünï\tПРИВЕТ_мир 東京。İz";
    word_splitter *const splitter = words_create();
    buffer words = {};
    split_words(splitter, (rf_text){text, strlen(text)}, false, &words);
    ck_assert_str_eq(buffer_string(&words), "don t stop r2 d2 ünï привет мир 東京 iz ");
    words.size = 0;
    split_words(splitter, (rf_text){text, strlen(text)}, true, &words);
    ck_assert_str_eq(buffer_string(&words), "don t stop r d ünï привет мир 東京 iz ");
    ck_assert_ptr_null(words_next(splitter, &RF_MISSING_TEXT, false));
    buffer_free(&words);
    words_destroy(splitter);
}
END_TEST

START_TEST(every_character_and_random_texts)
{
    buffer text = {};
    for (size_t variant = 0; variant < COUNT_OF(variants); variant++) {
        setenv("RANKFOLD_SCANNER", variants[variant], 1);
        word_splitter *const splitter = words_create();
        text.size = 0;
        for (int32_t code = 0; code < 0x20000; code++)
            put_code(&text, code);
        check_text(splitter, &text);

        uint64_t seed = variant;
        for (int round = 0; round < 3000; round++) {
            random_text(&seed, 1 + random_below(&seed, round % 10 == 0 ? 20000 : 200), &text);
            check_text(splitter, &text);
        }
        words_destroy(splitter);
    }
    buffer_free(&text);
}
END_TEST

UNIT_MAIN("words", known_words, every_character_and_random_texts)
