/* Lines, bytes, JSON and libsvm on small inputs, at every chunk size. */
#include "formats.h"
#include "input/sink.h"
#include "unit.h"

#define BOM "\xef\xbb\xbf"
#define SETUP(...) (&(const reading_setup){__VA_ARGS__})
#define JSON .options.format = FORMAT_JSONL
#define LIBSVM .options.format = FORMAT_LIBSVM
#define SKIPPING .options.skip_bad_rows = true

/* Each line of `expected` is the transcript's, or its start if it ends with "...". */
static bool matches(const char *actual, const char *expected)
{
    const char *const dots = strstr(expected, "...");
    if (dots == nullptr)
        return strcmp(actual, expected) == 0;
    const size_t size = dots - expected;
    return strncmp(actual, expected, size) == 0 &&
           matches(strchrnul(actual + size, '\n'), dots + strlen("..."));
}

static void check_at(rf_text bytes, const reading_setup *setup, uint64_t chunk_size,
                     const char *expected)
{
    buffer actual = transcribe(bytes, setup, chunk_size);
    ck_assert_msg(matches(actual.data, expected), "in chunks of %" PRIu64 ":\n%.900s\nnot:\n%.900s",
                  chunk_size, actual.data, expected);
    buffer_free(&actual);
}

static void reads(const char *text, const reading_setup *setup, const char *expected)
{
    reading_setup each = *setup;
    for (size_t size = strlen(text) + 1; size > 0; size = size > 12 ? size * 2 / 3 : size - 1)
        for (int aligned = 0; aligned < 2; aligned++) {
            each.aligned = aligned;
            check_at((rf_text){text, strlen(text)}, &each, size, expected);
        }
}

START_TEST(line_ends_and_a_bom_change_nothing)
{
    static const char *const files[] = {"a b\n\n# c\n", "a b\r\n\r\n# c\r\n", "a b\r\r# c\r",
                                        BOM "a b\n\r\n# c"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        reads(files[i], SETUP(.record = RF_LINES(1)), "1: a b\n2: \n3: # c\n");
        reads(files[i], SETUP(.record.kind = RF_RECORD_LINE_BLOCK), "a b\n\n# c\n");
        reads(files[i], SETUP(.options.format = FORMAT_TEXT), "line text\n1: a b\n2: \n3: # c\n");
        reads(files[i], SETUP(.record = RF_LINES(1), .options = {.has_skip = true, .skip = 2}),
              "3: # c\n");
    }
    reads("", SETUP(.record = RF_LINES(1)), "");
    reads(BOM, SETUP(.record = RF_LINES(1)), "");
    reads(BOM "né à\r\nx", SETUP(.record.kind = RF_RECORD_WORD_BLOCK), "né à\r\nx");
}

START_TEST(records_of_several_lines_stay_whole)
{
    const reading_setup *const fastq = SETUP(.record = RF_LINES(4));
    reads("@a\nAC\n+\n@@\n@b\n\n+\n\n", fastq, "1: @a|AC|+|@@\n5: @b||+|\n");
    reads("@a\r\nAC\r\n+\r\n@@\r\n\r\n", fastq, "1: @a|AC|+|@@\n");
    reads("@a\nAC\n+\n@@\n@b\nG\n", fastq,
          "failed: line 5: the file ends after 2 of a record's 4...");
}

START_TEST(a_last_record_with_no_line_end_can_be_left)
{
    reads("a\nb\nc", SETUP(.record = RF_LINES(1), .leave_tail = true), "1: a\n2: b\ntail at 4\n");
    reads("a\r\nb\r", SETUP(.record = RF_LINES(1), .leave_tail = true), "1: a\ntail at 3\n");
    reads("a\nb\nc\n", SETUP(.record = RF_LINES(2), .leave_tail = true), "1: a|b\ntail at 4\n");
    reads("hxxyyz", SETUP(.record = RF_BYTES(2, 1), .leave_tail = true),
          "1: xx\n3: yy\ntail at 5\n");
    reads("{\"a\":1}\n{\"a\":", SETUP(JSON, .leave_tail = true), "a int\n1: 1\ntail at 8\n");
}

