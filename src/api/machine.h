/* api/machine.h: what this process may use, and what it has used. */
#ifndef SW_API_MACHINE_H
#define SW_API_MACHINE_H

#include "spill/base.h"

/* The limits of the process's cgroups, of version 1 or 2; UINT64_MAX if there is none. A CPU quota
 * is rounded up to whole cores. `root` goes before /proc and /sys, and is empty but in tests. */
uint64_t sw_cgroup_memory(const char *root);
uint64_t sw_cgroup_cores(const char *root);

/* The lesser of RAM and the cgroup's limit. */
uint64_t sw_machine_memory(void);

/* The lesser of the cores it may run on and the cgroup's quota. */
size_t sw_machine_cores(void);

/* A size from /proc/self/status, such as "VmRSS"; 0 if it is not there. */
uint64_t sw_process_bytes(const char *field);

#endif
