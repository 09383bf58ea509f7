#include "core/base/system.h"

#include <limits.h>
#include <linux/magic.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/text.h"

#define NO_LIMIT UINT64_MAX

/* The `position`th number after `label`, on the first line that starts with it. */
static uint64_t read_number(const char *folder, const char *name, const char *label, int position,
                            uint64_t otherwise)
{
    char *path = gi_sprintf("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return otherwise;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    fclose(file);
    if (!found)
        return otherwise;

    char *at = line + strlen(label), *end;
    long long number = -1;
    for (int i = 0; i <= position; i++, at = end) {
        number = strtoll(at, &end, 10);
        if (end == at)
            return otherwise; /* such as "max" */
    }
    return number < 0 ? otherwise : (uint64_t)number;
}

static uint64_t less(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

typedef uint64_t group_limit_fn(const char *folder, bool unified);

static uint64_t group_processors(const char *folder, bool unified)
{
    uint64_t quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", "", 0, 0);
    uint64_t period = unified ? read_number(folder, "cpu.max", "", 1, 0)
                              : read_number(folder, "cpu.cfs_period_us", "", 0, 0);
    return quota && period ? GI_DIV_UP(quota, period) : NO_LIMIT;
}

/* The page cache counts towards a cgroup's usage, but the kernel reclaims it on demand. */
uint64_t gi_cgroup_memory(const char *folder, bool unified)
{
    const char *limit_file = unified ? "memory.max" : "memory.limit_in_bytes";
    const char *usage_file = unified ? "memory.current" : "memory.usage_in_bytes";
    const char *active = unified ? "active_file " : "total_active_file ";
    const char *inactive = unified ? "inactive_file " : "total_inactive_file ";
    uint64_t limit = read_number(folder, limit_file, "", 0, NO_LIMIT);
    /* Past memory.high a process is not killed, but throttled almost to a halt. */
    uint64_t high = unified ? read_number(folder, "memory.high", "", 0, NO_LIMIT) : NO_LIMIT;
    limit = GI_MIN(limit, high);
    if (limit == NO_LIMIT)
        return NO_LIMIT;
    uint64_t cached = read_number(folder, "memory.stat", active, 0, 0) +
                      read_number(folder, "memory.stat", inactive, 0, 0);
    return less(limit, less(read_number(folder, usage_file, "", 0, 0), cached));
}

/* The limits of ancestor cgroups apply too. A container may show its own cgroup as the root. */
static uint64_t tightest_upwards(const char *controller, const char *group,
                                 group_limit_fn *limit_of)
{
    char *folder = gi_sprintf("/sys/fs/cgroup/%s%s/", controller, group);
    char *below_root = folder + strlen(folder) - strlen(group) - 1;
    uint64_t tightest = NO_LIMIT;
    for (char *slash; (slash = strrchr(below_root, '/'));) {
        *slash = '\0';
        uint64_t limit = limit_of(folder, !controller[0]);
        tightest = GI_MIN(tightest, limit);
    }
    free(folder);
    return tightest;
}

static bool lists(char *controllers, const char *controller)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), controller) == 0)
            return true;
    return false;
}

/* Lines read ID:CONTROLLERS:GROUP. Version 2, the unified one, lists no controllers. */
static uint64_t cgroup_limit(const char *controller, group_limit_fn *limit_of)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return NO_LIMIT;
    uint64_t tightest = NO_LIMIT;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        bool unified = !controllers[0];
        if (unified || lists(controllers, controller)) {
            uint64_t limit = tightest_upwards(unified ? "" : controller, group, limit_of);
            tightest = GI_MIN(tightest, limit);
        }
    }
    fclose(file);
    return tightest;
}

int gi_usable_processors(void)
{
    cpu_set_t allowed[8]; /* one set holds only 1,024 processors */
    long count = sched_getaffinity(0, sizeof allowed, allowed) == 0
                     ? CPU_COUNT_S(sizeof allowed, allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t quota = cgroup_limit("cpu", group_processors);
    return (int)GI_MIN((uint64_t)GI_MAX(count, 1), quota);
}

static uint64_t left_under(int resource, const char *usage_label)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return NO_LIMIT;
    return less(limit.rlim_cur, 1024 * read_number("/proc/self", "status", usage_label, 0, 0));
}

static uint64_t usable_addresses(void)
{
    uint64_t all = left_under(RLIMIT_AS, "VmSize:"), data = left_under(RLIMIT_DATA, "VmData:");
    return GI_MIN(all, data);
}

int gi_fit_threads(int wanted)
{
    enum { STACK_BYTES = 2 << 20, STACKS_SHARE = 8 };
    uint64_t addresses = usable_addresses();
    if (addresses == NO_LIMIT)
        return wanted;
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    return (int)GI_MIN((uint64_t)wanted, 1 + addresses / STACKS_SHARE / STACK_BYTES);
}

bool gi_is_ram_disk(const char *folder)
{
    struct statfs status;
    return statfs(folder, &status) == 0 &&
           (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

uint64_t gi_usable_ram(void)
{
    uint64_t free_kib =
        (uint64_t)sysconf(_SC_AVPHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
    uint64_t usable = 1024 * read_number("/proc", "meminfo", "MemAvailable:", 0, free_kib);
    uint64_t in_group = cgroup_limit("memory", gi_cgroup_memory);
    return GI_MIN(usable, in_group);
}

uint64_t gi_usable_memory(void)
{
    uint64_t ram = gi_usable_ram(), addresses = usable_addresses();
    return GI_MIN(ram, addresses);
}

int gi_usable_descriptors(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (int)GI_MIN(limit.rlim_cur, INT_MAX) : INT_MAX;
}
