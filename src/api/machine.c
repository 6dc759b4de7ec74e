#include "api/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Copies what follows `marker` on the first line of the file that has it. */
static bool read_after(const char *path, const char *marker, char *out, size_t size)
{
    FILE *file = fopen(path, "re");
    char line[PATH_MAX];
    const char *found = NULL;
    while (file && !found && fgets(line, sizeof line, file))
        found = strstr(line, marker);
    if (found)
        snprintf(out, size, "%.*s", (int)strcspn(found + strlen(marker), "\n"),
                 found + strlen(marker));
    if (file)
        fclose(file);
    return found;
}

/* A file's number, divided by any second one and rounded up. UINT64_MAX for "max" or none. */
static uint64_t read_limit(const char *path)
{
    char text[64], *end;
    if (!read_after(path, "", text, sizeof text) || *text < '1' || *text > '9')
        return UINT64_MAX;
    uint64_t amount = strtoull(text, &end, 10), period = strtoull(end, NULL, 10);
    return period ? (amount + period - 1) / period : amount;
}

/* The least of a limit in the process's cgroup and all above it. */
static uint64_t cgroup_limit(const char *marker, const char *mount, const char *name)
{
    char group[PATH_MAX / 2] = "", path[PATH_MAX];
    read_after("/proc/self/cgroup", marker, group, sizeof group);
    for (uint64_t least = UINT64_MAX;;) {
        snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
        least = spill_min(least, read_limit(path));
        char *slash = strrchr(group, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

uint64_t sw_machine_memory(void)
{
    uint64_t ram = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return spill_min(
        ram, spill_min(cgroup_limit("0::", "/sys/fs/cgroup", "memory.max"),
                       cgroup_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes")));
}

size_t sw_machine_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return spill_clamp(cgroup_limit("0::", "/sys/fs/cgroup", "cpu.max"), 1,
                       cores > 0 ? (size_t)cores : 1);
}

uint64_t sw_process_bytes(const char *field)
{
    char text[64];
    return read_after("/proc/self/status", field, text, sizeof text)
               ? strtoull(text + 1, NULL, 10) * SPILL_KIB
               : 0;
}

double sw_seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
