/* api/machine.h: what this process may use, and what it has used. */
#ifndef SW_API_MACHINE_H
#define SW_API_MACHINE_H

#include "spill/base.h"

/* The lesser of RAM and the cgroup's limit. */
uint64_t sw_machine_memory(void);

/* The lesser of the cores it may run on and the cgroup's quota. */
size_t sw_machine_cores(void);

/* A size from /proc/self/status, such as "VmRSS"; 0 if it is not there. */
uint64_t sw_process_bytes(const char *field);

double sw_seconds_now(void);

#endif
