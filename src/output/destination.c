#include "output/destination.h"

#include "comm/comm.h"
#include "output/staging.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool destination_share(destination *to)
{
    if (to->path == nullptr || to->shared)
        return to->shared;
    if (comm_rank() > 0)
        to->descriptor = open(to->path, O_RDWR | O_CLOEXEC);

    /* Another host may have a file of its own by this name, which a killed run left. */
    struct stat status;
    const bool opened = to->descriptor >= 0 && fstat(to->descriptor, &status) == 0;
    const uint64_t inode = opened ? status.st_ino : 0;
    const uint64_t greatest = comm_max(inode);
    to->shared = comm_sum(!opened || inode != greatest) == 0;
    if (!to->shared && comm_rank() > 0 && to->descriptor >= 0) {
        close(to->descriptor);
        to->descriptor = -1;
    }
    return to->shared;
}

bool destination_leave(destination *to)
{
    if (comm_rank() == 0 || !to->shared)
        return true;
    const bool synced = fsync(to->descriptor) == 0 || fail_writing(to->name);
    close(to->descriptor);
    to->descriptor = -1;
    return synced;
}
