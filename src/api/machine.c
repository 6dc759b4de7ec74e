#include "api/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

/* The first two numbers in a cgroup's file. One that is missing, "max" or -1 reads as 0. */
typedef struct {
    uint64_t first, second;
} numbers;

static numbers read_numbers(const char *folder, const char *name)
{
    char path[PATH_MAX], text[64], *end;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path ||
        !read_after(path, "", text, sizeof text) || *text < '0' || *text > '9')
        return (numbers){0};
    uint64_t first = strtoull(text, &end, 10);
    return (numbers){.first = first, .second = strtoull(end, NULL, 10)};
}

static uint64_t bytes_in(const char *folder, const char *name)
{
    uint64_t bytes = read_numbers(folder, name).first;
    return bytes ? bytes : UINT64_MAX;
}

static uint64_t cores_for(uint64_t quota, uint64_t period)
{
    return quota && period ? (quota - 1) / period + 1 : UINT64_MAX;
}

/* Beyond memory.high the kernel does not kill the process, but throttles it to a crawl. */
static uint64_t memory_v2(const char *folder)
{
    return spill_min(bytes_in(folder, "memory.max"), bytes_in(folder, "memory.high"));
}

static uint64_t memory_v1(const char *folder)
{
    return bytes_in(folder, "memory.limit_in_bytes");
}

static uint64_t cores_v2(const char *folder)
{
    numbers limit = read_numbers(folder, "cpu.max");
    return cores_for(limit.first, limit.second);
}

static uint64_t cores_v1(const char *folder)
{
    return cores_for(read_numbers(folder, "cpu.cfs_quota_us").first,
                     read_numbers(folder, "cpu.cfs_period_us").first);
}

static bool lists_controller(const char *list, const char *controller)
{
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",");
        if (length == strlen(controller) && memcmp(list, controller, length) == 0)
            return true;
        if (!list[length])
            return false;
    }
}

/* Appends the process's group to `folder`. A line of /proc/self/cgroup is ID:CONTROLLERS:GROUP,
 * such as "4:cpu,cpuacct:/jobs/7", and that of version 2 names no controller. */
static void append_group(const char *root, const char *controller, char *folder, size_t size)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    while (file && fgets(line, sizeof line, file)) {
        char *list = strchr(line, ':'), *group = list ? strchr(++list, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (lists_controller(list, controller)) {
            snprintf(folder, size, "%.*s", (int)strcspn(group, "\n"), group);
            break;
        }
    }
    if (file)
        fclose(file);
}

/* The least limit of the process's group and all above it. `controller` is empty for version 2. */
static uint64_t least_limit(const char *root, const char *controller,
                            uint64_t (*limit_of)(const char *folder))
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, controller);
    size_t mount_length = strlen(folder);
    append_group(root, controller, folder + mount_length, sizeof folder - mount_length);
    for (uint64_t least = UINT64_MAX;;) {
        least = spill_min(least, limit_of(folder));
        char *slash = strrchr(folder + mount_length, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

uint64_t sw_cgroup_memory(const char *root)
{
    return spill_min(least_limit(root, "", memory_v2), least_limit(root, "memory", memory_v1));
}

uint64_t sw_cgroup_cores(const char *root)
{
    return spill_min(least_limit(root, "", cores_v2), least_limit(root, "cpu", cores_v1));
}

uint64_t sw_machine_memory(void)
{
    uint64_t ram = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return spill_min(ram, sw_cgroup_memory(""));
}

size_t sw_machine_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return spill_clamp(sw_cgroup_cores(""), 1, cores > 0 ? (size_t)cores : 1);
}

uint64_t sw_process_bytes(const char *field)
{
    char text[64];
    return read_after("/proc/self/status", field, text, sizeof text)
               ? strtoull(text + 1, NULL, 10) * SPILL_KIB
               : 0;
}
