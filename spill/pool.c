#include "spill/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

enum { IDLE, QUEUED, RUNNING };

/* Waking a sleeping thread costs about as much as a small task, so threads poll a little first. */
enum { POLLS = 200 };

/* With more helpers than this, a waiting driver runs no task but the one that it waits for. While
 * it ran a long one, they would all run out of work. */
enum { FEW_HELPERS = 7 };
enum { NANOSECONDS_PER_SECOND = 1000000000 };
#define STACK_BYTES (2 * SPILL_MIB) /* Only what a task touches becomes resident. */

typedef struct {
    spill_pool *pool;
    pthread_t thread;
} helper;

struct spill_pool {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived, task_finished;
    spill_task *head, **tail;
    atomic_size_t queued;
    size_t running;
    bool stopping;
    spill_meter *meter;
    uint64_t waited, waited_cpu;
    size_t helper_count;
    helper helpers[];
};

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t spill_nanoseconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double spill_seconds(void)
{
    return (double)spill_nanoseconds() / NANOSECONDS_PER_SECOND;
}

uint64_t spill_thread_nanoseconds(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static _Thread_local size_t current_worker;

size_t spill_pool_worker(void)
{
    return current_worker;
}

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
    pool->running++;
    pthread_mutex_unlock(&pool->lock);
    uint64_t started = task->meter ? spill_nanoseconds() : 0;
    task->run(task, current_worker = worker);
    if (task->meter)
        *task->meter += spill_nanoseconds() - started;
    pthread_mutex_lock(&pool->lock);
    pool->running--;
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
    pool->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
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
    SW_ASSERT(!pool->head && !pool->running);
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

void spill_pool_set_meter(spill_pool *pool, spill_meter *meter)
{
    pool->meter = meter;
}

uint64_t spill_pool_waited(const spill_pool *pool)
{
    return pool->waited;
}

spill_pool_cpu spill_pool_cpu_time(const spill_pool *pool)
{
    spill_pool_cpu used = {.driver = pool->waited_cpu};
    for (size_t i = 0; i < pool->helper_count; i++) {
        clockid_t clock;
        if (pthread_getcpuclockid(pool->helpers[i].thread, &clock) == 0)
            used.helpers += read_clock(clock);
    }
    return used;
}

void spill_pool_submit(spill_pool *pool, spill_task *task)
{
    pthread_mutex_lock(&pool->lock);
    SW_ASSERT(task->state == IDLE);
    task->state = QUEUED;
    task->next = NULL;
    task->meter = pool->meter;
    *pool->tail = task;
    pool->tail = &task->next;
    pool->queued++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->work_arrived);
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

/* Between these two the driver holds the lock, and its time is not its own. */
static void begin_waiting(spill_pool *pool)
{
    pool->waited -= spill_nanoseconds();
    pool->waited_cpu -= spill_thread_nanoseconds();
    pthread_mutex_lock(&pool->lock);
}

static void end_waiting(spill_pool *pool)
{
    pthread_mutex_unlock(&pool->lock);
    pool->waited_cpu += spill_thread_nanoseconds();
    pool->waited += spill_nanoseconds();
}

static bool can_help(const spill_pool *pool)
{
    return pool->queued && pool->helper_count <= FEW_HELPERS;
}

void spill_pool_wait(spill_pool *pool, spill_task *task)
{
    if (task->state == IDLE)
        return;
    begin_waiting(pool);
    while (task->state != IDLE) {
        if (task->state == QUEUED)
            run_queued(pool, task, 0);
        else if (can_help(pool))
            run_queued(pool, pool->head, 0);
        else
            await_helper(pool, task);
    }
    end_waiting(pool);
}

void spill_pool_wait_for_all(spill_pool *pool)
{
    begin_waiting(pool);
    while (pool->head)
        run_queued(pool, pool->head, 0);
    while (pool->running)
        pthread_cond_wait(&pool->task_finished, &pool->lock);
    end_waiting(pool);
}

bool spill_pool_help(spill_pool *pool)
{
    if (!can_help(pool))
        return false;
    begin_waiting(pool);
    spill_task *task = pool->head;
    if (task)
        run_queued(pool, task, 0);
    end_waiting(pool);
    return task;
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