START_TEST(text_must_be_utf8)
{
    const char *const latin = "ok\nun caf\xe9 noir\nend\n";
    reads(latin, SETUP(.record = RF_LINES(1)),
          "failed: line 2: the text is not UTF-8 (byte 0xe9): name its encoding, as in "
          "--encoding...");
    reads(latin, SETUP(.record = RF_LINES(1), .options.encoding = "latin1"),
          "1: ok\n2: un café noir\n3: end\n");
    reads(latin, SETUP(.record.kind = RF_RECORD_LINE_BLOCK, SKIPPING), "ok\nend\n2! the text...\n");
    reads(latin, SETUP(.record.kind = RF_RECORD_WORD_BLOCK, SKIPPING),
          "ok\nun noir\nend\n2! the text...\n");
    check_at((rf_text){"a\0b\0\n\0", 6}, SETUP(.record = RF_LINES(1), SKIPPING), 6,
             "failed: the file is not UTF-8 text: if it is UTF-16...");
}

START_TEST(byte_records_follow_their_header)
{
    reads("head\xff\n1\xfe\r2", SETUP(.record = RF_BYTES(3, 4)), "4: \xff\n1\n7: \xfe\r2\n");
    reads("head", SETUP(.record = RF_BYTES(3, 4)), "");
    reads("hea", SETUP(.record = RF_BYTES(3, 4)), "failed: the file ends inside its header...");
    reads("abcd", SETUP(.record = RF_BYTES(3, 0)),
          "failed: the file ends after 1 of a record's 3...");
}

START_TEST(json_fields_become_columns)
{
    reads(BOM "{\"id\": 1, \"u\": {\"name\": \"a\\n\\\"\", \"ok\": true}}\r\n"
              " \r\n" BOM
              "{\"u\":{\"ok\":false,\"name\":null},\"caf\\u00e9\":\"\\ud83d\\ude00\\ud83d\"}\r"
              "{\"café\":\"\",\"ID\":2.5,\"u\":{}}\n{}",
          SETUP(JSON),
          "id real|u.name text|u.ok int|café text\n"
          "1: 1|a\n\"|1|~\n3: ~|~|0|😀\xef\xbf\xbd\n4: 2.5|~|~|\n5: ~|~|~|~\n");
    reads("{\"x\":1,\"u\":{\"v\":2,\"w\":3},\"u.v\":4}\n{\"u\":{\"v\":5}}",
          SETUP(JSON, .columns = {{.name = "U.V"}}), "u.v int\n1: 4\n2: 5\n");
    reads("{\"t\":1}\n{\"t\":2,\"T\":3}", SETUP(JSON), "t int|T int\n1: 1|~\n2: 2|3\n");
}

START_TEST(json_values_keep_their_meaning)
{
    reads("{\"a\":NaN}\n{\"a\":-Infinity}\n{\"a\":1e-2}", SETUP(JSON),
          "a real\n1: ~\n2: -inf\n3: 0.01\n");
    reads("{\"a\":7}\n{\"a\":123456789012345678901}", SETUP(JSON),
          "a text\n1: 7\n2: 123456789012345678901\n");
    reads("{\"a\":\"42\"}\n{\"a\":1.50}\n{\"a\":true}\n{\"a\":{\"b\": [1, \"x y\"]}}",
          SETUP(JSON, .columns = {{.name = "a"}}),
          "a text\n1: 42\n2: 1.50\n3: true\n4: {\"b\":[1,\"x y\"]}\n");
    reads("{\"a\":[1, 2.5]}\n{\"a\":[3,null]}", SETUP(JSON),
          "a vector\n1: <1><2.5>\n2: <3><nan>\n");
    reads("{\"a\":[1, 2]}\n{\"a\":[3]}", SETUP(JSON), "a text\n1: [1,2]\n2: [3]\n");
    reads("{\"a\":[1]}\n{\"a\":[]}", SETUP(JSON), "a text\n1: [1]\n2: []\n");
    reads("{\"a\":[9007199254740993]}", SETUP(JSON), "a text\n1: [9007199254740993]\n");
}

