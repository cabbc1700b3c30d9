#include "run/log.h"

#include "base/clock.h"
#include "base/declaration.h"
#include "comm/comm.h"
#include "comm/rounds.h"
#include "run/inputs.h"
#include "store/budget.h"
#include "store/share.h"

#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SLOWEST_CHUNKS = 10 };
enum { INPUTS, COUNTERS, STAGES, PHASES, RANKS, CHUNKS, LOG_TABLES };

static const char *const layouts[LOG_TABLES][2] = {
    [INPUTS] = {"inputs", "path text, bytes int"},
    [COUNTERS] = {"counters", "name text, value int"},
    [STAGES] = {"stages", "stage int, name text, reads text, reduce text, rows_in int, rows_out "
                          "int, bytes_in int, seconds real"},
    [PHASES] = {"phases", "rank int, stage int, phase text, start real, seconds real"},
    [RANKS] = {"ranks", "rank int, host text, peak_memory int, memory_budget int, bytes_sent int, "
                        "bytes_received int, messages int, bytes_spilled int"},
    [CHUNKS] = {"chunks", "stage int, rank int, file text, offset int, bytes int, seconds real"},
};

#define ADD_ROW(log, table, ...)                                                                   \
    builder_add_row(&(log)->tables[table].rows, (const rf_value[]){RF_EACH_(__VA_ARGS__)})

typedef struct {
    batch_builder rows;
    bool given;
} log_table;

typedef struct {
    uint32_t stage;
    int32_t rank;
    char file[PATH_MAX];
    uint64_t offset, bytes;
    double seconds;
} slow_chunk;

struct run_log {
    arena pool;
    double started;
    run_phase phase;
    double phase_started;
    uint32_t phase_stage;
    slow_chunk slowest[SLOWEST_CHUNKS]; /* the slowest first */
    log_table tables[LOG_TABLES];
    output_table described[LOG_TABLES];
    run_record record;
};

static void rewind_table(void *table, const bool *)
{
    ((log_table *)table)->given = false;
}

static const rf_batch *next_rows(void *source)
{
    log_table *const table = source;
    const bool more = !table->given && table->rows.rows > 0;
    table->given = true;
    return more ? builder_batch(&table->rows) : nullptr;
}

run_log *log_create(void)
{
    run_log *const log = xcalloc(1, sizeof *log);
    log->started = clock_seconds();
    for (size_t i = 0; i < LOG_TABLES; i++) {
        output_table *const table = &log->described[i];
        *table = (output_table){.name = layouts[i][0],
                                .rewind = rewind_table,
                                .next = next_rows,
                                .source = &log->tables[i]};
        parse_columns("values", layouts[i][1], &log->pool, &table->schema);
        builder_init(&log->tables[i].rows, table->schema);
    }
    return log;
}

void log_destroy(run_log *log)
{
    if (log == nullptr)
        return;
    for (size_t i = 0; i < LOG_TABLES; i++)
        builder_free(&log->tables[i].rows);
    arena_free(&log->pool);
    free(log);
}

double log_seconds(const run_log *log)
{
    return clock_seconds() - log->started;
}

static uint32_t next_stage(const run_log *log)
{
    return (uint32_t)log->tables[STAGES].rows.rows;
}

void log_phase(run_log *log, run_phase phase)
{
    static const char *const names[] = {"plan",     "map",    "wait", "sort",
                                        "exchange", "finish", "save", "write"};
    const double now = log_seconds(log);
    ADD_ROW(log, PHASES, comm_rank(), log->phase_stage, names[log->phase], log->phase_started,
            now - log->phase_started);
    log->phase = phase;
    log->phase_started = now;
    log->phase_stage = next_stage(log) - (phase == PHASE_WRITE && next_stage(log) > 0);
}

