#include "spill/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

enum { IDLE, QUEUED, RUNNING };

/* Waking a sleeping thread costs about as much as a small task, so threads poll a little first. */
enum { POLLS = 200 };
#define STACK_BYTES (2 * SPILL_MIB)

typedef struct {
    spill_pool *pool;
    pthread_t thread;
} helper;

struct spill_pool {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived, task_finished;
    spill_task *head, **tail;
    atomic_size_t queued;
    bool stopping;
    size_t helper_count;
    helper helpers[];
};

static void dequeue(spill_pool *pool, spill_task *task)
{
    spill_task **link = &pool->head;
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    if (!task->next)
        pool->tail = link;
    pool->queued--;
}

/* Called and returns with the lock held. */
static void run_queued(spill_pool *pool, spill_task *task, size_t worker)
{
    dequeue(pool, task);
    task->state = RUNNING;
    pthread_mutex_unlock(&pool->lock);
    task->run(task, worker);
    pthread_mutex_lock(&pool->lock);
    task->state = IDLE;
}

static void *work(void *argument)
{
    helper *self = argument;
    spill_pool *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (pool->head) {
            run_queued(pool, pool->head, (size_t)(self - pool->helpers) + 1);
            pthread_cond_signal(&pool->task_finished);
            continue;
        }
        pthread_mutex_unlock(&pool->lock);
        for (int i = 0; i < POLLS && !pool->queued; i++)
            sched_yield();
        pthread_mutex_lock(&pool->lock);
        if (!pool->head && !pool->stopping)
            pthread_cond_wait(&pool->work_arrived, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

spill_status spill_pool_create(spill_budget *budget, size_t threads, spill_pool **out,
                               spill_error *err)
{
    spill_pool *pool = *out = spill_zalloc(budget, sizeof *pool + threads * sizeof(helper), err);
    if (!pool)
        return SPILL_NO_MEMORY;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_arrived, NULL);
    pthread_cond_init(&pool->task_finished, NULL);
    pool->tail = &pool->head;

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES - 64 * SPILL_KIB); /* Not a huge page. */
    sigset_t all, before; /* Signals belong to the host's threads. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; pool->helper_count + 1 < threads; pool->helper_count++) {
        helper *next = &pool->helpers[pool->helper_count];
        next->pool = pool;
        if (pthread_create(&next->thread, &attributes, work, next) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return SPILL_OK;
}

void spill_pool_destroy(spill_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->helper_count; i++)
        pthread_join(pool->helpers[i].thread, NULL);
    pthread_cond_destroy(&pool->task_finished);
    pthread_cond_destroy(&pool->work_arrived);
    pthread_mutex_destroy(&pool->lock);
    spill_free(pool);
}

void spill_pool_submit(spill_pool *pool, spill_task *task)
{
    pthread_mutex_lock(&pool->lock);
    task->state = QUEUED;
    task->next = NULL;
    *pool->tail = task;
    pool->tail = &task->next;
    pool->queued++;
    pthread_cond_signal(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
}

/* Called and returns with the lock held. */
static void await_helper(spill_pool *pool, const spill_task *task)
{
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < POLLS && task->state != IDLE; i++)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    while (task->state != IDLE)
        pthread_cond_wait(&pool->task_finished, &pool->lock);
}

bool spill_task_is_done(const spill_task *task)
{
    return task->state == IDLE;
}

void spill_pool_wait(spill_pool *pool, spill_task *task)
{
    if (task->state == IDLE)
        return;
    pthread_mutex_lock(&pool->lock);
    while (task->state != IDLE) {
        if (task->state == QUEUED)
            run_queued(pool, task, 0);
        else if (pool->head)
            run_queued(pool, pool->head, 0);
        else
            await_helper(pool, task);
    }
    pthread_mutex_unlock(&pool->lock);
}

void spill_pool_abandon(spill_pool *pool, spill_task *task)
{
    pthread_mutex_lock(&pool->lock);
    if (task->state == QUEUED) {
        dequeue(pool, task);
        task->state = IDLE;
    } else if (task->state == RUNNING) {
        await_helper(pool, task);
    }
    pthread_mutex_unlock(&pool->lock);
}
