/* The MPI library that the program runs on. */
#ifndef LAUNCH_LIBRARY_H
#define LAUNCH_LIBRARY_H

/* Its name and version. */
const char *library_version(void);

/* The path of one of its programs, such as mpirun: the one beside the compiler that built us, else
 * one on PATH, else nullptr. The caller frees it. */
char *library_program(const char *name);

/* Whether it can join ranks that a launcher connects by PMI-1 or PMI-2 rather than PMIx. */
bool library_speaks_pmi(void);

/* Sets one of Open MPI's parameters for this process and its children, unless the user has. */
void library_default(const char *parameter, const char *value);

/* Skips the search for networks and devices, which is most of the start-up. For one host only:
 * between hosts it would bypass the fast network. */
void library_stay_on_host(void);

/* After MPI_Init. The connection to the launcher holds back small messages, which makes
 * MPI_Finalize wait 40 ms for a delayed TCP acknowledgement. */
void library_hasten_exit(void);

#endif
