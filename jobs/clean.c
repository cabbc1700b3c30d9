/* Adds a column of cleaned text: lower-case words of letters, with the noise taken out. */
#include "common/room.h"
#include "common/schema.h"
#include "common/stop_words.h"

#include <rankfold.h>

enum { TOO_MANY_REPEATS = 4, STRIDE = 16 };

typedef struct {
    stop_words unwanted;
    rf_column *columns; /* the input's, and one more */
    room cells, text;   /* of that column */
} cleaner;

/* Words are valid UTF-8. */
static size_t letter_size(const char *letter)
{
    const uint8_t lead = (uint8_t)*letter;
    return 1U + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
}

/* A quick test that most words fail: are they long, beyond ASCII, or with three equal bytes? */
static bool may_repeat(rf_text word)
{
    typedef int8_t lanes __attribute__((vector_size(STRIDE)));
    const lanes position = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    lanes first, second, third;
    memcpy(&first, word.data, STRIDE); /* into the padding */
    memcpy(&second, word.data + 1, STRIDE);
    memcpy(&third, word.data + 2, STRIDE);
    const lanes hits =
        (((first == second) & (first == third)) | (first < 0)) & (position < (int8_t)word.size);
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    return (word.size > STRIDE) | ((halves[0] | halves[1]) != 0);
}

/* Copies a word, with each run of too many equal letters cut to one. */
static rf_text squeeze(rf_text word, char *copy)
{
    size_t size = 0;
    for (size_t at = 0, run; at < word.size; at += run) {
        const char *const letter = word.data + at;
        const size_t width = letter_size(letter);
        for (run = width; at + run < word.size && letter[run] == letter[run - width];)
            run++;
        run -= run % width;
        const size_t kept = run < TOO_MANY_REPEATS * width ? run : width;
        for (size_t i = 0; i < kept; i++)
            copy[size++] = letter[i];
    }
    return (rf_text){copy, size};
}

/* Writes each word that is kept, and a space. Returns the new end. */
static char *put_words(stop_words unwanted, const rf_batch *batch, char *end)
{
    const rf_text *const words = rf_texts(batch, 0);
    for (size_t i = 0, count = batch->rows; i < count; i++) {
        rf_text word = words[i];
        bool is_long = word.size > 1;
        if (may_repeat(word)) {
            word = squeeze(word, end);
            is_long = word.size > letter_size(word.data);
        } else {
            memcpy(end, word.data, STRIDE);
        }
        const bool is_kept = is_long & !is_stop_word(&unwanted, word);
        end[word.size] = ' ';
        end += (word.size + 1) * is_kept; /* a branch here would be mispredicted half the time */
    }
    return end;
}

/* Lower case can take half as many bytes again, and a space follows the last word. */
static size_t most_cleaned(rf_text cell)
{
    return cell.size + cell.size / 2 + 1;
}

static rf_text clean_cell(rf_task *task, cleaner *state, rf_text cell, char *text)
{
    char *end = text;
    for (const rf_batch *words; (words = rf_next_words(task, &cell, true)) != nullptr;)
        end = put_words(state->unwanted, words, end);
    return (rf_text){text, end > text ? (size_t)(end - text) - 1 : 0};
}

static void map(rf_task *task, const rf_batch *in)
{
    cleaner *const state = rf_context(task);
    const size_t last = in->column_count - 1; /* read once more, as text; `clean` takes its place */
    const rf_text *const cells = rf_texts(in, last);
    size_t most = 0;
    for (size_t row = 0; row < in->rows; row++)
        most += most_cleaned(cells[row]);
    char *text = room_for(task, &state->text, most);
    rf_text *const cleaned = room_for(task, &state->cells, in->rows * sizeof *cleaned);
    for (size_t row = 0; row < in->rows; row++) {
        cleaned[row] =
            rf_missing(cells[row]) ? cells[row] : clean_cell(task, state, cells[row], text);
        text += cleaned[row].size;
    }

    memcpy(state->columns, in->columns, last * sizeof *in->columns);
    state->columns[last] = (rf_column){.type = RF_TEXT, .values = cleaned, .padded = true};
    rf_emit_batch(task, 0, &(rf_batch){in->rows, in->column_count, state->columns});
}

static void drive(rf_task *task)
{
    cleaner state = {.unwanted = stop_words_read(task, true)};
    rf_input *const input = rf_open(task, &(rf_source){});
    const char *const column = rf_quote(task, rf_option_text(task, "column"));
    const char *const reads = rf_format(task, "*, %s text", column);
    rf_schema given = rf_columns(task, input, reads);
    given.count--;
    const rf_field added = {.name = unused_name(task, given, "clean"), .type = RF_TEXT};
    const rf_schema columns = schema_append(task, given, added);
    state.columns = rf_alloc(task, columns.count * sizeof *state.columns);

    rf_data *rows;
    rf_run(task,
           &(rf_stage){.name = "clean",
                       .input = input,
                       .reads = reads,
                       .map = map,
                       .context = &state,
                       .tables = RF_TABLES({.values = rf_declare(task, columns)})},
           &rows);
    rf_publish(task, "result", rows);
}

RF_JOB(.summary = "Add a column of cleaned text: lower-case words, less the noise",
       .revision = "rankfold clean 1",
       .options = RF_OPTIONS(
           {.name = "column", .argument = "COL", .help = "the text to clean", .required = true},
           STOP_WORDS_OPTION),
       .drive = drive);
