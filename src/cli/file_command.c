#include "cli/file_command.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

#include <getopt.h>
#include <stdio.h>

enum { FIRST_CODE = 256 }; /* getopt's, for options with no letter */

static int code_of(const file_option *options, size_t index)
{
    return options[index].letter != 0 ? options[index].letter : FIRST_CODE + (int)index;
}

/* Gives -1 after the last option, or else the code of one that is not among `options`. */
static int take_options(int argc, char **argv, const file_option *options, size_t count)
{
    struct option *const known = xcalloc(count + 2, sizeof *known);
    buffer letters = {};
    buffer_printf(&letters, ":h");
    for (size_t i = 0; i < count; i++) {
        known[i] =
            (struct option){options[i].name, options[i].has_argument, nullptr, code_of(options, i)};
        if (options[i].letter != 0)
            buffer_printf(&letters, "%c%s", options[i].letter, options[i].has_argument ? ":" : "");
    }
    known[count] = (struct option){"help", no_argument, nullptr, 'h'};

    int code = 0;
    for (size_t found = 0; found < count;) {
        code = getopt_long(argc, argv, buffer_string(&letters), known, nullptr);
        for (found = 0; found < count && code != code_of(options, found);)
            found++;
        if (found < count)
            *options[found].value = options[found].has_argument ? optarg : "";
    }
    buffer_free(&letters);
    free(known);
    return code;
}

const char *parse_file_command(int argc, char **argv, const file_option *options, size_t count,
                               const char *help)
{
    const int code = take_options(argc, argv, options, count);
    if (code == 'h')
        fputs(help, stdout);
    else if (code == ':')
        fail_usage("%s needs a value", argv[optind - 1]);
    else if (code != -1)
        fail_usage("unknown option '%s'; see `rankfold %s --help`", argv[optind - 1], argv[0]);
    else if (optind + 1 != argc)
        fail_usage("%s takes one HDF5 file; see `rankfold %s --help`", argv[0], argv[0]);
    else
        return argv[optind];
    return nullptr;
}
