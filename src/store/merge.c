#include "store/merge.h"

#include "store/budget.h"

enum { LEAST_FAN_IN = 4, MOST_FAN_IN = 512 };

typedef struct {
    run_cursor cursor;
    record item;
    uint64_t start; /* its first 8 bytes as a number, which settle most matches with no branch */
    bool ended;
} merge_source;

struct merger {
    run_set set;
    merge_rule rule;
    merge_source *sources;
    size_t *losers; /* a tournament tree; its winner is at 0 */
    bool winner_taken;
    uint64_t given;
    buffer key, value, other;
    record combined;
};

static inline void read_record(merge_source *source)
{
    source->ended = !run_next(&source->cursor, &source->item);
    source->start = UINT64_MAX;
    if (source->ended)
        return;
    /* Bytes past a short key can only order equal keys, since no key starts another. */
    memcpy(&source->start, source->item.key.data, sizeof source->start);
    source->start = __builtin_bswap64(source->start);
}

static inline bool precedes(const merger *merge, size_t a, size_t b)
{
    const merge_source *const x = &merge->sources[a];
    const merge_source *const y = &merge->sources[b];
    if (x->start != y->start)
        return x->start < y->start;
    return !x->ended && (y->ended || key_compare(x->item.key, y->item.key) < 0);
}

static size_t play_subtree(merger *merge, size_t node)
{
    if (node >= merge->set.count)
        return node - merge->set.count;
    const size_t left = play_subtree(merge, 2 * node);
    const size_t right = play_subtree(merge, 2 * node + 1);
    const bool right_wins = precedes(merge, right, left);
    merge->losers[node] = right_wins ? left : right;
    return right_wins ? right : left;
}

static void advance_winner(merger *merge)
{
    size_t winner = merge->losers[0];
    merge_source *const source = &merge->sources[winner];
    read_record(source);
    __builtin_prefetch(source->cursor.next + 8 * (size_t)64);
    uint64_t start = source->start;
    for (size_t node = (winner + merge->set.count) / 2; node > 0; node /= 2) {
        const size_t rival = merge->losers[node];
        const uint64_t rival_start = merge->sources[rival].start;
        const bool beaten = __builtin_expect(rival_start == start, 0)
                                ? precedes(merge, rival, winner)
                                : rival_start < start;
        const size_t swap = (rival ^ winner) & -(size_t)beaten;
        merge->losers[node] = rival ^ swap;
        winner ^= swap;
        start = MIN(start, rival_start);
    }
    merge->losers[0] = winner;
}

static merger *open_all(run_set *set, merge_rule rule)
{
    merger *const merge = xcalloc(1, sizeof *merge);
    merge->set = *set;
    *set = (run_set){};
    merge->rule = rule;
    merge->sources = xcalloc(merge->set.count, sizeof *merge->sources);
    merge->losers = xcalloc(merge->set.count, sizeof *merge->losers);
    merge->sources[0].ended = true;
    for (size_t i = 0; i < merge->set.count; i++) {
        merge_source *const source = &merge->sources[i];
        source->cursor = (run_cursor){.records = &merge->set.runs[i], .consume = true};
        read_record(source);
    }
    if (merge->set.count > 0)
        merge->losers[0] = play_subtree(merge, 1);
    return merge;
}

void merge_destroy(merger *merge)
{
    if (merge == nullptr)
        return;
    for (size_t i = 0; i < merge->set.count; i++)
        run_cursor_free(&merge->sources[i].cursor);
    run_set_free(&merge->set);
    buffer_free(&merge->key);
    buffer_free(&merge->value);
    buffer_free(&merge->other);
    free(merge->sources);
    free(merge->losers);
    free(merge);
}

static inline rf_text hold(buffer *space, rf_text bytes)
{
    copy_padded(buffer_resize(space, bytes.size), bytes.data, bytes.size);
    return (rf_text){space->data, bytes.size};
}

static const record *combine_equal_keys(merger *merge, const record *first)
{
    merge->combined = (record){hold(&merge->key, first->key), hold(&merge->value, first->value)};
    for (;;) {
        advance_winner(merge);
        const merge_source *const next = &merge->sources[merge->losers[0]];
        if (next->ended || key_compare(next->item.key, merge->combined.key) != 0)
            return &merge->combined;
        merge->rule.combine(merge->rule.context, merge->value.data,
                            hold(&merge->other, next->item.value).data);
    }
}

const record *merge_next(merger *merge)
{
    if (merge->winner_taken)
        advance_winner(merge);
    merge->winner_taken = false;
    const merge_source *const winner = &merge->sources[merge->losers[0]];
    if (winner->ended || (merge->rule.limit > 0 && merge->given == merge->rule.limit))
        return nullptr;
    merge->given++;
    if (merge->rule.combine != nullptr)
        return combine_equal_keys(merge, &winner->item);
    merge->winner_taken = true;
    return &winner->item;
}

/* How many runs the budget lets a merge read at once. */
static size_t fan_in(const run_set *set)
{
    size_t largest = RUN_BLOCK_SIZE;
    for (size_t i = 0; i < set->count; i++)
        for (size_t j = 0; j < set->runs[i].block_count; j++)
            largest = MAX(largest, set->runs[i].blocks[j].size);
    /* Mapping is over or paused, so the key tables' share is free; two merges may run at once. */
    return MAX(LEAST_FAN_IN, MIN(MOST_FAN_IN, budget_for_tables() / 2 / largest));
}

static int larger_first(const void *a, const void *b)
{
    const uint64_t x = ((const run *)a)->bytes;
    const uint64_t y = ((const run *)b)->bytes;
    return (x < y) - (x > y);
}

void merge_down(run_set *set, merge_rule rule, size_t most)
{
    const size_t at_once = set->count > most ? fan_in(set) : 0;
    while (set->count > most) {
        qsort(set->runs, set->count, sizeof *set->runs, larger_first);
        run_set smallest = {};
        for (size_t left = MIN(at_once, set->count - most + 1); left > 0; left--)
            run_set_add(&smallest, &set->runs[--set->count]);

        run merged = {};
        merger *const merge = open_all(&smallest, rule);
        for (const record *item = nullptr; (item = merge_next(merge)) != nullptr;)
            run_put(&merged, *item);
        merge_destroy(merge);
        run_set_add(set, &merged);
    }
}

merger *merge_create(run_set *set, merge_rule rule)
{
    merge_down(set, rule, fan_in(set));
    return open_all(set, rule);
}
