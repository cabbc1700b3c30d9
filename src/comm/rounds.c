#include "comm/rounds.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "comm/group.h"

enum { MOST_TREE_STEPS = 64 };
#define LEAST_MESSAGE (64 * KIB)
#define LARGEST_ROUND (2 * MIB) /* each way; larger rounds only fall out of the cache */

static MPI_Comm pairs[MOST_TREE_STEPS];
static int32_t pair_count = -1;
static traffic carried;

static void add_pairs(MPI_Comm members)
{
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(members, &rank);
    MPI_Comm_size(members, &size);
    for (int step = 1; step < size; step *= 2) {
        const int leader = rank / (2 * step) * (2 * step);
        const bool paired = rank % step == 0 && leader + step < size;
        MPI_Comm_split(members, paired ? leader : MPI_UNDEFINED, rank, &pairs[pair_count]);
        pair_count += paired;
    }
}

int32_t tree_steps(void)
{
    if (pair_count >= 0)
        return pair_count;
    pair_count = 0;
    if (comm_size() == 1)
        return 0;
    add_pairs(comm_host_group());
    if (comm_host_size() == comm_size())
        return pair_count;

    int host_rank = 0;
    MPI_Comm leaders = MPI_COMM_NULL;
    MPI_Comm_rank(comm_host_group(), &host_rank);
    MPI_Comm_split(MPI_COMM_WORLD, host_rank == 0 ? 0 : MPI_UNDEFINED, comm_rank(), &leaders);
    if (host_rank == 0) {
        add_pairs(leaders);
        MPI_Comm_free(&leaders);
    }
    return pair_count;
}

void tree_finalize(void)
{
    while (pair_count > 0)
        MPI_Comm_free(&pairs[--pair_count]);
}

int32_t group_rank(int32_t group)
{
    int rank = comm_rank();
    if (group != ALL_RANKS)
        MPI_Comm_rank(pairs[group], &rank);
    return rank;
}

int32_t group_size(int32_t group)
{
    return group == ALL_RANKS ? comm_size() : 2;
}

/* What a member tells each other before a round. */
typedef struct {
    int size;
    int more; /* the sender has filled a message, to anyone */
} announcement;

typedef struct {
    MPI_Comm members;
    int rank, size;
    const byte_streams *streams;
    size_t message_size;
    buffer outgoing, incoming;
    announcement *told, *heard;
    int *send_sizes, *send_places, *receive_sizes, *receive_places;
} exchange;

/* One round with the members `first` to `end` places ahead. Returns whether another is needed. */
static bool exchange_round(exchange *round, int first, int end)
{
    memset(round->send_sizes, 0, (size_t)round->size * sizeof(int));
    round->outgoing.size = 0;
    bool more = false;
    for (int ahead = first; ahead < end; ahead++) {
        const int to = (round->rank + ahead) % round->size;
        char *const room = buffer_reserve(&round->outgoing, round->message_size);
        const size_t size =
            round->streams->produce(round->streams->context, to, room, round->message_size);
        round->send_places[to] = (int)round->outgoing.size;
        round->send_sizes[to] = (int)size;
        round->outgoing.size += size;
        carried.messages += size > 0;
        more |= size == round->message_size;
    }
    for (int member = 0; member < round->size; member++)
        round->told[member] = (announcement){round->send_sizes[member], more};
    MPI_Alltoall(round->told, 2, MPI_INT, round->heard, 2, MPI_INT, round->members);

    int received = 0;
    for (int member = 0; member < round->size; member++) {
        round->receive_places[member] = received;
        round->receive_sizes[member] = round->heard[member].size;
        received += round->heard[member].size;
        more |= round->heard[member].more != 0;
    }
    char *const data = buffer_resize(&round->incoming, (size_t)received);
    MPI_Alltoallv(round->outgoing.data, round->send_sizes, round->send_places, MPI_BYTE, data,
                  round->receive_sizes, round->receive_places, MPI_BYTE, round->members);
    for (int member = 0; member < round->size; member++)
        round->streams->consume(round->streams->context, member,
                                data + round->receive_places[member],
                                (size_t)round->receive_sizes[member]);
    carried.bytes_sent += round->outgoing.size;
    carried.bytes_received += (uint64_t)received;
    return more;
}

void exchange_streams(int32_t group, const byte_streams *streams, size_t memory)
{
    const int size = group_size(group);
    if (size == 1)
        return;
    exchange round = {.members = group == ALL_RANKS ? MPI_COMM_WORLD : pairs[group],
                      .rank = group_rank(group),
                      .size = size,
                      .streams = streams};
    uint64_t round_size = MAX(LEAST_MESSAGE, MIN(memory / 2, LARGEST_ROUND));
    MPI_Allreduce(MPI_IN_PLACE, &round_size, 1, MPI_UINT64_T, MPI_MIN, round.members);

    /* With many members, a round serves a window of them, so that messages stay large. */
    const int window = (int)MIN((uint64_t)size - 1, round_size / LEAST_MESSAGE);
    round.message_size = round_size / (size_t)window;
    arena pool = {};
    round.told = arena_zeroed(&pool, (size_t)size * sizeof(announcement));
    round.heard = arena_zeroed(&pool, (size_t)size * sizeof(announcement));
    int **const lists[] = {&round.send_sizes, &round.send_places, &round.receive_sizes,
                           &round.receive_places};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        *lists[i] = arena_zeroed(&pool, (size_t)size * sizeof(int));

    for (int first = 1; first < size; first += window)
        while (exchange_round(&round, first, MIN(first + window, size)))
            continue;
    arena_free(&pool);
    buffer_free(&round.outgoing);
    buffer_free(&round.incoming);
}

traffic traffic_so_far(void)
{
    return carried;
}
