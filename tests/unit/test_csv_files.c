/* Delimited files as people save them. Each is read whole, and in chunks of 1 and of 7 bytes. */
#include "reading.h"
#include "unit.h"

/* An expected "error: TEXT" is met by any message that holds TEXT. */
static void check_files(trial setup, const char *const *files, const char *expected, int line)
{
    static const uint64_t steps[] = {UINT64_MAX, 1, 7};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        trial run = setup;
        run.options.format = FORMAT_CSV;
        for (const char *const *file = files; *file != nullptr; file++)
            trial_add_file(&run, *file, strlen(*file));
        const char *const got = trial_read(&run, steps[i], steps[i]);
        const bool refused =
            strncmp(expected, "error: ", 7) == 0 && strncmp(got, "error: ", 7) == 0;
        ck_assert_msg(refused ? strstr(got, expected + 7) != nullptr : strcmp(got, expected) == 0,
                      "line %d, chunks of %" PRIu64 ":\n%.900s\nnot\n%.900s", line, steps[i], got,
                      expected);
        trial_free(&run);
    }
}

#define FILES(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define READS(file, expected) check_files((trial){}, FILES(file), expected, __LINE__)
#define READS_WITH(file, expected, ...)                                                            \
    check_files((trial){__VA_ARGS__}, FILES(file), expected, __LINE__)
#define ONLY(...) .requests = &(column_request){__VA_ARGS__}, .request_count = 1

static const char clean[] = "k:text|v:int\na|1\nb|2\n";

START_TEST(line_ends_and_blank_rows)
{
    READS("k,v\na,1\nb,2\n", clean);
    READS("k,v\na,1\nb,2", clean);
    READS("\xef\xbb\xbfk,v\r\na,1\r\nb,2\r\n", clean);
    READS("k,v\ra,1\rb,2\r", clean);
    READS("k,v\r\r\na,1\r\r\nb,2\n", clean);
    READS("\n\nk,v\n\na,1\n  \n,\n\"\",\"\"\n , \nb,2\n,,,\n\n", clean);
    READS("k,v\n", "k:text|v:text\n");
    READS("", "");
    READS_WITH("\n", "x:int\n", ONLY(.name = "x", .number = true));
}
END_TEST

START_TEST(delimiters)
{
    READS("k;v\na;1\nb;2\n", clean);
    READS("k\tv\na\t1\nb\t2\n", clean);
    READS("k|v\na|1\nb|2\n", clean);
    READS("  k    v\n  a \t 1  \nb 2\n", clean);
    READS("sep=;\nk;v\na;1\nb;2\n", clean);
    READS("k , v \n a ,  1\n \"b\" , \"2\" \n", clean);
    READS("k,v,\na,1,\nb,2,\n", clean);
    READS("k,v\na,1,\nb,2,\n", clean);
    READS("k,v,\na,1\nb,2,\n", clean);
    READS("k;v\na,b;1,5\nc,d;2,5\n", "k:text|v:real\na,b|1.5\nc,d|2.5\n");
    READS("k,v\na;b,1\nc;d,2\n", "k:text|v:int\na;b|1\nc;d|2\n");
    READS("k\tv\n\t1\nb\t\n", "k:text|v:int\n_|1\nb|_\n");
    READS("k v\n\"a b\" 1\n", "k:text|v:int\na b|1\n");
    READS("full name\nAda King\nAlan Turing\n", "full name:text\nAda King\nAlan Turing\n");
    READS("tags\na|b\nc|d\n", "tags:text\na|b\nc|d\n");
    READS("Sales\nk;v\na;1\nb;2\n", clean);
    READS("v\n1\n\n2\n", "v:int\n1\n2\n");
    READS_WITH("v\n1,5\n2,5\n", "v:real\n1.5\n2.5\n", .options.decimal = ',');
    READS("k v\na 1\nb \nc 3\n", "error: line 3: the row has 1 field,");
}
END_TEST

