#include "launch/library.h"

#include "base/memory.h"
#include "base/process.h"
#include "base/wholefile.h"

#include <mpi.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#ifndef MPI_BIN
#define MPI_BIN "/usr/bin"
#endif

const char *library_version(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int size = 0;
    MPI_Get_library_version(text, &size);
    text[strcspn(text, ",\n")] = '\0';
    return text;
}

char *library_program(const char *name)
{
    char *const beside = xasprintf("%s/%s", MPI_BIN, name);
    char *const found = program_find(beside);
    free(beside);
    return found != nullptr ? found : program_find(name);
}

bool library_speaks_pmi(void)
{
#ifdef OPEN_MPI
    char *const info = library_program("ompi_info");
    buffer components = {};
    if (info != nullptr)
        process_run(STRINGS(info, "--parsable"), (process_options){.hide_errors = true},
                    &components);
    const bool speaks = strstr(buffer_string(&components), "mca:pmix:s2:") != nullptr;
    buffer_free(&components);
    free(info);
    return speaks;
#else
    return true;
#endif
}

static bool set_in_user_file(const char *parameter)
{
    const char *const home = getenv("HOME");
    char *const path = xasprintf("%s/.openmpi/mca-params.conf", home != nullptr ? home : "");
    buffer text = {};
    read_whole_file(path, &text);
    bool found = false;
    for (char *rest = (char *)buffer_string(&text); !found && rest != nullptr;) {
        char *line = strsep(&rest, "\n");
        line += strspn(line, " \t");
        found = strcmp(strsep(&line, " \t="), parameter) == 0;
    }
    buffer_free(&text);
    free(path);
    return found;
}

void library_default(const char *parameter, const char *value)
{
    if (set_in_user_file(parameter))
        return;
    char *const variable = xasprintf("OMPI_MCA_%s", parameter);
    setenv(variable, value, 0);
    free(variable);
}

void library_stay_on_host(void)
{
    if (getenv("OMPI_MCA_mtl") == nullptr && !set_in_user_file("mtl"))
        library_default("pml", "ob1");
    library_default("osc", "sm");
#ifdef OMPI_MAJOR_VERSION
    library_default("btl", OMPI_MAJOR_VERSION < 5 ? "self,vader" : "self,sm");
#endif
    /* These are for networks, or would be loaded and then not chosen. */
    library_default("coll", "^hcoll,ucc,adapt,han,monitoring,sm");
    if (getenv("HWLOC_COMPONENTS") == nullptr) {
        setenv("HWLOC_COMPONENTS", "-pci,-linuxio,-opencl,-gl,-cuda,-nvml,-rsmi,-levelzero", 0);
        setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_pci,hwloc_opencl,hwloc_gl", 0);
    }
}

void library_hasten_exit(void)
{
    /* MPI does not say which descriptor it is. It is opened early, and any that is not a TCP
     * socket ignores this. */
    enum { EARLY_DESCRIPTORS = 64 };
    const int on = 1;
    for (int descriptor = STDERR_FILENO + 1; descriptor < EARLY_DESCRIPTORS; descriptor++)
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}
