/* Where the writers put their bytes. */
#ifndef OUTPUT_DESTINATION_H
#define OUTPUT_DESTINATION_H

#include <rankfold.h>

typedef struct {
    const char *name; /* for messages */
    const char *path; /* of the partial file; nullptr for standard output */
    int descriptor;   /* open on rank 0, and on the others once the file is shared */
    bool shared;
} destination;

/* Opens the file on every rank. False on all if it is on a disk that some host does not see, or is
 * standard output: rank 0 must then do the writing. Collective. */
bool destination_share(destination *to);

/* Syncs and closes what destination_share opened. */
bool destination_leave(destination *to);

#endif