START_TEST(lines_above_the_header)
{
    READS("Sales\nk,v\na,1\nb,2\n", clean);
    READS("Sales,\n,\nk,v\na,1\nb,2\n", clean);
    READS("Sales, by \"shop\", 2020\n\nk,v\na,1\nb,2\n", clean);
    READS("\"Best\" shops\nk,v\na,1\nb,2\n", clean);
    READS("# from \"x, y\n#\nk,v\na,1\n# a note, or two\nb,2\n", clean);
    READS("# k,v\na,1\nb,2\n", clean);
    READS("By,Ann\nOn,Monday\nk,v,w\na,1,2\nb,2,3\n", "k:text|v:int|w:int\na|1|2\nb|2|3\n");
    READS("Key,,Values,\nk,l,v,w\na,b,1,2\n", "k:text|l:text|v:int|w:int\na|b|1|2\n");
    READS("#,name\n#1,x\n#2,y\n", "#:text|name:text\n#1|x\n#2|y\n");
    READS_WITH("x,y\nk,v\na,1\nb,2\n", clean, .options = {.has_skip = true, .skip = 1});
    READS_WITH("b,2\na,1\nb,2\n", "c1:text|c2:int\na|1\nb|2\n",
               .options = {.has_skip = true, .skip = 1, .no_header = true});
    READS_WITH("# note\na,1\nb,2\n", "c1:text|c2:int\na|1\nb|2\n", .options.no_header = true);
    READS_WITH("#f00\n#0f0\n", "c1:text\n#f00\n#0f0\n", .options.no_header = true);
}
END_TEST

START_TEST(a_first_row_of_data_is_never_taken_for_names)
{
    READS("a,1\nb,2\n", "error: pass --no-header, or --skip 0");
    READS("k,v\na,1,x\nb,2,y\nc,3,z\n", "error: line 2: the row has 3 fields");
    READS("k,v\na,x,x\nb,y,y\nc,z,z\n", "error: line 2: the row has 3 fields");
    READS("k,2019,2020\na,1,2\n", "k:text|2019:int|2020:int\na|1|2\n");
    READS("k,1,2,3\na,5,5,6\n", "k:text|1:int|2:int|3:int\na|5|5|6\n");
    READS("1,2,3\n4,5,6\n", "error: --no-header");
    READS(",0,1\n0,5,6\n", "c1:int|0:int|1:int\n0|5|6\n");
    READS_WITH("k,7\na,1\n", "k:text|7:int\na|1\n", .options.has_skip = true);
}
END_TEST

START_TEST(headers_repeated_by_cat)
{
    READS("k,v\na,1\nk,v\nb,2\n", clean);
    READS("\xef\xbb\xbfk,v\r\na,1\r\n\xef\xbb\xbfk,v\r\nb,2\r\n", clean);
    READS("Sales\nk,v\na,1\nSales\nK,V\nb,2\n", clean);
    READS_WITH("k,v\na,1\nk,v\nb,2\n", "k:text\na\nb\n", ONLY(.name = "k"));
    READS("word\nthe\nword\n", "word:text\nthe\nword\n");
}
END_TEST

START_TEST(column_names)
{
    READS("a,,a,b\n1,2,3,4\n", "a:int|c2:int|a_2:int|b:int\n1|2|3|4\n");
    READS("x,X\n1,2\n", "x:int|X:int\n1|2\n");
    READS("\"a\" \"b\"\n\"r1\" 1 2\n", "c1:text|a:int|b:int\nr1|1|2\n");
    READS_WITH("x,X\n1,2\n", "X:int\n2\n", ONLY(.name = "X"));
    READS_WITH("Größe,b\n1,2\n", "Größe:int\n1\n", ONLY(.name = "GRÖSSE"));
    READS_WITH("Origin,b\nx,2\n", "error: did you mean 'Origin'", ONLY(.name = "Orign"));
    check_files((trial){}, FILES("k,v\na,1\n", "V;K\n2;b\n"), clean, __LINE__);
    check_files((trial){}, FILES("k\na\n", "k\nb\n", "k\nc\n", "v,k\n1.5,d\n"),
                "k:text|v:real\na|_\nb|_\nc|_\nd|1.5\n", __LINE__);
    check_files((trial){ONLY(.name = "v")}, FILES("k\na\n", "k\nb\n", "k\nc\n", "v,k\n1,d\n"),
                "v:int\n_\n_\n_\n1\n", __LINE__);
}
END_TEST

