/* An inverted index: a reducer that walks all of a key's values, in order. */
#include "common/room.h"

#include <rankfold.h>

static void map(rf_task *task, const rf_batch *in)
{
    const rf_text file = {rf_file(task), strlen(rf_file(task))};
    for (size_t row = 0; row < in->rows; row++) {
        rf_text rest = rf_texts(in, 0)[row];
        for (const rf_batch *batch; (batch = rf_next_words(task, &rest, false)) != nullptr;) {
            const rf_text *const words = rf_texts(batch, 0);
            for (size_t i = 0; i < batch->rows; i++)
                rf_emit(task, words[i], file);
        }
    }
}

/* Adds a name and a comma to the list, quoting as CSV does. Returns the list's new size. */
static size_t append_name(rf_task *task, room *list, size_t size, rf_text name)
{
    const bool quote = memchr(name.data, ',', name.size) || memchr(name.data, '"', name.size);
    char *const text = room_for(task, list, size + 2 * name.size + sizeof "\"\",");
    if (quote)
        text[size++] = '"';
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] == '"')
            text[size++] = '"';
        text[size++] = name.data[i];
    }
    if (quote)
        text[size++] = '"';
    text[size++] = ',';
    return size;
}

/* The framework puts the word in front of what is emitted. */
static void list_files(rf_task *task, const rf_batch *)
{
    room *const list = rf_context(task);
    size_t size = 0;
    for (const rf_batch *files; (files = rf_next_values(task)) != nullptr;)
        for (size_t row = 0; row < files->rows; row++)
            size = append_name(task, list, size, rf_texts(files, 0)[row]);
    const rf_text without_last_comma = {list->data, size - 1};
    rf_emit(task, without_last_comma);
}

static void drive(rf_task *task)
{
    /* Distinct pairs come first, so that a word's repeats never leave their rank. */
    rf_data *pairs, *index;
    rf_run(task,
           &(rf_stage){.name = "words",
                       .input = rf_open(task, &(rf_source){.record.kind = RF_RECORD_WORD_BLOCK}),
                       .map = map,
                       .tables = RF_TABLES({.key = "word text, file text"})},
           &pairs);
    rf_run(task,
           &(rf_stage){.name = "index",
                       .data = pairs,
                       .context = &(room){},
                       .tables = RF_TABLES({.key = "word text",
                                            .values = "file text",
                                            .order = "file",
                                            .walk = list_files,
                                            .yields = "files text"})},
           &index);
    rf_publish(task, "result", index);
}

RF_JOB(.summary = "List the files that hold each word", .revision = "rankfold index 1",
       .drive = drive);