/* The place for a chunk among the slowest, or nullptr. */
static slow_chunk *make_place(run_log *log, double seconds)
{
    size_t at = SLOWEST_CHUNKS;
    while (at > 0 && log->slowest[at - 1].seconds < seconds)
        at--;
    if (at == SLOWEST_CHUNKS)
        return nullptr;
    memmove(&log->slowest[at + 1], &log->slowest[at],
            (SLOWEST_CHUNKS - 1 - at) * sizeof(slow_chunk));
    return &log->slowest[at];
}

void log_chunk(run_log *log, const char *file, uint64_t offset, uint64_t bytes, double seconds)
{
    slow_chunk *const place = make_place(log, seconds);
    if (place == nullptr)
        return;
    *place = (slow_chunk){.stage = next_stage(log),
                          .rank = comm_rank(),
                          .offset = offset,
                          .bytes = bytes,
                          .seconds = seconds};
    strncpy(place->file, file, sizeof place->file - 1);
}

uint32_t log_stage(run_log *log, const stage_summary *stage)
{
    const uint32_t number = next_stage(log);
    ADD_ROW(log, STAGES, number, stage->name, stage->reads, stage->reduce, stage->rows_in,
            stage->rows_out, stage->bytes_in, stage->seconds);
    return number;
}

static void add_rank(run_log *log)
{
    char host[HOST_NAME_MAX + 1] = "";
    struct rusage usage = {};
    gethostname(host, sizeof host - 1);
    getrusage(RUSAGE_SELF, &usage);
    const traffic carried = traffic_so_far();
    ADD_ROW(log, RANKS, comm_rank(), (const char *)host, usage.ru_maxrss * (int64_t)KIB,
            budget_total(), carried.bytes_sent, carried.bytes_received, carried.messages,
            scratch_bytes_written());
}

static void gather_table(run_log *log, size_t table)
{
    share rows = {};
    batch_builder *const builder = &log->tables[table].rows;
    buffer mine = {};
    buffer all = {};
    share_add_builder(&rows, builder);
    share_to_bytes(&rows, &mine);
    comm_gather(&mine, &all);
    share_bytes_to_builder(&all, log->described[table].schema, builder);
    share_free(&rows);
    buffer_free(&mine);
    buffer_free(&all);
}

static void gather_slowest(run_log *log)
{
    buffer all = {};
    comm_gather(&(buffer){(char *)log->slowest, sizeof log->slowest, 0}, &all);
    const slow_chunk *const chunks = (const slow_chunk *)all.data;
    for (size_t i = SLOWEST_CHUNKS; i < all.size / sizeof *chunks; i++) {
        slow_chunk *const place = make_place(log, chunks[i].seconds);
        if (place != nullptr)
            *place = chunks[i];
    }
    buffer_free(&all);
    for (const slow_chunk *each = log->slowest;
         each < log->slowest + SLOWEST_CHUNKS && each->seconds > 0; each++)
        ADD_ROW(log, CHUNKS, each->stage, each->rank, (const char *)each->file, each->offset,
                each->bytes, each->seconds);
}

const run_record *log_describe(void *context)
{
    const rf_task *const task = context;
    run_log *const log = task->log;
    log_phase(log, PHASE_WRITE);
    add_rank(log);
    gather_table(log, PHASES);
    gather_table(log, RANKS);
    gather_slowest(log);
    for (size_t i = 0; i < task->input_count; i++) {
        const file_list *const files = &task->inputs[i]->files;
        for (size_t j = 0; j < files->count; j++)
            ADD_ROW(log, INPUTS, files->files[j].path, files->files[j].size);
    }
    const counters *const totals = &task->driver.stage_totals;
    for (size_t i = 0; i < totals->count; i++)
        ADD_ROW(log, COUNTERS, totals->items[i].name, totals->items[i].value);

    for (size_t i = 0; i < LOG_TABLES; i++)
        log->described[i].rows = comm_rank() == 0 ? log->tables[i].rows.rows : 0;
    log->record =
        (run_record){task->config->command, task->config->plugin->name, log->described, LOG_TABLES};
    return &log->record;
}
