/* Linked into sanitized builds, to keep Open MPI's own leaks out of the report. */
#include <mpi.h>
#include <sanitizer/lsan_interface.h>

int MPI_Init_thread(int *count, char ***arguments, int required, int *provided)
{
    __lsan_disable();
    const int status = PMPI_Init_thread(count, arguments, required, provided);
    __lsan_enable();
    return status;
}

/* The check that would come at exit, while MPI still points to its memory and its components are
 * loaded. The program has freed all of its own by now. */
int MPI_Finalize(void)
{
    __lsan_do_leak_check();
    return PMPI_Finalize();
}
