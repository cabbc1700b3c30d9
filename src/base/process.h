/* Command lines, and running other programs. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include "base/buffer.h"

#include <sys/types.h>

/* Strings that the list owns, with nullptr after the last. Starts as zeros. */
typedef struct {
    char **items;
    size_t count;
} string_list;

void strings_add(string_list *list, const char *text);
void strings_addf(string_list *list, const char *format, ...) RF_PRINTF(2);
void strings_add_all(string_list *list,
                     char *const *texts); /* up to a nullptr; or nullptr for none */
void strings_free(string_list *list);

#define STRINGS(...) ((char *const[]){__VA_ARGS__, nullptr})

/* Appends text that bash reads as exactly this word, on one line. */
void shell_put_word(buffer *line, const char *word);
void shell_put_words(buffer *line, char *const *words); /* each after a space */

/* The absolute path of a program, looked up as a shell would, or nullptr. The caller frees it. */
char *program_find(const char *name);

/* The running program's absolute path. */
const char *program_self(void);

typedef struct {
    const char *folder; /* to run it in, or nullptr */
    const char *input;  /* its standard input, or nullptr for none */
    bool hide_errors;
} process_options;

/* Starts a program that writes to the descriptor `output`. -1 on failure. */
pid_t process_start(char *const *words, process_options options, int output);

/* These give an exit status as a shell would: 127 if the program could not start. */
int process_wait(pid_t child);
int process_run(char *const *words, process_options options, buffer *output);
int process_status(int wait_status);

#endif
