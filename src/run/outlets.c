#include "run/outlets.h"

#include "store/budget.h"
#include "store/share.h"

/* A batch with fewer rows costs less to copy than to collect by itself. */
#define FEW_ROWS (BATCH_ROWS / 8)

void outlets_init(outlets *out, const table_plan *plans, size_t count)
{
    *out = (outlets){.tables = xcalloc(count, sizeof(outlet)), .count = count};
    size_t widest = 0;
    for (size_t i = 0; i < count; i++) {
        collector_init(&out->tables[i].rows, &plans[i]);
        builder_init(&out->tables[i].pending, plans[i].emitted);
        widest = MAX(widest, plans[i].emitted.count);
    }
    out->slice = xcalloc(widest, sizeof(rf_column));
}

void outlets_free(outlets *out)
{
    for (size_t i = 0; i < out->count; i++) {
        collector_free(&out->tables[i].rows);
        builder_free(&out->tables[i].pending);
    }
    free(out->tables);
    free(out->slice);
    counters_free(&out->counted);
    ledger_free(&out->done);
    *out = (outlets){};
}

static void set_held(outlets *out, outlet *table, size_t bytes)
{
    out->held = out->held - table->held + bytes;
    table->held = bytes;
}

static void flush_table(outlets *out, outlet *table, bool shrink)
{
    collector_flush(&table->rows);
    if (shrink)
        collector_shrink(&table->rows);
    /* Memory kept for reuse counts, but for a margin that lets the table fill again. */
    set_held(out, table, shrink ? 0 : MIN(table->held, budget_for_tables() / 8 * 7));
}

static void flush_largest(outlets *out)
{
    outlet *largest = out->tables;
    for (outlet *table = out->tables; table < out->tables + out->count; table++)
        largest = table->held > largest->held ? table : largest;
    /* Memory that one key table keeps for reuse is lost to the others. */
    const key_table *const tables = largest->rows.tables;
    const size_t most =
        MAX(key_table_bytes(&tables[RECORD_RUNS]), key_table_bytes(&tables[PART_RUNS]));
    flush_table(out, largest, most < out->held - out->held / 16);
}

static void collect(outlets *out, outlet *table, const rf_batch *batch)
{
    size_t step = collector_most_rows(&table->rows);
    if (table_has_positions(table->rows.plan))
        step = MIN(step, 1 + batch->rows * BATCH_BYTES / (batch_bytes(batch) + 1));
    for (size_t first = 0; first < batch->rows; first += step) {
        const rf_batch slice =
            batch_slice(batch, first, MIN(step, batch->rows - first), out->slice);
        collector_add(&table->rows, &slice, out->next);
        out->next.ordinal += slice.rows;
        set_held(out, table, MAX(table->held, collector_bytes(&table->rows)));
        if (out->held > budget_for_tables())
            flush_largest(out);
    }
}

void outlets_settle_table(outlets *out, size_t table)
{
    outlet *const to = &out->tables[table];
    if (to->pending.rows == 0)
        return;
    collect(out, to, builder_batch(&to->pending));
    builder_clear(&to->pending);
}

void outlets_add(outlets *out, size_t table, const rf_batch *batch)
{
    outlet *const to = &out->tables[table];
    if (batch->rows < FEW_ROWS && batch->rows * to->pending.row_size < BATCH_BYTES / 8) {
        builder_add_batch(&to->pending, batch);
        if (builder_is_full(&to->pending))
            outlets_settle_table(out, table);
        return;
    }
    outlets_settle_table(out, table);
    collect(out, to, builder_padded(&to->pending, batch));
    builder_clear(&to->pending);
}

void outlets_settle(outlets *out)
{
    for (size_t i = 0; i < out->count; i++)
        outlets_settle_table(out, i);
}

void outlets_flush(outlets *out)
{
    outlets_settle(out);
    for (size_t i = 0; i < out->count; i++)
        flush_table(out, &out->tables[i], true);
}
