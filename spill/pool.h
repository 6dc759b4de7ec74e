/* spill/pool.h: worker threads for one driver.
 * The driver is the thread that submits tasks and waits for them. It is worker 0, and runs tasks
 * while it waits. A task never submits a task or waits for one, so the pool cannot deadlock. */
#ifndef SPILL_POOL_H
#define SPILL_POOL_H

#include "spill/budget.h"

typedef struct spill_pool spill_pool;

/* Adds up nanoseconds, from any thread. */
typedef _Atomic uint64_t spill_meter;

/* A monotonic clock. */
uint64_t spill_nanoseconds(void);
double spill_seconds(void);

/* The CPU time of the calling thread. */
uint64_t spill_thread_nanoseconds(void);

/* Embed it as the first member of the task's own data, zeroed but for `run`. */
typedef struct spill_task {
    void (*run)(struct spill_task *task, size_t worker);
    struct spill_task *next;
    atomic_int state;
    spill_meter *meter;
} spill_task;

/* `threads` counts the driver. Fewer start if the system refuses more. */
SPILL_NODISCARD spill_status spill_pool_create(spill_budget *budget, size_t threads,
                                               spill_pool **out, spill_error *err);

/* No task may be pending. Accepts NULL. */
void spill_pool_destroy(spill_pool *pool);

/* Tasks submitted from now on add their running time to `meter`, which may be NULL. */
void spill_pool_set_meter(spill_pool *pool, spill_meter *meter);

/* The nanoseconds that the driver has spent waiting for tasks, or running them. */
uint64_t spill_pool_waited(const spill_pool *pool);

typedef struct {
    uint64_t driver; /* Only while it waited for tasks, or ran them. */
    uint64_t helpers;
} spill_pool_cpu;

/* In nanoseconds. */
spill_pool_cpu spill_pool_cpu_time(const spill_pool *pool);

void spill_pool_submit(spill_pool *pool, spill_task *task);

/* Within a task: the number of its worker. */
size_t spill_pool_worker(void);

/* Whether waiting for it would return at once. */
bool spill_task_is_done(const spill_task *task);

/* Returns once the task has run. */
void spill_pool_wait(spill_pool *pool, spill_task *task);

/* Returns once every submitted task has run. */
void spill_pool_wait_for_all(spill_pool *pool);

/* Runs one queued task, for a driver that has nothing else to do. False if it ran none. */
bool spill_pool_help(spill_pool *pool);

/* Returns once the task has run or never will. */
void spill_pool_abandon(spill_pool *pool, spill_task *task);

#endif
