#include "plugin/installed.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/wholefile.h"

#include <dirent.h>

static char *installed_path(const char *relative)
{
    char *const bin = path_folder(program_self());
    char *const prefix = path_folder(bin);
    char *const path = xasprintf("%s/%s", prefix, relative);
    free(prefix);
    free(bin);
    return path;
}

char *installed_include_folder(void)
{
    return installed_path("include");
}

char *installed_job_path(const char *name)
{
    char *const folder = installed_path("lib/rankfold");
    char *const path = xasprintf("%s/%s.so", folder, name);
    free(folder);
    return path;
}

string_list installed_jobs(void)
{
    char *const folder = installed_path("lib/rankfold");
    struct dirent **entries = nullptr;
    const int count = scandir(folder, &entries, nullptr, alphasort);
    string_list names = {};
    for (int i = 0; i < count; i++) {
        const char *const file = entries[i]->d_name;
        if (has_suffix(file, ".so"))
            strings_addf(&names, "%.*s", (int)(strlen(file) - strlen(".so")), file);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return names;
}

void installed_fail_no_jobs(void)
{
    char *const folder = installed_path("lib/rankfold");
    fail("no bundled jobs in %s; install the program with `make install`", folder);
    free(folder);
}