/* The fault is in a field that is not wanted, and the lines around it must be untouched. */
START_TEST(a_malformed_json_line_is_never_a_row)
{
    static const char *const lines[] = {"{\"a\":9}{\"a\":9}",
                                        "{\"a\":9},",
                                        "{\"a\":9,\"b\":{\"c\":1}",
                                        "{\"a\":9,\"b\":[",
                                        "{\"a\":9,\"b\":",
                                        "{\"a\":9,\"b\":\"cut",
                                        "{\"a\":9,}",
                                        "{\"a\":9,\"b\":tru}",
                                        "{\"a\":9,\"b\":01}",
                                        "{\"a\":9,\"b\":1.}",
                                        "{\"a\":9,\"b\":1 2}",
                                        "{\"a\":9,\"b\":1\"x\"}",
                                        "{\"a\":9,\"b\":[1}}",
                                        "{\"a\":9,\"b\":[1,]}",
                                        "{\"a\":9 \"b\":1}",
                                        "{'a':9}",
                                        "{\"a\":9,\"b\":\"\t\"}",
                                        "{\"a\":9,\"b\":\"\xff\"}",
                                        "{\"a\":\"\\x\"}",
                                        "[{\"a\":9}]",
                                        "9",
                                        "}"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        char *const text = xasprintf("{\"a\":\"x\"}\n%s\n{\"a\":\"y\"}\n", lines[i]);
        reads(text, SETUP(JSON, SKIPPING, .columns = {{.name = "a"}}),
              "a text\n1: x\n3: y\n2! ...\n");
        check_at((rf_text){text, strlen(text)}, SETUP(JSON), 100, "failed: line 2: ...");
        free(text);
    }
    reads("{\"a\":1,\n\"b\":2}\n{\"c\":3}", SETUP(JSON, SKIPPING), "c int\n3: 3\n1! ...\n2! ...\n");
}

/* Damaged lines among lines of one shape, against simdjson's index of each. */
START_TEST(matching_a_shape_agrees_with_parsing)
{
    static const char *const values[] = {"0",
                                         "-12.5",
                                         "1e5",
                                         "123456789.25",
                                         "null",
                                         "true",
                                         "NaN",
                                         "-Infinity",
                                         "\"\"",
                                         "\"é\"",
                                         "\"\\\\\"",
                                         "\"a\\\",\"",
                                         "\"a text that is longer than the first vector, and also "
                                         "longer than the two that follow it, by a \\n little\""};
    static const char damage[] = "{}[],:\"\\019.-+eE/n \t\r\n\x01";
    uint64_t seed = 4;
    buffer text = {};
    for (int line = 0; line < 40000; line++) {
        const char *picked[3];
        for (size_t i = 0; i < COUNT_OF(picked); i++)
            picked[i] = values[random_below(&seed, COUNT_OF(values))];
        const size_t start = text.size;
        buffer_printf(
            &text, "{\"a\":%s, \"a key that is longer than one vector\":{\"b\":%s},\"c\":[%s]}\n",
            picked[0], picked[1], picked[2]);
        char *const byte = &text.data[start + random_below(&seed, text.size - start)];
        if (line % 10 == 9 && (*byte & 0x80) == 0)
            *byte = damage[random_below(&seed, strlen(damage))];
    }
    const rf_text bytes = {text.data, text.size};
    require_same_in_chunks(
        bytes,
        SETUP(JSON, SKIPPING,
              .columns = {{.name = "a"}, {.name = "a key that is longer than one vector.b"}}),
        65536);
    buffer_free(&text);
}

START_TEST(json_arrays_and_printed_objects_are_records)
{
    reads(BOM "[{\"a\":1},\r\n {\"a\":\n2}\n]\n[]\n[{}]", SETUP(JSON), "a int\n1: 1\n2: 2\n6: ~\n");
    reads("{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n", SETUP(JSON), "a int\n1: 1\n4: 2\n");
    reads("[{\"a\":1},\n{\"a\":2}", SETUP(JSON, SKIPPING),
          "failed: line 2: invalid JSON: the file ends early...");
    reads("[{\"a\":1}\n{\"a\":2}]", SETUP(JSON),
          "failed: line 2: invalid JSON at `{\"a\":2}]`: ',' or...");
    reads("[{\"a\":1},\n\n{\"a\":\"\xe9\"}]", SETUP(JSON),
          "failed: line 3: the text is not UTF-8...");
    reads("[{\"a\":1},]", SETUP(JSON), "failed: line 1: ...");
    reads("[INFO] started\n{\"a\":1}", SETUP(JSON, SKIPPING), "a int\n2: 1\n1! ...\n");
    reads("[1,2]", SETUP(JSON),
          "failed: line 1: invalid JSON at `[1,2]`: a record must be an object...");
}

static void put_repeated(buffer *text, const char *piece, size_t count)
{
    const size_t size = strlen(piece);
    for (char *at = buffer_extend(text, count * size); count-- > 0; at += size)
        memcpy(at, piece, size);
}

