/* Streams of compressed and transcoded files, windows over them, and lists of files. */
#include "base/error.h"
#include "input/window.h"
#include "unit.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/rankfold-test-XXXXXX";

static void shell(const char *format, ...)
{
    buffer command = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&command, format, arguments);
    va_end(arguments);
    ck_assert_msg(system(buffer_string(&command)) == 0, "failed: %s", command.data);
    buffer_free(&command);
}

static void enter_folder(void)
{
    strcpy(folder + strlen(folder) - 6, "XXXXXX");
    ck_assert(mkdtemp(folder) != nullptr && chdir(folder) == 0);
}

static void leave_folder(void)
{
    ck_assert(chdir("/") == 0);
    shell("rm -r %s", folder);
}

static void save(const char *path, const char *data, size_t size)
{
    FILE *const file = fopen(path, "w");
    ck_assert(file != nullptr && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static input_file listed(const char *path)
{
    struct stat status;
    ck_assert(stat(path, &status) == 0);
    return (input_file){.path = (char *)path, .size = status.st_size};
}

static void load(const char *path, buffer *bytes)
{
    FILE *const file = fopen(path, "r");
    const size_t size = listed(path).size;
    ck_assert(fread(buffer_resize(bytes, size), 1, size, file) == size && fclose(file) == 0);
}

static bool read_all(const char *path, const char *encoding, size_t step, buffer *bytes)
{
    error_clear();
    const input_file file = listed(path);
    stream *const from = stream_open(&file, encoding);
    bool ok = from != nullptr;
    bytes->size = 0;
    for (size_t got = step; ok && got == step; bytes->size += got)
        ok = stream_read(from, buffer_reserve(bytes, step), step, &got);
    stream_close(from);
    return ok;
}

static bool equal(const buffer *first, const buffer *second)
{
    return first->size == second->size && memcmp(first->data, second->data, first->size) == 0;
}

static buffer save_sample(const char *path, size_t lines)
{
    uint64_t seed = 1;
    buffer text = {};
    for (size_t i = 0; i < lines; i++)
        buffer_printf(&text, "%zu,naïve 😀,%lx\n", i, (unsigned long)random_next(&seed));
    save(path, text.data, text.size);
    return text;
}

static const char *const compressors[] = {"gzip", "zstd", "bzip2", "xz"};

START_TEST(members_are_joined)
{
    enter_folder();
    buffer text = save_sample("text", 20000);
    buffer got = {};
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        shell("c='%s -1'; { head -c 500000 text | $c; $c </dev/null; tail -c +500001 text | $c; } "
              ">all;"
              "$c </dev/null >none",
              compressors[i]);
        for (size_t step = 1009; step < 2000000; step *= 1000)
            ck_assert_msg(read_all("all", nullptr, step, &got) && equal(&got, &text), "%s: %s",
                          compressors[i], error_message());
        ck_assert_msg(read_all("none", nullptr, 100, &got) && got.size == 0, "%s: %s",
                      compressors[i], error_message());
    }
    shell("{ gzip -c text; head -c 300000 /dev/zero; } >padded");
    ck_assert(read_all("padded", nullptr, 65536, &got) && equal(&got, &text));
    buffer_free(&text);
    buffer_free(&got);
    leave_folder();
}

/* A file whose magic number is damaged is read as it is, and refused later for not being text. */
START_TEST(damage_is_never_taken_for_data)
{
    enum { MAGIC_SIZE = 10 };
    enter_folder();
    buffer text = save_sample("text", 8);
    buffer packed = {};
    buffer got = {};
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        shell("c='%s -1'; head -n 4 text | $c >first; { cat first; tail -n +5 text | $c; } >all",
              compressors[i]);
        load("all", &packed);
        for (size_t at = MAGIC_SIZE; at < packed.size; at++) {
            save("cut", packed.data, at);
            ck_assert_msg(at == listed("first").size || !read_all("cut", nullptr, 4096, &got),
                          "%s cut at %zu of %zu", compressors[i], at, packed.size);
            packed.data[at] ^= 1 << at % 8;
            save("flipped", packed.data, packed.size);
            packed.data[at] ^= 1 << at % 8;
            ck_assert_msg(!read_all("flipped", nullptr, 4096, &got) || equal(&got, &text),
                          "%s flipped at %zu of %zu", compressors[i], at, packed.size);
        }
        shell("echo more >>all");
        ck_assert_msg(!read_all("all", nullptr, 4096, &got), "%s", compressors[i]);
        ck_assert_ptr_nonnull(strstr(error_message(), "damaged or cut short"));
    }
    buffer_free(&text);
    buffer_free(&packed);
    buffer_free(&got);
    leave_folder();
}