START_TEST(quotes)
{
    READS("k,v\n\"a\nb,9\n\",1\n", "k:text|v:int\na\nb,9\n|1\n");
    READS("k,v\n3\" pipe,1\n\"say \"\"hi\"\"\",2\n", "k:text|v:int\n3\" pipe|1\nsay \"hi\"|2\n");
    READS("k,v\n\"\",1\n,2\n", "k:text|v:int\n|1\n_|2\n");
    READS("\"k\",\"v\"\n\"\",\"1\"\n", "k:text|v:int\n_|1\n");
    READS("k,v\na,1\n\"b,2\nc,3\n", "error: line 3: a quote is opened here and never closed");
    READS("k,v\na,1\n\"b\"x,2\nc,3\n",
          "error: line 3: a quote is not closed, or has text after it");
    READS("k\tv\n\"Weird\" Al\t1\n\"open\t2\nc\t3\n",
          "k:text|v:int\n\"Weird\" Al|1\n\"open|2\nc|3\n");
}
END_TEST

START_TEST(missing_values)
{
    READS("k,v\na,NA\nb,N/A\nc,#N/A\nd,NaN\ne,null\nf,\\N\ng,\nh,1\n",
          "k:text|v:int\na|_\nb|_\nc|_\nd|_\ne|_\nf|_\ng|_\nh|1\n");
    READS("k,v\nNA,1\n,2\nZA,3\n", "k:text|v:int\nNA|1\n_|2\nZA|3\n");
    READS("\"k\",\"v\"\n\"NA\",1\nNA,NA\n", "k:text|v:int\nNA|1\n_|_\n");
    READS_WITH("k,v\n-99,-99\nb,2\n", "k:text|v:int\n_|_\nb|2\n",
               .options = {.nulls = FILES("-99"), .null_count = 1});
    READS_WITH("k,v\na,1\nb,***\n",
               "error: line 3: column 'v' holds '***', which is not a number (if it means missing, "
               "name it with --null)",
               ONLY(.name = "v", .number = true));
}
END_TEST

START_TEST(codes_stay_text)
{
    READS("v\n0420\n420\n", "v:text\n0420\n420\n");
    READS("v\n12345678901234567890\n1\n", "v:text\n12345678901234567890\n1\n");
    READS("v\n-9223372036854775808\n", "v:text\n-9223372036854775808\n");
    READS("v\n9223372036854775807\n-9223372036854775807\n",
          "v:int\n9223372036854775807\n-9223372036854775807\n");
    READS("a,b,c\n192.168.100.200,+4915112345678,12e3456\n",
          "a:text|b:text|c:text\n192.168.100.200|+4915112345678|12e3456\n");
    READS_WITH("v\n0900\n", "v:int\n900\n", ONLY(.name = "v", .number = true));
    READS_WITH("v\n12.0\n12.5\n", "error: line 3: column 'v' holds '12.5', which is not a whole",
               ONLY(.name = "v", .type = RF_INT));
    READS_WITH("v\n12\n", "v:text\n12\n",
               .options = {.types = &(type_override){"V", RF_TEXT}, .type_count = 1});
}
END_TEST

START_TEST(decimal_marks_and_thousands)
{
    READS("v\n1e3\n-.5\n+2.\n\u22123\n-inf\n", "v:real\n1000.0\n-0.5\n2.0\n-3.0\n-inf\n");
    READS("k;v\na;1,234\nb;0,5\n", "k:text|v:real\na|1.234\nb|0.5\n");
    READS("k;v\na;1.234\nb;1.234,5\n", "k:text|v:real\na|1234.0\nb|1234.5\n");
    READS("v;w\n1.200;0,5\n", "v:int|w:real\n1200|0.5\n");
    READS("k,v\na,\"1,234\"\nb,776\n", "k:text|v:int\na|1234\nb|776\n");
    READS("k,v\na,\"1,234\"\nb,\"12,34,567\"\n", "k:text|v:int\na|1234\nb|1234567\n");
    READS("k;v\na;1\u00a0234,5\nb;1'000\n", "k:text|v:real\na|1234.5\nb|1000.0\n");
    READS("k,v\na,1.234\n", "k:text|v:real\na|1.234\n");
    READS("k,v\na,\"1,234\"\n", "error: line 2: column 'v' holds '1,234', and nothing settles");
    check_files((trial){}, FILES("k,v\na,1.234\n", "k;v\nb;2,5\n"), "error: --decimal", __LINE__);
    READS_WITH("k;v\nshort\na;1,234\n", "error: line 3: column", .options.skip_bad_rows = true);
    READS("k;v\na;7\nb;1.234\n", "error: --decimal");
    READS_WITH("k;v\na;1,234\n", "k:text|v:int\na|1234\n", .options.decimal = '.');
    READS_WITH("k;v\na;1,234\n", "k:text|v:real\na|1.234\n", .options.decimal = ',');
    check_files((trial){}, FILES("k,v\na,1.5\n", "k;v\nb;2,5\n"), "k:text|v:real\na|1.5\nb|2.5\n",
                __LINE__);
}
END_TEST