/* Windows end inside strings, escapes and characters, and records outgrow them. */
START_TEST(long_inputs_cross_windows)
{
    static const char *const pieces[][2] = {{"}", "}"}, {"\\\\", "\\"}, {"\\\"", "\""}, {"é", "é"}};
    uint64_t seed = 3;
    buffer lines = {};
    buffer array = {};
    buffer expected = {};
    buffer_printf(&expected, "n int|s text\n");
    for (int row = 1; row <= 3000; row++) {
        const size_t start = lines.size;
        buffer_printf(&lines, "{\"n\":%d,\"s\":\"x", row);
        buffer_printf(&expected, "%d: %d|x", row, row);
        for (size_t left = random_below(&seed, row % 1000 == 0 ? 400000 : 400); left > 0; left--) {
            const size_t piece = random_below(&seed, COUNT_OF(pieces));
            put_repeated(&lines, pieces[piece][0], 1);
            put_repeated(&expected, pieces[piece][1], 1);
        }
        buffer_printf(&lines, "\"}\r\n");
        buffer_printf(&expected, "\n");
        buffer_put(&array, row == 1 ? "[" : ",", 1);
        buffer_put(&array, lines.data + start, lines.size - start);
    }
    buffer_put(&array, "]", 1);
    check_at((rf_text){array.data, array.size}, SETUP(JSON), 1, buffer_string(&expected));
    const rf_text text = {lines.data, lines.size};
    check_at(text, SETUP(JSON), 4099, expected.data);
    check_at(text, SETUP(JSON), 1 << 30, expected.data);
    check_at(text, SETUP(.record.kind = RF_RECORD_WORD_BLOCK), 300007, buffer_string(&lines));
    require_same_in_chunks(text, SETUP(.record = RF_LINES(15)), 4099);
    require_same_in_chunks(text, SETUP(.record.kind = RF_RECORD_LINE_BLOCK), 4099);
    buffer_free(&lines);
    buffer_free(&array);
    buffer_free(&expected);
}

START_TEST(limits_are_refused)
{
    buffer text = {};
    put_repeated(&text, "{\"a\":", 100000);
    check_at(
        (rf_text){text.data, text.size}, SETUP(JSON), 1 << 30,
        "failed: line 1: invalid JSON at `{\"a\":{\"a\":{\"a\":{\"a\":`: values are nested...");
    text.size = 0;
    for (int i = 0; i <= MAX_COLUMNS; i++)
        buffer_printf(&text, "%c\"%d\":1", i == 0 ? '{' : ',', i);
    buffer_put(&text, "}", 1);
    check_at((rf_text){text.data, text.size}, SETUP(JSON), 1 << 30,
             "failed: the input has more columns...");
    text.size = 0;
    buffer_put(&text, "a\n", 2);
    memset(buffer_extend(&text, MAX_RECORD_SIZE + 1), 'x', MAX_RECORD_SIZE + 1);
    check_at((rf_text){text.data, text.size}, SETUP(.record = RF_LINES(1)), 1 << 20,
             "failed: line 2: a record is longer than the limit of 64 MiB");
    buffer_free(&text);
}

START_TEST(twins_that_hold_only_objects_go_last_by_name)
{
    reads("{\"b\":{\"B\":6,\"b\":{}}}\n{\"B\":3,\"b\":{}}", SETUP(JSON, SKIPPING),
          "b.B int|B int|b text|b.b text\n1: 6|~|{\"B\":6,\"b\":{}}|{}\n2: ~|3|{}|~\n");
}

START_TEST(libsvm_keeps_the_files_indexes)
{
    reads(BOM "# by scikit-learn\n+1 0:.5\t7:-2e3 \r\n\n-1 qid:4 9:1 3:2 # late\n2.5",
          SETUP(LIBSVM),
          "label real|features sparse\n2: 1|<0 0.5><7 -2000>\n4: -1|<3 2><9 1>\n5: 2.5|\n");
    reads("x 1:1\n1 2:\n1 -2:1\n1 4294967295:1\n1 3:1 3:2\n1 2\n0 1:1\n", SETUP(LIBSVM, SKIPPING),
          "label real|features sparse\n7: 0|<1 1>\n1! 'x' is not a label...\n2! '2:' is not...\n"
          "3! '-2:1'...\n4! '4294967295:1'...\n5! feature 3 is given twice\n6! '2'...\n");
}

UNIT_MAIN("formats", line_ends_and_a_bom_change_nothing, records_of_several_lines_stay_whole,
          a_last_record_with_no_line_end_can_be_left, text_must_be_utf8,
          byte_records_follow_their_header, json_fields_become_columns,
          json_values_keep_their_meaning, a_malformed_json_line_is_never_a_row,
          json_arrays_and_printed_objects_are_records, long_inputs_cross_windows,
          limits_are_refused, matching_a_shape_agrees_with_parsing,
          twins_that_hold_only_objects_go_last_by_name, libsvm_keeps_the_files_indexes)
