#include "store/budget.h"

#include "base/error.h"

#include <inttypes.h>
#include <malloc.h>

enum { TABLES_PERCENT = 40, RUNS_PERCENT = 40, BUFFERS_PERCENT = 10 };

/* Reading, encoding, merging and writing each hold a record whole, some of them several. */
enum { RECORD_COPIES = 12 };

static uint64_t total = GIB;

bool budget_set(uint64_t bytes)
{
    if (bytes < LEAST_BUDGET)
        return fail_usage("a memory budget of %" PRIu64 " bytes is too small; the least that would "
                          "do is --memory %zuM",
                          bytes, LEAST_BUDGET / MIB);
    total = bytes;
    /* Touching fresh pages is slow, so freed blocks of runs stay in the heap for the next ones. Key
     * tables are mapped, which lets them grow without a copy. */
    mallopt(M_MMAP_THRESHOLD, (int)MIB);
    mallopt(M_TRIM_THRESHOLD, (int)MIN(budget_for_buffers(), GIB));
    return true;
}

uint64_t budget_total(void)
{
    return total;
}

uint64_t budget_for_tables(void)
{
    return total / 100 * TABLES_PERCENT;
}

uint64_t budget_for_runs(void)
{
    return total / 100 * RUNS_PERCENT;
}

uint64_t budget_for_buffers(void)
{
    return total / 100 * BUFFERS_PERCENT;
}

bool budget_require(uint64_t bytes, const char *what)
{
    if (bytes <= budget_for_tables())
        return true;
    const uint64_t least = (bytes / TABLES_PERCENT + 1) * 100 / MIB + 1;
    return fail(
        "the memory budget is too small for %s; the least that would do is --memory %" PRIu64 "M",
        what, least);
}

bool budget_require_record(size_t size)
{
    return size <= FREE_RECORD_SIZE || budget_require(RECORD_COPIES * (size - FREE_RECORD_SIZE),
                                                      "a key or a sorted row this long");
}
