/* The command line of a command that takes one file and a few options. */
#ifndef CLI_FILE_COMMAND_H
#define CLI_FILE_COMMAND_H

#include <rankfold.h>

typedef struct {
    const char *name; /* without the dashes */
    char letter;      /* of the short form, or 0 */
    bool has_argument;
    const char **value; /* set to the argument, or to "" for a flag */
} file_option;

/* Returns the file. nullptr on failure, and after answering --help. */
const char *parse_file_command(int argc, char **argv, const file_option *options, size_t count,
                               const char *help);

#endif
