/* generate KIND PATH [NAME=VALUE...]: writes a file, or with files=N a folder of them. */
#include "generate.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { WORDS_A_LINE = 12 };

settings given = {.files = 1};
static uint64_t random_state;

/* A 64-bit linear congruential step, with the finaliser of MurmurHash3. */
uint64_t random_bits(void)
{
    uint64_t bits = random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    bits = (bits ^ bits >> 33) * 0xff51afd7ed558ccdU;
    return bits ^ bits >> 33;
}

int64_t random_below(int64_t bound)
{
    return (int64_t)(__extension__(unsigned __int128) random_bits() * (uint64_t)bound >> 64);
}

double random_fraction(void)
{
    return (double)(random_bits() >> 11) * 0x1p-53;
}

int64_t random_zipf(int64_t bound)
{
    return ((int64_t)exp(random_fraction() * log((double)bound + 1)) - 1) % bound;
}

static void take_setting(const char *argument)
{
    const struct {
        const char *name;
        int64_t *number;
        bool *flag;
    } known[] = {{"rows=", .number = &given.rows},       {"files=", .number = &given.files},
                 {"seed=", .number = &given.seed},       {"keys=", .number = &given.keys},
                 {"missing=", .number = &given.missing}, {"jsonl=", .flag = &given.jsonl},
                 {"crlf=", .flag = &given.crlf},         {"quoted=", .flag = &given.quoted},
                 {"european=", .flag = &given.european}, {"reversed=", .flag = &given.reversed},
                 {"sorted=", .flag = &given.sorted},     {"skewed=", .flag = &given.skewed},
                 {"foreign=", .flag = &given.foreign},   {"long_keys=", .flag = &given.long_keys}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const size_t size = strlen(known[i].name);
        if (strncmp(argument, known[i].name, size) != 0)
            continue;
        const int64_t value = strtoll(argument + size, nullptr, 10);
        if (known[i].number != nullptr)
            *known[i].number = value;
        else
            *known[i].flag = value != 0;
        return;
    }
    errx(2, "unknown setting %s", argument);
}

/* English is bare words, which the peers can split at spaces. Foreign text is punctuated. */
static void write_line(FILE *file)
{
    char line[WORDS_A_LINE * 128], *end = line;
    if (given.foreign)
        end = put_sentence(end, given.keys, WORDS_A_LINE);
    for (int i = 0; !given.foreign && i < WORDS_A_LINE; i++) {
        end = put_word(end, given.keys, false);
        *end++ = ' ';
    }
    end[-1] = '\n';
    fwrite(line, 1, (size_t)(end - line), file);
}

static void write_file(const char *path, const table_kind *table, int64_t first, int64_t end)
{
    static char block[1 << 20];
    FILE *const file = fopen(path, "w");
    if (file == nullptr)
        err(1, "%s", path);
    setvbuf(file, block, _IOFBF, sizeof block);
    for (int64_t row = first; row < end; row++) {
        if (table == nullptr) {
            write_line(file);
        } else {
            table->make_row(row);
            row_write(file, row == first);
        }
    }
    if (ferror(file) || fclose(file) != 0)
        err(1, "%s", path);
}

/* nullptr for plain text. */
static const table_kind *find_kind(const char *name)
{
    for (const table_kind *kind = table_kinds; kind->name != nullptr; kind++)
        if (strcmp(kind->name, name) == 0)
            return kind;
    if (strcmp(name, "text") != 0)
        errx(2, "unknown kind %s", name);
    return nullptr;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: generate KIND PATH [NAME=VALUE...]");
    const table_kind *const table = find_kind(argv[1]);
    for (int i = 3; i < argc; i++)
        take_setting(argv[i]);
    random_state = (uint64_t)given.seed;

    if (given.files == 1) {
        write_file(argv[2], table, 0, given.rows);
        return 0;
    }
    if (mkdir(argv[2], 0777) != 0)
        err(1, "%s", argv[2]);
    for (int64_t part = 0; part < given.files; part++) {
        char path[FILENAME_MAX];
        snprintf(path, sizeof path, "%s/%05ld.%s", argv[2], (long)part, table ? "csv" : "txt");
        write_file(path, table, given.rows * part / given.files,
                   given.rows * (part + 1) / given.files);
    }
    return 0;
}
