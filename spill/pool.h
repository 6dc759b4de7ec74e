/* spill/pool.h: worker threads for one driver.
 * The driver is the thread that submits tasks and waits for them. It is worker 0, and runs tasks
 * while it waits. A task never waits and never submits, so the pool cannot deadlock. */
#ifndef SPILL_POOL_H
#define SPILL_POOL_H

#include "spill/budget.h"

typedef struct spill_pool spill_pool;

/* Embed it as the first member of the task's own data, zeroed but for `run`. */
typedef struct spill_task {
    void (*run)(struct spill_task *task, size_t worker);
    struct spill_task *next;
    atomic_int state;
} spill_task;

/* `threads` counts the driver. Fewer start if the system refuses more. */
SPILL_NODISCARD spill_status spill_pool_create(spill_budget *budget, size_t threads,
                                               spill_pool **out, spill_error *err);

/* No task may be pending. Accepts NULL. */
void spill_pool_destroy(spill_pool *pool);

void spill_pool_submit(spill_pool *pool, spill_task *task);

/* Whether waiting for it would return at once. */
bool spill_task_is_done(const spill_task *task);

/* Returns once the task has run. */
void spill_pool_wait(spill_pool *pool, spill_task *task);

/* Returns once the task has run or never will. */
void spill_pool_abandon(spill_pool *pool, spill_task *task);

#endif
