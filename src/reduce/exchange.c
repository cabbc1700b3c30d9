#include "reduce/exchange.h"

#include "comm/comm.h"
#include "comm/rounds.h"
#include "reduce/splitters.h"
#include "store/budget.h"
#include "store/run_stream.h"

/* The tree is for so little that its root can take it all, even if no two ranks share a key. */
#define TREE_BYTES MIB
#define TREE_BYTES_A_RANK (64 * KIB)

/* Runs that a rank may receive before it is cheaper for the senders to merge theirs first. */
enum { MOST_RECEIVED_RUNS = 128 };

typedef struct {
    run_set outgoing;
    run_packer packer;
    run_unpacker unpacker;
} peer;

static size_t produce(void *peers, int32_t member, char *data, size_t capacity)
{
    return run_pack(&((peer *)peers)[member].packer, data, capacity);
}

static void consume(void *peers, int32_t member, const char *data, size_t size)
{
    run_unpack(&((peer *)peers)[member].unpacker, data, size);
}

/* Sends each member of the group its outgoing runs, and adds those that come here to `kept`. */
static void deliver(int32_t group, peer *peers, run_set *kept)
{
    run_set_free(kept);
    *kept = peers[group_rank(group)].outgoing;
    peers[group_rank(group)].outgoing = (run_set){};
    for (peer *each = peers; each < peers + group_size(group); each++) {
        each->packer = (run_packer){
            .runs = each->outgoing.runs, .count = each->outgoing.count, .consume = true};
        each->unpacker = (run_unpacker){.into = kept};
    }
    exchange_streams(group, &(byte_streams){produce, consume, peers}, budget_for_buffers());
    for (peer *each = peers; each < peers + group_size(group); each++) {
        run_set_free(&each->outgoing);
        run_unpacker_free(&each->unpacker);
    }
}

static void reduce_by_tree(run_set *set, merge_rule rule)
{
    for (int32_t step = 0; step < tree_steps(); step++) {
        if (group_rank(step) > 0)
            merge_down(set, rule, 1);
        peer pair[2] = {{.outgoing = *set}};
        *set = (run_set){};
        deliver(step, pair, set);
    }
}

static void shuffle(run_set *set, const splitter_list *splitters)
{
    const size_t ranks = (size_t)comm_size();
    peer *const peers = xcalloc(ranks, sizeof *peers);
    run *const slices = xcalloc(ranks, sizeof *slices);
    for (size_t i = 0; i < set->count; i++) {
        run_split(&set->runs[i], splitters->keys, splitters->count, slices);
        for (size_t rank = 0; rank < ranks; rank++)
            run_set_add(&peers[rank].outgoing, &slices[rank]);
    }
    deliver(ALL_RANKS, peers, set);
    free(slices);
    free(peers);
}

uint64_t exchange_bytes(const exchange_sets *moved)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < moved->count; i++)
        bytes += run_set_bytes(&moved->sets[i]);
    return comm_sum(bytes);
}

reduce_strategy exchange_strategy(const exchange_sets *moved, reduce_strategy asked)
{
    if (asked != REDUCE_AUTO)
        return asked;
    return exchange_bytes(moved) <= MAX(TREE_BYTES, (size_t)comm_size() * TREE_BYTES_A_RANK)
               ? REDUCE_TREE
               : REDUCE_SHUFFLE;
}

reduce_strategy exchange_runs(const exchange_sets *moved, reduce_strategy strategy)
{
    const size_t ranks = (size_t)comm_size();
    strategy = exchange_strategy(moved, strategy);
    if (ranks == 1)
        return strategy;
    if (strategy == REDUCE_TREE) {
        for (size_t i = 0; i < moved->count; i++)
            reduce_by_tree(&moved->sets[i], moved->rules[i]);
        return strategy;
    }
    for (size_t i = 0; i < moved->count; i++)
        merge_down(&moved->sets[i], moved->rules[i], MAX(1, MOST_RECEIVED_RUNS / ranks));
    splitter_list splitters = splitters_choose(moved, exchange_bytes(moved));
    for (size_t i = 0; i < moved->count; i++)
        shuffle(&moved->sets[i], &splitters);
    splitters_free(&splitters);
    return strategy;
}