START_TEST(dates_and_times)
{
    static const char *const spellings[] = {"2020-01-31 14:05:00",
                                            "2020-01-31T14:05:00Z",
                                            "2020-01-31T16:05:00.000+02:00",
                                            "2020-01-31 14:05",
                                            "2020/1/31 14:05",
                                            "31/01/2020 14:05",
                                            "1/31/20 2:05 PM",
                                            "31.01.2020 14:05:00",
                                            "31 Jan 2020 14:05",
                                            "31-JAN-20 14:05",
                                            "January 31, 2020 2:05pm",
                                            "Fri, 31 Jan 2020 14:05:00 GMT",
                                            "31/Jan/2020:07:05:00 -0700",
                                            "2020-01-31 14:05:00 UTC"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        char *const file = xasprintf("k;t\na;%s\nb;NA\n", spellings[i]);
        READS(file, "k:text|t:time\na|2020-01-31 14:05:00\nb|_\n");
        free(file);
    }
    READS("t\n01/02/2020\n13/02/2020\n", "t:time\n2020-02-01 00:00:00\n2020-02-13 00:00:00\n");
    READS("t,u\n01/02/2020,01/13/2020\n",
          "t:time|u:time\n2020-01-02 00:00:00|2020-01-13 00:00:00\n");
    READS("t\n01/01/2020\n01/02/2020\n",
          "error: line 3: column 't' holds '01/02/2020', and nothing settles");
    READS("t,u\n2021-02-29,1.2.10\n", "t:text|u:text\n2021-02-29|1.2.10\n");
    READS_WITH("t\n01/02/2020\n", "t:time\n2020-02-01 00:00:00\n", .options.date_format = "dmy");
    READS_WITH("t\n2020 week day 032\n", "t:time\n2020-02-01 00:00:00\n",
               .options = {.date_format = "%Y week day %j", .delimiter = ','});
    READS_WITH("t\n20200201\n", "t:time\n2020-02-01 00:00:00\n", .options.date_format = "%Y%m%d",
               ONLY(.name = "t", .type = RF_TIME));
}
END_TEST

static void check_late_row(const char *header, const char *row, const char *late, const char *names,
                           const char *read_row, const char *read_late)
{
    buffer file = {};
    buffer expected = {};
    buffer_printf(&file, "%s", header);
    buffer_printf(&expected, "%s", names);
    for (size_t i = 0; i <= 3000; i++) {
        buffer_printf(&file, "%s", i < 3000 ? row : late);
        buffer_printf(&expected, "%s", i < 3000 ? read_row : read_late);
    }
    READS(buffer_string(&file), buffer_string(&expected));
    buffer_free(&file);
    buffer_free(&expected);
}

START_TEST(a_late_cell_decides_for_the_whole_column)
{
    check_late_row("v\n", "1\n", "1.5\n", "v:real\n", "1.0\n", "1.5\n");
    check_late_row("v\n", "1.50\n", "x\n", "v:text\n", "1.50\n", "x\n");
    check_late_row("v\n", "1\n", "01\n", "v:text\n", "1\n", "01\n");
    check_late_row("k,v\n", "a,\n", "a,1\n", "k:text|v:int\n", "a|_\n", "a|1\n");
    check_late_row("k;v\n", "a;1,250\n", "a;0,5\n", "k:text|v:real\n", "a|1.25\n", "a|0.5\n");
    check_late_row("k,v\n", "a,\n", "a,1\na,x\n", "k:text|v:text\n", "a|_\n", "a|1\na|x\n");
    check_late_row("k,\n", "a,\n", "a,late\n", "k:text|c2:text\n", "a|_\n", "a|late\n");
    check_late_row("t\n", "1/2/20\n", "13/2/20\n", "t:time\n", "2020-02-01 00:00:00\n",
                   "2020-02-13 00:00:00\n");
}
END_TEST

