#include "base/process.h"

#include "base/memory.h"
#include "base/wholefile.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_NOT_STARTED = 127, STATUS_SIGNALLED = 128 };

void strings_add(string_list *list, const char *text)
{
    list->items = xrealloc(list->items, (list->count + 2) * sizeof *list->items);
    list->items[list->count++] = xstrdup(text);
    list->items[list->count] = nullptr;
}

void strings_addf(string_list *list, const char *format, ...)
{
    buffer text = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    strings_add(list, buffer_string(&text));
    buffer_free(&text);
}

void strings_add_all(string_list *list, char *const *texts)
{
    for (; texts != nullptr && *texts != nullptr; texts++)
        strings_add(list, *texts);
}

void strings_free(string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (string_list){};
}

void shell_put_word(buffer *line, const char *word)
{
    bool plain = *word != '\0';
    for (const char *at = word; *at != '\0'; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("_-+=%@:,./", *at) != nullptr);
    if (plain) {
        buffer_printf(line, "%s", word);
        return;
    }
    buffer_printf(line, "'");
    for (const char *at = word; *at != '\0'; at++) {
        if (*at == '\'')
            buffer_printf(line, "'\\''");
        else if (iscntrl((unsigned char)*at))
            buffer_printf(line, "'$'\\x%02x''", (unsigned)*at);
        else
            buffer_put(line, at, 1);
    }
    buffer_printf(line, "'");
}

void shell_put_words(buffer *line, char *const *words)
{
    for (; words != nullptr && *words != nullptr; words++) {
        buffer_printf(line, " ");
        shell_put_word(line, *words);
    }
}

static char *absolute_if_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0)
        return nullptr;
    /* Links stay as they are: compiler wrappers act on the name that they were called by. */
    char folder[PATH_MAX];
    if (path[0] == '/' || getcwd(folder, sizeof folder) == nullptr)
        return xstrdup(path);
    return xasprintf("%s/%s", folder, path);
}

char *program_find(const char *name)
{
    if (strchr(name, '/') != nullptr)
        return absolute_if_runnable(name);
    const char *const search = getenv("PATH");
    char *const folders = xstrdup(search != nullptr ? search : "/usr/bin:/bin");
    char *found = nullptr;
    for (char *rest = folders; found == nullptr && rest != nullptr;) {
        const char *const folder = strsep(&rest, ":");
        char *const path = xasprintf("%s/%s", *folder != '\0' ? folder : ".", name);
        found = absolute_if_runnable(path);
        free(path);
    }
    free(folders);
    return found;
}

const char *program_self(void)
{
    static char path[PATH_MAX];
    if (path[0] == '\0' && readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return program_invocation_name;
    return path;
}

int process_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                  : STATUS_SIGNALLED + WTERMSIG(wait_status);
}

[[noreturn]] static void become(char *const *words, process_options options, int input, int output)
{
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    if (options.hide_errors)
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    /* A sanitizer preloaded for a plugin would fail the compiler for its leaks. */
    unsetenv("LD_PRELOAD");
    if (options.folder == nullptr || chdir(options.folder) == 0)
        execvp(words[0], words);
    _exit(STATUS_NOT_STARTED);
}

pid_t process_start(char *const *words, process_options options, int output)
{
    const char *const text = options.input != nullptr ? options.input : "";
    const int input = memory_file("input", text, strlen(text));
    if (input < 0)
        return -1;
    const pid_t child = fork();
    if (child == 0)
        become(words, options, input, output);
    close(input);
    return child;
}

int process_wait(pid_t child)
{
    int status = W_EXITCODE(STATUS_NOT_STARTED, 0);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return process_status(status);
}

int process_run(char *const *words, process_options options, buffer *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return STATUS_NOT_STARTED;
    const pid_t child = process_start(words, options, ends[1]);
    close(ends[1]);
    read_to_end(ends[0], output);
    close(ends[0]);
    return process_wait(child);
}
