/* rankfold new, build and jobs */
#include "cli/commands.h"

#include "base/error.h"
#include "base/wholefile.h"
#include "cli/help.h"
#include "plugin/compiler.h"
#include "plugin/installed.h"

#include <errno.h>
#include <unistd.h>

static const char TEMPLATE[] = {
#embed "new_plugin.c.in" suffix(, 0)
};

bool command_new(int count, char **arguments)
{
    if (asks_for_help(arguments[1])) {
        printf("Usage: rankfold new NAME\n\nWrites NAME.c, a word count to start a job from.\n\n"
               "Example:\n  rankfold new words && rankfold run words.c book.txt\n");
        return true;
    }
    if (count != 2 || arguments[1][0] == '-' || *basename(arguments[1]) == '\0')
        return fail_usage("usage: rankfold new NAME");
    char *const path = xasprintf("%s%s", arguments[1], has_suffix(arguments[1], ".c") ? "" : ".c");
    if (write_new_file(path, TEMPLATE, strlen(TEMPLATE))) {
        buffer word = {};
        shell_put_word(&word, path);
        tell_user("wrote %s; try `rankfold run %s FILE`", path, buffer_string(&word));
        buffer_free(&word);
    } else if (errno == EEXIST) {
        fail("%s exists already; choose another name", path);
    } else {
        fail_errno("cannot write %s", path);
    }
    free(path);
    return !failed();
}

static void add_absolute(string_list *words, const char *flag, const char *path)
{
    char *const folder = getcwd(nullptr, 0);
    if (path[0] == '/' || folder == nullptr)
        strings_addf(words, "%s%s", flag, path);
    else
        strings_addf(words, "%s%s/%s", flag, folder, path);
    free(folder);
}

/* The compiler runs in the source's folder, but paths that the user typed start from this one. */
static void add_build_argument(string_list *words, const char *word)
{
    if (word[0] != '-' && access(word, F_OK) == 0)
        add_absolute(words, "", word);
    else if (word[0] == '-' && (word[1] == 'I' || word[1] == 'L') && word[2] != '\0')
        add_absolute(words, word[1] == 'I' ? "-I" : "-L", word + 2);
    else
        strings_add(words, word);
}

bool command_build(int count, char **arguments)
{
    if (asks_for_help(arguments[1])) {
        printf("Usage: rankfold build JOB.c [MORE.c...] [COMPILER-FLAG...] [-o FILE.so]\n\n"
               "Compiles a plugin to JOB.so, with $CC and the flags on JOB.c's `// rankfold:` "
               "lines.\n\nExample:\n  rankfold build fit.c model.c -lgsl && rankfold run fit.so "
               "data/\n");
        return true;
    }
    if (count < 2 || !has_suffix(arguments[1], ".c"))
        return fail_usage("usage: rankfold build JOB.c [MORE.c...] [COMPILER-FLAG...]");
    const char *const source = arguments[1];
    char *const beside = xasprintf("%.*s.so", (int)(strlen(source) - strlen(".c")), source);
    const char *library = beside;
    string_list extra = {};
    for (int i = 2; i < count; i++) {
        if (strcmp(arguments[i], "-o") == 0 && i + 1 < count)
            library = arguments[++i];
        else
            add_build_argument(&extra, arguments[i]);
    }
    string_list target = {};
    add_absolute(&target, "", library);
    compilation plan = {};
    if (!has_suffix(library, ".so"))
        fail_usage("-o %s: a plugin's name ends in .so", library);
    else if (compilation_plan(&plan, source, extra.items))
        compilation_run(&plan, target.items[0], nullptr);
    compilation_free(&plan);
    strings_free(&target);
    strings_free(&extra);
    free(beside);
    return !failed();
}

bool command_jobs(int count, char **arguments)
{
    if (asks_for_help(arguments[1])) {
        printf("Usage: rankfold jobs\n\nLists the bundled jobs. `rankfold run JOB --help` shows "
               "one job's options.\n");
        return true;
    }
    if (count > 1)
        return fail_usage("jobs takes no arguments; `rankfold run JOB --help` describes one job");
    string_list names = installed_jobs();
    if (names.count == 0)
        installed_fail_no_jobs();
    for (size_t i = 0; i < names.count && !failed(); i++) {
        plugin *const job = plugin_load(names.items[i]);
        if (job != nullptr)
            printf("%-10s  %s\n", job->name, job->job->summary != nullptr ? job->job->summary : "");
        plugin_unload(job);
    }
    strings_free(&names);
    return !failed();
}
