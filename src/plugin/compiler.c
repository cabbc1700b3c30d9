#include "plugin/compiler.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/wholefile.h"
#include "plugin/installed.h"

#include <unistd.h>
#include <wordexp.h>

static const char FLAG_LINE[] = "// rankfold:";

/* Splits text as a shell would, with quotes and variables but no commands. */
static bool add_words(string_list *words, const char *text, const char *where)
{
    wordexp_t split;
    if (wordexp(text, &split, WRDE_NOCMD) != 0)
        return fail("%s: cannot read the flags '%s'; quotes and $VARIABLES work there, commands "
                    "do not",
                    where, text);
    strings_add_all(words, split.we_wordv);
    wordfree(&split);
    return true;
}

static bool add_variable(string_list *words, const char *name)
{
    const char *const text = getenv(name);
    return text == nullptr || add_words(words, text, name);
}

static bool add_compiler(string_list *command)
{
    if (!add_variable(command, "CC"))
        return false;
    if (command->count == 0)
        strings_add(command, "cc");
    char *const path = program_find(command->items[0]);
    if (path == nullptr)
        return fail(
            "no C compiler: '%s' was not found; install one (Debian and Ubuntu: apt install "
            "gcc), load its module, or name it in CC",
            command->items[0]);
    free(command->items[0]);
    command->items[0] = path;
    return true;
}

static bool add_flag_lines(string_list *command, const char *source)
{
    buffer text = {};
    bool done = read_whole_file(source, &text) || fail_errno("%s", source);
    buffer_string(&text);
    for (char *rest = text.data; done && rest != nullptr;) {
        const char *line = strsep(&rest, "\r\n");
        line += strspn(line, " \t\xef\xbb\xbf"); /* a byte order mark too */
        if (strncmp(line, FLAG_LINE, strlen(FLAG_LINE)) == 0)
            done = add_words(command, line + strlen(FLAG_LINE), source);
    }
    buffer_free(&text);
    return done;
}

static char *from_folder(const compilation *plan, const char *path)
{
    return path[0] == '/' ? xstrdup(path) : xasprintf("%s/%s", plan->folder, path);
}

/* A library that the linker found through -L must be found again when the plugin loads. */
static void add_run_paths(compilation *plan)
{
    const size_t count = plan->command.count;
    for (size_t i = 0; i < count; i++) {
        const char *const word = plan->command.items[i];
        if (strncmp(word, "-L", 2) != 0 || (word[2] == '\0' && i + 1 == count))
            continue;
        char *const path =
            from_folder(plan, word[2] != '\0' ? word + 2 : plan->command.items[i + 1]);
        strings_add_all(&plan->command, STRINGS("-Xlinker", "-rpath", "-Xlinker", path));
        free(path);
    }
}

bool compilation_plan(compilation *plan, const char *source, char *const *extra)
{
    char *const folder = path_folder(source);
    *plan = (compilation){.source = source, .folder = realpath(folder, nullptr)};
    free(folder);
    if (plan->folder == nullptr || access(source, R_OK) != 0)
        return fail_errno("%s", source);
    string_list *const command = &plan->command;
    if (!add_compiler(command))
        return false;

    char *const include = installed_include_folder();
    /* C23 by its older name, so that an old compiler gets as far as the header's message. */
    strings_add_all(command,
                    STRINGS("-std=gnu2x", "-shared", "-fPIC", "-O3", "-g", "-ffp-contract=off",
                            "-fvisibility=hidden", "-Wall", "-I", include));
    free(include);
    const char *const name = basename(source);
    strings_addf(command, "%s%s", name[0] == '-' || name[0] == '@' ? "./" : "", name);
    strings_add_all(command, extra);
    if (!add_flag_lines(command, source) || !add_variable(command, "RANKFOLD_CFLAGS"))
        return false;
    add_run_paths(plan);
    strings_add(command, "-lm");
    return true;
}

void compilation_free(compilation *plan)
{
    free(plan->folder);
    strings_free(&plan->command);
}

static bool run_compiler(const compilation *plan, char *const *more, buffer *printed, bool silently)
{
    string_list command = {};
    strings_add_all(&command, plan->command.items);
    strings_add_all(&command, more);
    const int status = process_run(
        command.items, (process_options){.folder = plan->folder, .hide_errors = silently}, printed);
    strings_free(&command);
    return status == 0;
}

static void add_if_present(const compilation *plan, const char *file, string_list *used)
{
    char *const path = from_folder(plan, file);
    bool wanted = *file != '\0' && access(path, F_OK) == 0;
    for (size_t i = 0; wanted && i < used->count; i++)
        wanted = strcmp(used->items[i], path) != 0;
    if (wanted)
        strings_add(used, path);
    free(path);
}

/* The files that make rules name. A target, which ends in a colon, is no file. */
static void add_prerequisites(const compilation *plan, const char *rules, string_list *used)
{
    buffer name = {};
    for (const char *at = rules; *at != '\0'; at++) {
        if ((at[0] == '\\' && (at[1] == ' ' || at[1] == '#')) || (at[0] == '$' && at[1] == '$')) {
            buffer_put(&name, ++at, 1);
        } else if (*at != ' ' && *at != '\n') {
            buffer_put(&name, at, 1);
        } else {
            add_if_present(plan, buffer_string(&name), used);
            name.size = 0;
        }
    }
    buffer_free(&name);
}

/* The linker's trace has a file on each line. */
static void add_linked_code(const compilation *plan, buffer *trace, string_list *used)
{
    buffer_string(trace);
    for (char *rest = trace->data; rest != nullptr;) {
        const char *const line = strsep(&rest, "\n");
        if (has_suffix(line, ".a") || has_suffix(line, ".o"))
            add_if_present(plan, line, used);
    }
}

bool compilation_run(const compilation *plan, const char *output, string_list *used)
{
    buffer printed = {};
    bool done = run_compiler(plan, STRINGS("-Wl,-t", "-o", (char *)output), &printed, false);
    if (done && used != nullptr) {
        add_linked_code(plan, &printed, used);
        add_if_present(plan, basename(plan->source), used);
        done = run_compiler(plan, STRINGS("-M", "-w"), &printed, true);
        add_prerequisites(plan, buffer_string(&printed), used);
    }
    buffer_free(&printed);
    return done || fail("%s does not compile; the compiler's messages are above", plan->source);
}
