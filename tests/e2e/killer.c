/*
 * Preloaded into a run, with KILL_AT="PHASE N": the rank that takes the Nth step of that phase gets
 * SIGKILL, after naming the phase in the file `killed`. A step is a call that reads the input
 * (mapping), sends runs (shuffling), or changes the checkpoint (saving) or the output (writing).
 * Each adds a byte to the file `steps`, which so counts them over all ranks.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static long append(const char *path, const char *text)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    syscall(SYS_write, file, text, strlen(text));
    const long size = lseek(file, 0, SEEK_CUR);
    close(file);
    return size;
}

static void step(const char *phase)
{
    const char *const wanted = getenv("KILL_AT");
    if (strncmp(wanted, phase, strlen(phase)) == 0 &&
        append("steps", ".") == atol(wanted + strlen(phase))) {
        append("killed", phase);
        raise(SIGKILL);
    }
}

static void step_on_path(const char *path)
{
    if (strstr(path, "in.csv") != nullptr)
        step("mapping");
    else if (strstr(path, "rankfold-partial") != nullptr)
        step("writing");
    else if (strstr(path, "/saved") != nullptr)
        step("saving");
}

static void step_on_file(int file)
{
    char link[32];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0)
        step_on_path(path);
}

#define WRAP(type, name, parameters, arguments, before)                                            \
    type name parameters                                                                           \
    {                                                                                              \
        before;                                                                                    \
        return ((typeof(name) *)dlsym(RTLD_NEXT, #name))arguments;                                 \
    }

/* clang-format off */
WRAP(ssize_t, pread, (int f, void *b, size_t n, off_t at), (f, b, n, at), step_on_file(f))
WRAP(ssize_t, pread64, (int f, void *b, size_t n, off_t at), (f, b, n, at), step_on_file(f))
WRAP(ssize_t, write, (int f, const void *b, size_t n), (f, b, n), step_on_file(f))
WRAP(ssize_t, pwrite, (int f, const void *b, size_t n, off_t at), (f, b, n, at), step_on_file(f))
WRAP(ssize_t, pwrite64, (int f, const void *b, size_t n, off_t at), (f, b, n, at), step_on_file(f))
WRAP(ssize_t, pwritev, (int f, const struct iovec *v, int n, off_t at), (f, v, n, at), step_on_file(f))
WRAP(int, fsync, (int f), (f), step_on_file(f))
WRAP(int, fdatasync, (int f), (f), step_on_file(f))
WRAP(int, rename, (const char *a, const char *b), (a, b), step_on_path(a))
WRAP(int, renameat, (int f, const char *a, int g, const char *b), (f, a, g, b), step_on_file(f))
WRAP(int, unlinkat, (int f, const char *a, int flags), (f, a, flags), step_on_file(f))
WRAP(int, MPI_Alltoallv, (const void *a, const int *b, const int *c, MPI_Datatype d, void *e,
     const int *f, const int *g, MPI_Datatype h, MPI_Comm i), (a, b, c, d, e, f, g, h, i),
     step("shuffling"))
/* clang-format on */
