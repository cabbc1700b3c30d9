#include "launch/machine.h"

#include "base/memory.h"
#include "base/wholefile.h"

#include <sched.h>
#include <unistd.h>

#define NO_LIMIT UINT64_MAX

int64_t environment_number(const char *name, int64_t fallback)
{
    const char *const text = getenv(name);
    if (text == nullptr)
        return fallback;
    char *end = nullptr;
    const int64_t value = strtoll(text, &end, 10);
    return end == text || *end != '\0' ? fallback : value;
}

/* The positive number that is word `index` of a file, or NO_LIMIT: cgroups say "max" or -1. */
static uint64_t read_limit(const char *folder, const char *name, int index)
{
    char *const path = xasprintf("%s/%s", folder, name);
    buffer text = {};
    int64_t value = 0;
    if (read_whole_file(path, &text)) {
        char *at = (char *)buffer_string(&text);
        for (int i = 0; i <= index; i++)
            value = strtoll(at, &at, 10);
    }
    buffer_free(&text);
    free(path);
    return value > 0 ? (uint64_t)value : NO_LIMIT;
}

static uint64_t memory_of_cgroup(const char *folder, bool unified)
{
    return read_limit(folder, unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

static uint64_t cores_of_cgroup(const char *folder, bool unified)
{
    const uint64_t quota = read_limit(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota == NO_LIMIT)
        return NO_LIMIT;
    const uint64_t period =
        unified ? read_limit(folder, "cpu.max", 1) : read_limit(folder, "cpu.cfs_period_us", 0);
    return MAX(quota / period, 1);
}

static bool lists(const char *controllers, const char *controller)
{
    char *const all = xasprintf(",%s,", controllers);
    char *const one = xasprintf(",%s,", controller);
    const bool found = strstr(all, one) != nullptr;
    free(one);
    free(all);
    return found;
}

/* The least limit of this process's cgroup and those above it, in either version of cgroups. */
static uint64_t cgroup_limit(const char *controller, uint64_t (*limit_of)(const char *, bool))
{
    uint64_t least = NO_LIMIT;
    buffer groups = {};
    read_whole_file("/proc/self/cgroup", &groups);
    for (char *rest = (char *)buffer_string(&groups); rest != nullptr;) {
        char *group = strsep(&rest, "\n"); /* ID:CONTROLLERS:PATH */
        strsep(&group, ":");
        const char *const controllers = strsep(&group, ":");
        if (group == nullptr || (*controllers != '\0' && !lists(controllers, controller)))
            continue;
        for (char *end = group + strlen(group); end != nullptr; end = strrchr(group, '/')) {
            *end = '\0';
            char *const folder = xasprintf("/sys/fs/cgroup/%s%s", controllers, group);
            const uint64_t limit = limit_of(folder, *controllers == '\0');
            least = MIN(least, limit);
            free(folder);
        }
    }
    buffer_free(&groups);
    return least;
}

int32_t machine_cores(void)
{
    cpu_set_t allowed;
    const int64_t present = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                ? CPU_COUNT(&allowed)
                                : sysconf(_SC_NPROCESSORS_ONLN);
    /* Under salloc, on the login node, only the list "4(x2),3" is set. */
    const char *const by_node = getenv("SLURM_JOB_CPUS_PER_NODE");
    const int64_t allocated = environment_number(
        "SLURM_CPUS_ON_NODE", by_node != nullptr ? strtoll(by_node, nullptr, 10) : present);
    const uint64_t quota = cgroup_limit("cpu", cores_of_cgroup);
    return (int32_t)MIN((uint64_t)MAX(MIN(present, allocated), 1), quota);
}

uint64_t machine_memory(void)
{
    int64_t allocated = environment_number("SLURM_MEM_PER_NODE", 0);
    if (allocated <= 0)
        allocated = environment_number("SLURM_MEM_PER_CPU", 0) *
                    environment_number("SLURM_CPUS_ON_NODE", 1);
    const uint64_t slurm = allocated > 0 ? (uint64_t)allocated * MIB : NO_LIMIT;
    const uint64_t cgroup = cgroup_limit("memory", memory_of_cgroup);
    const uint64_t present = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return MIN(MIN(slurm, cgroup), present);
}

int32_t allocation_tasks(void)
{
    if (getenv("SLURM_JOB_ID") == nullptr)
        return 0;
    int64_t tasks = environment_number("SLURM_NTASKS", 0);
    if (tasks > 0)
        return (int32_t)tasks;
    /* Without --ntasks, the count is only given node by node: "4(x2),3". */
    for (char *at = getenv("SLURM_TASKS_PER_NODE"); at != nullptr; at = strchr(at, ',')) {
        const int64_t each = strtoll(at + (*at == ','), &at, 10);
        tasks += strncmp(at, "(x", 2) == 0 ? each * strtoll(at + 2, &at, 10) : each;
    }
    return (int32_t)tasks;
}