START_TEST(only_the_bad_rows_are_skipped)
{
    trial run = {.options = {.format = FORMAT_CSV, .skip_bad_rows = true},
                 .show_lines = true,
                 ONLY(.name = "v", .type = RF_INT)};
    static const char file[] = "k,v\n\"a\na\",1\nshort\nb,2\nb,x\n\"open,0\nc,3\n\"d\",4\n\xff,"
                               "0\ne,5\nf,6,long\n\"end,0\ng,7\n";
    trial_add_file(&run, file, strlen(file));
    for (uint64_t step = 1; step < sizeof file; step++) {
        const char *const got = trial_read(&run, step, step);
        static const char *const parts[] = {"\n2@4 1\n",
                                            "\n5@18 2\n",
                                            "\n8@34 3\n",
                                            "\n9@38 4\n",
                                            "\n11@48 5\n",
                                            "\n14@68 7\n",
                                            "!4 the row has 1 field",
                                            "!6 column 'v' holds 'x'",
                                            "!7 a quote",
                                            "!10 the text is not UTF-8",
                                            "!12 the row has 3",
                                            "!13 a quote"};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            ck_assert_msg(strstr(got, parts[i]) != nullptr, "no '%s' in\n%s", parts[i], got);
        size_t lines = 0;
        for (const char *byte = got; *byte != '\0'; byte++)
            lines += *byte == '\n';
        ck_assert_uint_eq(lines, 1 + COUNT_OF(parts));
    }
    trial_free(&run);
    READS("k,v\na,1\ncaf\xe9,2\n",
          "error: line 3: the text is not UTF-8 (byte 0xe9): name its encoding");
}
END_TEST

static uint64_t bytes_done_with(const char *file)
{
    trial run = {.options.format = FORMAT_CSV};
    trial_add_file(&run, file, strlen(file));
    ck_assert(trial_begin(&run));
    rf_batch batch;
    read_status status = READ_BATCH;
    reader_start(run.rows, &(chunk){.end = strlen(file), .exact = true, .leave_tail = true});
    while (status == READ_BATCH)
        status = reader_next(run.rows, &batch);
    ck_assert_int_eq(status, READ_END);
    const uint64_t next = reader_span(run.rows).next;
    trial_free(&run);
    return next;
}

START_TEST(a_half_written_last_row_is_left)
{
    ck_assert_uint_eq(bytes_done_with("k,v\na,1\n"), 8);
    ck_assert_uint_eq(bytes_done_with("k,v\na,1\nb,2"), 8);
    ck_assert_uint_eq(bytes_done_with("k,v\na,1\n\"b\n"), 8);
    ck_assert_uint_eq(bytes_done_with("k,v"), 0);
}
END_TEST

static void check_repeated(const char *start, const char *piece, size_t count, const char *expected)
{
    buffer file = {};
    buffer_printf(&file, "%s", start);
    for (size_t i = 0, size = strlen(piece); i < count; i++)
        memcpy(buffer_extend(&file, size), piece, size);
    trial run = {.options.format = FORMAT_CSV};
    trial_add_file(&run, file.data, file.size);
    const char *const got = trial_read(&run, UINT64_MAX, 1);
    ck_assert_msg(strstr(got, expected) != nullptr, "%.200s", got);
    trial_free(&run);
    buffer_free(&file);
}

START_TEST(limits)
{
    check_repeated("a", ",a", 100000, "more columns than the limit of 100000");
    check_repeated("k,v\na,", "0123456789abcdef", (64 << 20) / 16,
                   "longer than the limit of 64 MiB");
}
END_TEST

UNIT_MAIN("csv files", line_ends_and_blank_rows, delimiters, lines_above_the_header,
          a_first_row_of_data_is_never_taken_for_names, headers_repeated_by_cat, column_names,
          quotes, missing_values, codes_stay_text, decimal_marks_and_thousands, dates_and_times,
          a_late_cell_decides_for_the_whole_column, only_the_bad_rows_are_skipped,
          a_half_written_last_row_is_left, limits)
