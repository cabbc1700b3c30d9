/* What the files of this folder share. */
#ifndef COMM_GROUP_H
#define COMM_GROUP_H

#include <mpi.h>

/* The ranks on this host, in rank order. */
MPI_Comm comm_host_group(void);

/* Before MPI_Finalize. */
void tree_finalize(void);
void board_finalize(void);

#endif
