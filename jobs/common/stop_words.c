#include "stop_words.h"

#include "room.h"

#include <errno.h>
#include <stdio.h>

enum { SLOTS_A_WORD = 128, MOST_SLOT_BITS = 20 };

/* Read here, not as an input, so that --encoding and its kin do not apply to it. */
static rf_text read_file(rf_task *task, const char *path)
{
    FILE *const file = fopen(path, "r");
    if (file == nullptr)
        rf_fail(task, "cannot open %s: %s", path, strerror(errno));
    room contents = {};
    size_t size = 0;
    while (!feof(file) && !ferror(file))
        size += fread((char *)room_for(task, &contents, size + BUFSIZ) + size, 1, BUFSIZ, file);
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error != 0)
        rf_fail(task, "cannot read %s: %s", path, strerror(error));

    const rf_text text = {contents.data, size};
    if (!rf_parse(text, RF_TEXT, &(rf_value){}))
        rf_fail(task, "%s: stop words must be plain UTF-8 text; iconv can convert them", path);
    return text;
}

static rf_batch read_words(rf_task *task, const char *path, bool letters_only, rf_column *column)
{
    rf_text rest = path != nullptr ? read_file(task, path) : RF_MISSING_TEXT;
    rf_text *const words = rf_alloc(task, (rest.size / 2 + 1) * sizeof *words);
    char *copy = rf_alloc(task, 2 * rest.size + RF_PADDING); /* lower case may be longer */
    size_t count = 0;
    for (const rf_batch *found; (found = rf_next_words(task, &rest, letters_only)) != nullptr;) {
        for (size_t i = 0; i < found->rows; i++) {
            const rf_text word = rf_texts(found, 0)[i];
            words[count++] = (rf_text){memcpy(copy, word.data, word.size), word.size};
            copy += word.size;
        }
    }
    *column = (rf_column){.type = RF_TEXT, .values = words, .padded = true};
    return (rf_batch){count, 1, column};
}

stop_words stop_words_read(rf_task *task, bool letters_only)
{
    rf_column column;
    const rf_batch words =
        read_words(task, rf_option_text(task, "stop-words"), letters_only, &column);
    stop_words list = {.slot_bits = 1,
                       .lookup = words.rows > 0 ? rf_lookup_create(task, &words, 1) : nullptr};
    while (list.slot_bits < MOST_SLOT_BITS &&
           (size_t)1 << list.slot_bits < SLOTS_A_WORD * words.rows)
        list.slot_bits++;
    list.slots = rf_alloc(task, sizeof *list.slots << list.slot_bits);
    for (size_t i = 0; i < words.rows; i++) {
        const rf_text word = rf_texts(&words, 0)[i];
        const uint64_t prefix = text_prefix(word);
        uint64_t *const slot = &list.slots[slot_of(prefix, list.slot_bits)];
        *slot = (*slot == 0 || *slot == prefix) && word.size < sizeof prefix ? prefix : ASK_LOOKUP;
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