START_TEST(other_encodings_become_utf8)
{
    enter_folder();
    buffer text = save_sample("text", 20000);
    buffer got = {};
    shell("iconv -f utf-8 -t utf-16 text >wide; gzip -1 <wide >packed; head -c -1 wide >cut");
    ck_assert(read_all("wide", "utf-16", 7, &got) && equal(&got, &text));
    ck_assert(read_all("packed", "utf-16", 1 << 20, &got) && equal(&got, &text));
    ck_assert(!read_all("cut", "utf-16", 4096, &got) && strstr(error_message(), "--encoding"));
    ck_assert(!read_all("text", "ascii", 4096, &got) && strstr(error_message(), "byte 4 "));
    ck_assert(!read_all("text", "klingon", 4096, &got) && error_status() == STATUS_USAGE);
    buffer_free(&text);
    buffer_free(&got);
    leave_folder();
}

START_TEST(growth_is_left_and_shrinking_fails)
{
    enter_folder();
    save("text", "0123456789abcdef", 16);
    const input_file file = listed("text");
    stream *const from = stream_open(&file, nullptr);
    char data[64];
    size_t got = 0;
    shell("echo more >>text");
    ck_assert(stream_read(from, data, sizeof data, &got) && got == 16);
    ck_assert(truncate("text", 15) == 0 && stream_seek(from, 0));
    ck_assert(!stream_read(from, data, sizeof data, &got) && strstr(error_message(), "shrank"));
    stream_close(from);
    leave_folder();
}

START_TEST(a_window_shows_any_offset)
{
    static const char zeros[WINDOW_PADDING];
    enter_folder();
    buffer text = save_sample("text", 20000);
    shell("gzip -k1 text");
    const input_file files[] = {listed("text"), listed("text.gz")};
    window view = {};
    uint64_t seed = 2;
    for (int i = 0; i < 100; i++) {
        const size_t offset = random_below(&seed, text.size);
        ck_assert(window_open(&view, &files[i / 50], nullptr));
        ck_assert(window_seek(&view, offset, offset + random_below(&seed, 300000)));
        ck_assert(view.offset == offset && view.size > 0);
        ck_assert(window_slide(&view, random_below(&seed, view.size)));
        ck_assert(memcmp(view.data, text.data + view.offset, view.size) == 0);
        ck_assert(memcmp(view.data + view.size, zeros, sizeof zeros) == 0);
        ck_assert(!view.at_end || view.offset + view.size == text.size);
    }
    window_free(&view);
    buffer_free(&text);
    leave_folder();
}

/* The paths that the patterns give, or the message. */
#define LISTS(expected, ...) check_listing(expected, (const char *const[]){__VA_ARGS__, nullptr})

static void check_listing(const char *expected, const char *const *patterns)
{
    static const char *const own[] = {"d/out.h5", "d/out.h5.ckpt", "absent", nullptr};
    file_list list = {};
    buffer paths = {};
    error_clear();
    while (*patterns != nullptr && files_add(&list, *patterns, own))
        patterns++;
    for (size_t i = 0; i < list.count; i++)
        buffer_printf(&paths, "%s%s", i > 0 ? " " : "", list.files[i].path);
    if (failed())
        ck_assert_msg(*expected && strstr(error_message(), expected), "%s", error_message());
    else
        ck_assert_str_eq(buffer_string(&paths), expected);
    buffer_free(&paths);
    files_free(&list);
}

START_TEST(folders_and_globs_are_listed_in_byte_order)
{
    enter_folder();
    shell("mkdir -p d/s/t d/.git d/out.h5.ckpt empty; cd d; touch a.csv B.csv '[x].txt' _SUCCESS "
          ".hidden .git/c.csv out.h5 out.h5.ckpt/state.csv s/c.csv s/t/e.csv");
    LISTS("d/B.csv d/[x].txt d/a.csv d/s/c.csv d/s/t/e.csv", "d/");
    LISTS("d/B.csv d/[x].txt d/a.csv d/s/c.csv d/s/t/e.csv", "d/*");
    LISTS("d/B.csv d/a.csv d/s/c.csv d/s/t/e.csv", "d/**/*.csv");
    LISTS("d/[x].txt d/.hidden d/out.h5", "d/[x].txt", "d/.hidden", "d/out.h5");
    LISTS("", "empty");
    LISTS("no file matches d/*.tsv", "d/*.tsv");
    LISTS("cannot read absent: No such file", "absent");
    leave_folder();
}

START_TEST(each_file_is_listed_once)
{
    enter_folder();
    shell("mkdir d e .store; touch d/m .store/blob; ln d/m d/same; ln -s m d/z; ln -s . d/loop;"
          "ln -s ../d/m e/a; ln -s ../.store/blob e/b; ln -s ../.store/blob e/c");
    LISTS("d/m d/same", "d", "d/m", "./d/../d/*");
    LISTS("e/a e/b e/c d/same", "e", "d/m", "d/same");
    shell("mkfifo d/pipe; ln -s nowhere e/broken");
    LISTS("d/pipe is a pipe", "d");
    LISTS("/dev/stdin is a pipe", "/dev/stdin");
    LISTS("cannot follow the link e/broken", "e");
    leave_folder();
}

UNIT_MAIN("stream", members_are_joined, damage_is_never_taken_for_data, other_encodings_become_utf8,
          growth_is_left_and_shrinking_fails, a_window_shows_any_offset,
          folders_and_globs_are_listed_in_byte_order, each_file_is_listed_once)
