#include "comm/comm.h"

#include "base/error.h"
#include "base/memory.h"
#include "comm/group.h"

#include <mpi.h>

/* MPI counts are int, so longer transfers go in pieces of this size. */
#define PIECE_SIZE GIB

static bool started;
static int world_rank;
static int world_size = 1;
static int host_size = 1;
static MPI_Comm host = MPI_COMM_NULL;

void comm_init(void)
{
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    started = true;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world_rank, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &host_size);
}

void comm_finalize(void)
{
    if (!started)
        return;
    started = false;
    tree_finalize();
    board_finalize();
    MPI_Comm_free(&host);
    MPI_Finalize();
}

void comm_abort(int status)
{
    if (started)
        MPI_Abort(MPI_COMM_WORLD, status);
    _Exit(status);
}

int32_t comm_rank(void)
{
    return world_rank;
}

int32_t comm_size(void)
{
    return world_size;
}

int32_t comm_host_size(void)
{
    return host_size;
}

MPI_Comm comm_host_group(void)
{
    return host;
}

bool comm_agree(void)
{
    int64_t first_failed = failed() ? world_rank : world_size;
    comm_reduce(&first_failed, 1, COMM_MIN);
    if (first_failed == world_size)
        return true;

    buffer error = {};
    buffer_put_u64(&error, error_status());
    buffer_put_string(&error, error_message());
    comm_broadcast(&error, (int32_t)first_failed);
    unpacker from = unpack(&error);
    const exit_status status = (exit_status)take_u64(&from);
    error_clear();
    fail_with(status, "%s", take_string(&from));
    buffer_free(&error);
    return false;
}

void comm_reduce(int64_t *values, size_t count, comm_operation operation)
{
    if (world_size == 1 || count == 0)
        return;
    MPI_Op op = operation == COMM_SUM ? MPI_SUM : operation == COMM_MIN ? MPI_MIN : MPI_MAX;
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, op, MPI_COMM_WORLD);
}

uint64_t comm_sum(uint64_t value)
{
    if (world_size > 1)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

uint64_t comm_max(uint64_t value)
{
    if (world_size > 1)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

uint64_t comm_sum_before(uint64_t value)
{
    uint64_t through = value;
    if (world_size > 1)
        MPI_Scan(&value, &through, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return through - value;
}

void comm_broadcast(buffer *bytes, int32_t root)
{
    if (world_size == 1)
        return;
    uint64_t size = bytes->size;
    MPI_Bcast(&size, 1, MPI_UINT64_T, root, MPI_COMM_WORLD);
    if (world_rank != root)
        buffer_resize(bytes, size);
    for (size_t at = 0; at < size; at += PIECE_SIZE)
        MPI_Bcast(bytes->data + at, (int)MIN(size - at, PIECE_SIZE), MPI_BYTE, root,
                  MPI_COMM_WORLD);
}

void comm_send(const void *data, size_t size, int32_t to)
{
    const uint64_t announced = size;
    MPI_Send(&announced, 1, MPI_UINT64_T, to, 0, MPI_COMM_WORLD);
    for (size_t at = 0; at < size; at += PIECE_SIZE)
        MPI_Send((const char *)data + at, (int)MIN(size - at, PIECE_SIZE), MPI_BYTE, to, 0,
                 MPI_COMM_WORLD);
}

static void receive_appending(buffer *bytes, int32_t from)
{
    uint64_t size = 0;
    MPI_Recv(&size, 1, MPI_UINT64_T, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    char *const room = buffer_extend(bytes, size);
    for (size_t at = 0; at < size; at += PIECE_SIZE)
        MPI_Recv(room + at, (int)MIN(size - at, PIECE_SIZE), MPI_BYTE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

void comm_receive(buffer *bytes, int32_t from)
{
    bytes->size = 0;
    receive_appending(bytes, from);
}

/* A binomial tree, since MPI_Gatherv cannot place bytes past 2 GiB. */
void comm_gather(const buffer *mine, buffer *all)
{
    buffer subtree = {};
    buffer *const held = world_rank == 0 ? all : &subtree;
    buffer_put(held, mine->data, mine->size);
    for (int step = 1; step < world_size; step *= 2) {
        if (world_rank & step) {
            comm_send(held->data, held->size, world_rank - step);
            break;
        }
        if (world_rank + step < world_size)
            receive_appending(held, world_rank + step);
    }
    buffer_free(&subtree);
}

void comm_allgather(const buffer *mine, buffer *all)
{
    buffer gathered = {};
    comm_gather(mine, &gathered);
    comm_broadcast(&gathered, 0);
    buffer_put(all, gathered.data, gathered.size);
    buffer_free(&gathered);
}
