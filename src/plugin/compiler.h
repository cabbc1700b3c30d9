/* Turning a plugin's sources into a shared object. */
#ifndef PLUGIN_COMPILER_H
#define PLUGIN_COMPILER_H

#include "base/process.h"

typedef struct {
    const char *source;  /* as the user named it */
    char *folder;        /* the source's, where the compiler runs */
    string_list command; /* all but the output */
} compilation;

/*
 * Works out the command from $CC, the source's `// rankfold:` lines, $RANKFOLD_CFLAGS and `extra`,
 * more sources and flags up to a nullptr. Paths in all of them start from the source's folder. Free
 * it even after a failure.
 */
bool compilation_plan(compilation *plan, const char *source, char *const *extra);
void compilation_free(compilation *plan);

/* Writes the absolute path `output`. The compiler's diagnostics go to standard error. Unless it is
 * nullptr, `used` gains the absolute paths of the sources, headers and static libraries. */
bool compilation_run(const compilation *plan, const char *output, string_list *used);

#endif
