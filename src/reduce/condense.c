#include "reduce/condense.h"

#include "comm/comm.h"
#include "reduce/splitters.h"

/* This rank's parts of one key and tally, among those of all ranks. */
typedef struct {
    rf_text prefix;
    uint64_t before; /* values on the lower ranks */
    uint64_t total;
} stretch;

typedef struct {
    const aggregate_plan *plan;
    stretch *stretches;
    size_t count;
    arena prefixes;
} census;

static bool keeps_values(const aggregate_plan *plan)
{
    for (size_t i = 0; i < plan->tally_count; i++)
        if (plan->tallies[i].kind == TALLY_VALUES)
            return true;
    return false;
}

static void move_blocks(run *to, run *from)
{
    for (size_t i = 0; i < from->block_count; i++)
        *ARRAY_PUSH(to->blocks, to->block_count) = from->blocks[i];
    to->bytes += from->bytes;
    from->block_count = 0;
    run_free(from);
}

/* Moves the parts of the hot keys from `all` to `hot`. */
static void take_hot_parts(run_set *all, const splitter_list *keys, run_set *hot)
{
    arena pool = {};
    const size_t count = 2 * keys->count;
    rf_text *const bounds = arena_alloc(&pool, count * sizeof *bounds);
    for (size_t i = 0; i < keys->count; i++) {
        const rf_text key = keys->keys[i];
        char *const past = arena_string(&pool, key.data, key.size);
        past[key.size] = (char)UINT8_MAX; /* above any tally's number */
        bounds[2 * i] = key;
        bounds[2 * i + 1] = (rf_text){past, key.size + 1};
    }
    run *const slices = arena_zeroed(&pool, (count + 1) * sizeof *slices);
    run_set others = {};
    for (size_t i = 0; i < all->count; i++) {
        run halves[2] = {{}};
        run_split(&all->runs[i], bounds, count, slices);
        for (size_t j = 0; j <= count; j++)
            move_blocks(&halves[j % 2], &slices[j]);
        run_set_add(&others, &halves[0]);
        run_set_add(hot, &halves[1]);
    }
    run_set_free(all);
    *all = others;
    arena_free(&pool);
}

static uint64_t count_of(record part)
{
    uint64_t count = 0;
    memcpy(&count, part.value.data, sizeof count);
    return count;
}

static void count_stretches(census *found, const exchange_sets *parts, run *hot)
{
    run_cursor cursor = {.records = hot};
    stretch *last = nullptr;
    for (record part; run_next(&cursor, &part); last->total += count_of(part)) {
        if (last != nullptr && key_starts_with(part.key, last->prefix))
            continue;
        const size_t size = parts->group_size(parts->context, part.key) + TALLY_NUMBER_SIZE;
        last = ARRAY_PUSH(found->stretches, found->count);
        last->prefix = arena_text(&found->prefixes, (rf_text){part.key.data, size});
    }
    run_cursor_free(&cursor);
}

/* Only a rank's first and last stretch can go on in other ranks. */
static void add_other_ranks(census *found)
{
    buffer mine = {};
    buffer all = {};
    const size_t step = MAX(found->count, 2) - 1;
    for (size_t i = 0; i < found->count; i += step) {
        buffer_put_u64(&mine, (uint64_t)comm_rank());
        buffer_put_u64(&mine, found->stretches[i].total);
        buffer_put_sized(&mine, found->stretches[i].prefix.data, found->stretches[i].prefix.size);
    }
    comm_allgather(&mine, &all);
    for (unpacker from = unpack(&all); from.left > 0;) {
        const int32_t rank = (int32_t)take_u64(&from);
        const uint64_t values = take_u64(&from);
        const rf_text prefix = take_sized(&from);
        for (size_t i = 0; i < found->count && rank != comm_rank(); i += step) {
            if (key_compare(prefix, found->stretches[i].prefix) != 0)
                continue;
            found->stretches[i].total += values;
            found->stretches[i].before += rank < comm_rank() ? values : 0;
        }
    }
    buffer_free(&mine);
    buffer_free(&all);
}

/* The place of the next value that is needed, from `next` on. Other tallies need all
 * their parts. */
static uint64_t next_needed(const aggregate_plan *plan, const stretch *values, uint64_t next)
{
    const uint32_t number =
        part_tally(values->prefix.data + values->prefix.size - TALLY_NUMBER_SIZE);
    if (plan->tallies[number].kind != TALLY_VALUES)
        return 0;
    uint64_t least = UINT64_MAX;
    for (const aggregate *each = plan->aggregates; each < plan->aggregates + plan->aggregate_count;
         each++) {
        const uint64_t below = (uint64_t)quantile_place(each, values->total);
        if (each->main == number && below + 1 >= next)
            least = MIN(least, MAX(below, next));
    }
    return least;
}

static void put_kept(run *into, buffer *key, uint128 weight)
{
    if (key->size > 0)
        memcpy(mempcpy(run_add(into, key->size, sizeof weight), key->data, key->size), &weight,
               sizeof weight);
    key->size = 0;
}

static void condense(const census *found, run *hot, run *into)
{
    run_cursor cursor = {.records = hot, .consume = true};
    buffer kept = {};
    uint128 weight = 0;
    record part;
    bool more = run_next(&cursor, &part);
    for (size_t i = 0; i < found->count; i++) {
        const stretch *const values = &found->stretches[i];
        uint64_t next = values->before;
        for (uint64_t needed = 0; more && key_starts_with(part.key, values->prefix);
             more = run_next(&cursor, &part)) {
            next += count_of(part);
            if (needed > 0 && next <= needed) {
                weight += (uint128)1 << 64 | count_of(part);
                continue;
            }
            put_kept(into, &kept, weight);
            buffer_put(&kept, part.key.data, part.key.size);
            memcpy(&weight, part.value.data, sizeof weight);
            needed = next_needed(found->plan, values, next);
        }
    }
    put_kept(into, &kept, weight);
    buffer_free(&kept);
    run_cursor_free(&cursor);
}

bool condense_hot_keys(const aggregate_plan *plan, const exchange_sets *parts,
                       reduce_strategy strategy)
{
    if (comm_size() == 1 || !keeps_values(plan) ||
        exchange_strategy(parts, strategy) != REDUCE_SHUFFLE)
        return false;
    splitter_list keys = splitters_hot_groups(parts, exchange_bytes(parts));
    const bool any = keys.count > 0;
    run_set hot = {};
    if (any)
        take_hot_parts(parts->sets, &keys, &hot);
    splitters_free(&keys);
    if (!any)
        return false;

    exchange_runs(&(exchange_sets){.sets = &hot, .rules = parts->rules, .count = 1},
                  REDUCE_SHUFFLE);
    merge_down(&hot, *parts->rules, 1);
    run none = {};
    run *const merged = hot.count > 0 ? hot.runs : &none;
    census found = {.plan = plan};
    count_stretches(&found, parts, merged);
    add_other_ranks(&found);
    run few = {};
    condense(&found, merged, &few);
    run_set_add(parts->sets, &few);
    run_set_free(&hot);
    free(found.stretches);
    arena_free(&found.prefixes);
    return true;
}
