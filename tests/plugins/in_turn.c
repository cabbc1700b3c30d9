/* Fills several tables one after another, each with many keys. */
#include <rankfold.h>

enum { TABLES = 3, KEYS = 200000, WIDTH = 16 };

static void map(rf_task *task, const rf_batch *)
{
    const double zeros[WIDTH] = {};
    for (size_t table = 0; table < TABLES; table++)
        for (int64_t key = 0; key < KEYS; key++)
            rf_emit_to(task, table, key, ((rf_vector){zeros, WIDTH}));
}

#define KEYS_OF(table) {.name = (table), .key = "k int", .reduce = "sum(vector[16])", .limit = 1}

RF_JOB(.summary = "Tables filled in turn", .record = RF_FILES, .map = map,
       .tables = RF_TABLES(KEYS_OF("a"), KEYS_OF("b"), KEYS_OF("c")));
