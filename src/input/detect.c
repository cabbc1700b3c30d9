/* Telling a file's format. */
#include "base/error.h"
#include "base/parse.h"
#include "input/csv/record.h"
#include "input/encoding.h"
#include "input/format.h"
#include "input/stream.h"

#include <strings.h>

enum { SNIFFED_SIZE = 4096 };

static bool take_suffix(rf_text *name, const char *suffix)
{
    const size_t size = strlen(suffix);
    if (name->size < size || strncasecmp(name->data + name->size - size, suffix, size) != 0)
        return false;
    name->size -= size;
    return true;
}

static const format *format_by_name(const char *path)
{
    static const char *const compressions[] = {".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"};
    static const struct {
        const char *suffix;
        const format *methods;
    } formats[] = {
        {".csv", &csv_format},      {".tsv", &csv_format},       {".jsonl", &jsonl_format},
        {".ndjson", &jsonl_format}, {".json", &jsonl_format},    {".h5", &hdf5_format},
        {".hdf5", &hdf5_format},    {".libsvm", &libsvm_format}, {".svm", &libsvm_format}};
    rf_text name = {path, strlen(path)};
    for (size_t i = 0; i < COUNT_OF(compressions) && !take_suffix(&name, compressions[i]); i++) {
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (take_suffix(&name, formats[i].suffix))
            return formats[i].methods;
    return nullptr;
}

static rf_text after_white_space(rf_text text)
{
    while (text.size > 0 && (is_line_end(text.data[0]) || is_padding(text.data[0], ' ')))
        text = text_after(text, 1);
    return text;
}

static bool starts_as_json(rf_text text)
{
    text = after_white_space(text);
    const bool array = take_byte(&text, '[');
    text = after_white_space(text);
    if (!take_byte(&text, '{'))
        return array && take_byte(&text, ']');
    text = after_white_space(text);
    return take_byte(&text, '"') || take_byte(&text, '}');
}

static rf_text take_token(rf_text *line)
{
    *line = after_white_space(*line);
    size_t size = 0;
    while (size < line->size && !is_padding(line->data[size], ' '))
        size++;
    const rf_text token = {line->data, size};
    *line = text_after(*line, size);
    return token;
}

/* A label and then "index:value". A row of zeros is its label alone. */
static bool starts_as_libsvm(rf_text text)
{
    while ((text = after_white_space(text)).size > 0) {
        rf_text line = {text.data, find_line_end(text, 0)};
        text = text_after(text, line.size);
        double number = 0;
        uint32_t index = 0;
        if (line.data[0] == '#')
            continue;
        if (!parse_real(take_token(&line), &number))
            return false;
        rf_text entry = take_token(&line);
        if (entry.size > 0)
            return (take_word(&entry, "qid") || take_digits(&entry, 9, &index) > 0) &&
                   take_byte(&entry, ':') && parse_real(entry, &number);
    }
    return false;
}

static const format *format_by_content(rf_text text)
{
    static const struct {
        const char *magic;
        const char *name;
    } foreign[] = {{"PAR1\x15", "Parquet"},
                   {"PK\x03\x04", "a ZIP archive or an Excel workbook"},
                   {"\xd0\xcf\x11\xe0", "an Excel workbook"},
                   {"ARROW1", "Arrow"}};
    for (size_t at = 0; at + 8 <= text.size; at = MAX(512, 2 * at)) /* after any user block */
        if (memcmp(text.data + at, "\x89HDF\r\n\x1a\n", 8) == 0)
            return &hdf5_format;
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        if (text.size >= strlen(foreign[i].magic) &&
            memcmp(text.data, foreign[i].magic, strlen(foreign[i].magic)) == 0) {
            fail("the file is %s, which cannot be read: save it as CSV, JSON Lines or HDF5",
                 foreign[i].name);
            return nullptr;
        }
    }
    text = text_after(text, bom_size(text.data, text.size));
    if (starts_as_json(text))
        return &jsonl_format;
    return starts_as_libsvm(text) ? &libsvm_format : &csv_format;
}

const format *format_detect(const input_file *file, const read_options *options, rf_record record)
{
    static const format *const named[] = {[FORMAT_CSV] = &csv_format,
                                          [FORMAT_JSONL] = &jsonl_format,
                                          [FORMAT_HDF5] = &hdf5_format,
                                          [FORMAT_LIBSVM] = &libsvm_format,
                                          [FORMAT_TEXT] = &lines_format};
    if (record.kind == RF_RECORD_FILE)
        return &path_format;
    if (record.kind != RF_RECORD_ROW)
        return record.kind == RF_RECORD_BYTES ? &bytes_format : &lines_format;
    const format *const known =
        options->format != FORMAT_AUTO ? named[options->format] : format_by_name(file->path);
    if (known != nullptr)
        return known;
    char start[SNIFFED_SIZE];
    size_t size = 0;
    stream *const bytes = stream_open(file, options->encoding);
    const bool ok = bytes != nullptr && stream_read(bytes, start, sizeof start, &size);
    stream_close(bytes);
    return ok ? format_by_content((rf_text){start, size}) : nullptr;
}
