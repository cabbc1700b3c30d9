/*
 * Which tables go in which stage. How a join is done is decided only here, once its right side
 * exists, so that a wrong estimate costs time but never memory.
 */
#include "plan.h"
#include "sources.h"

/* Each table in a stage takes a share of the memory. */
enum { MAX_SHARING = 32 };

constexpr int MIB = 1 << 20;

static bool is_unfinished(const table *input)
{
    return input != nullptr && !input->finished;
}

static bool is_ready(const table *target)
{
    const flow *const rows = &target->rows;
    bool waits = is_unfinished(rows->data) || is_unfinished(rows->shuffled.right);
    for (size_t i = 0; i < rows->steps.count; i++)
        waits |= is_unfinished(rows->steps.items[i].right);
    for (size_t i = 0; i < target->parts.count; i++)
        waits |= is_unfinished(target->parts.items[i]);
    return !waits && !target->finished;
}

/* A left join with a further condition must see all of a row's matches together. */
static void require_broadcast(plan *all, const step *join, double bytes)
{
    const double allowed = 2 * broadcast_budget(all);
    if (bytes > allowed)
        fail_at(all->sql, join->condition->at,
                "a LEFT JOIN with a condition like this, on both sides but not an equality, needs "
                "its right side in memory: about %.0f MiB, where %.0f MiB is allowed",
                ceil(bytes / MIB), floor(allowed / MIB));
}

/* Turns the first join that cannot be broadcast into a shuffle. Else adds up what they take. */
static void choose_join_methods(plan *all, table *target)
{
    target->broadcast_bytes = 0;
    for (size_t i = 0; i < target->rows.steps.count; i++) {
        const step *const join = &target->rows.steps.items[i];
        if (join->right == nullptr)
            continue;
        if (join->condition == nullptr &&
            !can_broadcast(all, join->right, target->broadcast_bytes)) {
            shuffle_join(all, target, i);
            return;
        }
        target->broadcast_bytes += broadcast_size(all, join->right);
        if (join->condition != nullptr)
            require_broadcast(all, join, target->broadcast_bytes);
    }
    target->settled = true;
}

static source *source_of(const table *target)
{
    return target->rows.files != nullptr ? target->rows.files->source : nullptr;
}

/* Files that another table will read later are put off, so that one pass may serve both. */
static table *choose_next(plan *all)
{
    for (source *files = all->sql->sources; files != nullptr; files = files->next)
        files->awaited = false;
    for (size_t i = 0; i < all->tables.count; i++) {
        table *const target = all->tables.items[i];
        if (is_ready(target) && !target->settled)
            choose_join_methods(all, target);
        if (!target->finished && !is_ready(target) && source_of(target) != nullptr)
            source_of(target)->awaited = true;
    }
    table *put_off = nullptr;
    for (size_t i = 0; i < all->tables.count; i++) {
        table *const target = all->tables.items[i];
        if (!is_ready(target))
            continue;
        if (source_of(target) == nullptr || !source_of(target)->awaited)
            return target;
        if (put_off == nullptr)
            put_off = target;
    }
    return put_off;
}

static table_list stage_around(plan *all, table *first)
{
    table_list stage = {};
    APPEND(all->sql, stage, first);
    double bytes = first->broadcast_bytes;
    for (size_t i = 0; i < all->tables.count && stage.count < MAX_SHARING; i++) {
        table *const other = all->tables.items[i];
        if (other != first && source_of(first) != nullptr && source_of(other) == source_of(first) &&
            is_ready(other) &&
            (other->broadcast_bytes == 0 ||
             bytes + other->broadcast_bytes <= broadcast_budget(all))) {
            APPEND(all->sql, stage, other);
            bytes += other->broadcast_bytes;
        }
    }
    return stage;
}

void schedule(plan *all, stage_handler *handle, void *state)
{
    size_t finished = 0;
    for (table *next = choose_next(all); next != nullptr; next = choose_next(all)) {
        const table_list stage = stage_around(all, next);
        for (size_t i = 0; i < stage.count; i++)
            stage.items[i]->number = ++finished;
        handle(all, stage, state);
        for (size_t i = 0; i < stage.count; i++)
            stage.items[i]->finished = true;
    }
}
