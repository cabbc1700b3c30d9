#include "comm/board.h"

#include "base/clock.h"
#include "comm/comm.h"
#include "comm/group.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { BOARD_TAG = 1, SERVER_PAUSE_MICROSECONDS = 100 };
#define REMOTE_POLL_SECONDS 0.1

typedef struct {
    _Atomic uint64_t next_task;
    _Atomic uint64_t stop;
    _Atomic uint64_t done;
} numbers;

typedef struct {
    uint64_t take, stop, done, leaving;
} request;

typedef struct {
    uint64_t first, stop;
} reply;

static numbers own; /* the board of a single rank, and another host's view of it */
static numbers *shared = &own;
static MPI_Win window = MPI_WIN_NULL;
static bool is_remote;
static double last_asked;
static pthread_t server;

static void lower(_Atomic uint64_t *number, uint64_t mark)
{
    uint64_t seen = *number;
    while (mark < seen && !atomic_compare_exchange_weak(number, &seen, mark))
        continue;
}

static void *serve(void *unused)
{
    for (int clients = comm_size() - comm_host_size(); clients > 0;) {
        int waiting = 0;
        MPI_Status status;
        /* A blocking receive would spin on a core that a rank needs. */
        MPI_Iprobe(MPI_ANY_SOURCE, BOARD_TAG, MPI_COMM_WORLD, &waiting, &status);
        if (!waiting) {
            usleep(SERVER_PAUSE_MICROSECONDS);
            continue;
        }
        request asked;
        MPI_Recv(&asked, sizeof asked, MPI_BYTE, status.MPI_SOURCE, BOARD_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        lower(&shared->stop, asked.stop);
        shared->done += asked.done;
        const reply answer = {atomic_fetch_add(&shared->next_task, asked.take), shared->stop};
        MPI_Send(&answer, sizeof answer, MPI_BYTE, status.MPI_SOURCE, BOARD_TAG, MPI_COMM_WORLD);
        clients -= (int)asked.leaving;
    }
    return unused;
}

static uint64_t ask(uint64_t take, bool leaving)
{
    const request asked = {take, own.stop, atomic_exchange(&own.done, 0), leaving};
    reply answer;
    MPI_Sendrecv(&asked, sizeof asked, MPI_BYTE, 0, BOARD_TAG, &answer, sizeof answer, MPI_BYTE, 0,
                 BOARD_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    own.stop = answer.stop;
    last_asked = clock_seconds();
    return answer.first;
}

static void share_memory(void)
{
    int leader = comm_rank();
    MPI_Bcast(&leader, 1, MPI_INT, 0, comm_host_group());
    is_remote = leader != 0;
    if (is_remote || comm_host_size() == 1)
        return;
    MPI_Aint size = comm_rank() == 0 ? sizeof(numbers) : 0;
    int unit = 1;
    MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, comm_host_group(), (void *)&shared, &window);
    MPI_Win_shared_query(window, 0, &size, &unit, (void *)&shared);
}

static bool serves(void)
{
    return comm_rank() == 0 && comm_host_size() < comm_size();
}

/* Signals are for the main thread. */
static void start_server(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&server, nullptr, serve, nullptr) != 0)
        comm_abort(1);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void board_open(void)
{
    static bool prepared;
    if (comm_size() > 1 && !prepared)
        share_memory();
    prepared = true;
    if (comm_rank() == 0 || is_remote) {
        shared->next_task = 0;
        shared->stop = NO_STOP;
        shared->done = 0;
    }
    last_asked = clock_seconds();
    if (comm_size() > 1)
        MPI_Barrier(MPI_COMM_WORLD);
    if (serves())
        start_server();
}

void board_close(void)
{
    if (is_remote)
        ask(0, true);
    if (serves())
        pthread_join(server, nullptr);
    if (comm_size() > 1)
        MPI_Barrier(MPI_COMM_WORLD);
}

void board_finalize(void)
{
    if (window != MPI_WIN_NULL)
        MPI_Win_free(&window);
    shared = &own;
}

uint64_t board_take(uint64_t count)
{
    return is_remote ? ask(count, false) : atomic_fetch_add(&shared->next_task, count);
}

void board_lower_stop(uint64_t mark)
{
    if (mark >= shared->stop)
        return;
    lower(&shared->stop, mark);
    if (is_remote)
        ask(0, false);
}

uint64_t board_stop(void)
{
    if (is_remote && clock_seconds() - last_asked > REMOTE_POLL_SECONDS)
        ask(0, false);
    return shared->stop;
}

void board_add_done(uint64_t amount)
{
    shared->done += amount;
}

uint64_t board_done(void)
{
    return shared->done;
}
