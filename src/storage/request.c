#include "storage/request.h"

#include "storage/transfer.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

/* For libcurl, its TLS and its connections, which allocate by themselves. */
#define RESERVE (20 * SPILL_MIB)
enum { USUAL_ATTEMPTS = 10, SLOW_ATTEMPT = 3 /* It counts as so many. */ };
enum { POLL_MILLISECONDS = 100, CLEAN_UP_SECONDS = 10 };
#define FIRST_PAUSE 0.05 /* In seconds. Each is twice the last, less a random part. */
#define LONGEST_PAUSE 4.0

enum { MOST_SPARES = 16 };

/* A range of the scratch file that is free, but still has its pages. */
typedef struct {
    uint64_t place, size;
} spare_range;

struct sw_client {
    sw_storage *storage;
    void *reserve;
    spill_scratch scratch;
    pthread_t thread, driver;
    bool has_thread;
    unsigned most_attempts;
    void (*keep_alive)(void *user);
    void *keep_alive_user;
    bool is_keeping_alive;
    double clean_up_end; /* 0 until cleaning up begins. */
    atomic_bool stop;

    pthread_mutex_t lock; /* For the lists, and each request's state and flags. */
    pthread_cond_t ended;
    sw_request *started; /* A list, oldest first. */
    spare_range spares[MOST_SPARES];
    size_t next_spare; /* The one to give up when none is unused. */

    /* The thread's own. */
    CURLM *multi;
    sw_transfer_settings settings;
    size_t in_flight;
};

static void free_request(sw_request *request)
{
    spill_buffer_release(request->answer.body.buffer);
    spill_free(request);
}

static void end_request(sw_client *client, sw_request *request)
{
    pthread_mutex_lock(&client->lock);
    sw_request **link = &client->started;
    while (*link != request)
        link = &(*link)->next;
    *link = request->next;
    request->state = SW_ENDED;
    if (request->is_detached)
        free_request(request);
    pthread_cond_broadcast(&client->ended);
    pthread_mutex_unlock(&client->lock);
}

static void end_attempt(sw_client *client, sw_request *request, CURLcode result)
{
    sw_outcome outcome = sw_transfer_end(&client->settings, client->multi, request, result);
    client->in_flight--;
    double pause = FIRST_PAUSE * (double)(UINT64_C(1) << spill_min(request->attempts, 16));
    request->attempts += outcome == SW_TRY_AGAIN_LESS ? SLOW_ATTEMPT : 1;
    if (outcome == SW_FINAL || request->attempts >= client->most_attempts) {
        end_request(client, request);
        return;
    }
    double now = spill_seconds(), jitter = (double)((uint64_t)(now * 1e9) % 1000) / 2000;
    request->due = now + (pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE) * (1 - jitter);
}

/* A request that must be stopped or can begin, if there is one. One that is waited for goes first,
 * and may take a connection more. `*wait` is lowered to when the next one is due. */
static sw_request *next_to_change(sw_client *client, bool *is_unwanted, double *wait)
{
    sw_request *found = NULL;
    double now = spill_seconds();
    pthread_mutex_lock(&client->lock);
    for (sw_request *r = client->started; r; r = r->next) {
        *is_unwanted = r->is_unwanted;
        if (*is_unwanted || (r->transfer && sw_transfer_has_stalled(r))) {
            found = r;
            break;
        }
        if (r->transfer || client->in_flight >= SW_MOST_IN_FLIGHT + (size_t)r->is_awaited)
            continue;
        if (r->due > now)
            *wait = r->due - now < *wait ? r->due - now : *wait;
        else if (!found || (r->is_awaited && !found->is_awaited))
            found = r;
    }
    pthread_mutex_unlock(&client->lock);
    return found;
}

static void change(sw_client *client, sw_request *request, bool is_unwanted)
{
    if (request->transfer)
        end_attempt(client, request, CURLE_OPERATION_TIMEDOUT);
    else if (!is_unwanted && sw_transfer_begin(&client->settings, client->multi, request))
        client->in_flight++;
    else
        end_request(client, request);
}

static void *serve(void *user)
{
    sw_client *client = user;
    for (bool is_last = false; !is_last;) {
        is_last = client->stop;
        int count;
        sw_curl.multi_perform(client->multi, &count);
        for (const CURLMsg *message; (message = sw_curl.multi_info_read(client->multi, &count));) {
            sw_request *request;
            sw_curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &request);
            end_attempt(client, request, message->data.result);
        }
        double wait = 1;
        bool is_unwanted;
        for (sw_request *request; (request = next_to_change(client, &is_unwanted, &wait));)
            change(client, request, is_unwanted);
        if (!client->stop)
            sw_curl.multi_poll(client->multi, NULL, 0, (int)(wait * 1000) + 1, NULL);
    }
    return NULL;
}

static spill_status start_client(sw_client *client, spill_error *err)
{
    sw_storage *storage = client->storage;
    if (spill_budget_limit(storage->budget) < 2 * RESERVE)
        return spill_fail(err, SPILL_BAD_CALL,
                          "the memory cap is too small for a URL; pass --memory 96MiB or more");
    SPILL_TRY(sw_load_curl(err));
    if (!(client->reserve = spill_alloc_pages(storage->budget, RESERVE, err)))
        return SPILL_NO_MEMORY;
    madvise(client->reserve, RESERVE, MADV_DONTNEED);
    SPILL_TRY(spill_scratch_open(storage->scratch, &client->scratch, err));
    const char *attempts = getenv("AWS_MAX_ATTEMPTS");
    client->most_attempts =
        attempts && *attempts ? (unsigned)strtoul(attempts, NULL, 10) : USUAL_ATTEMPTS;
    if (!(client->multi = sw_curl.multi_init()))
        return spill_fail_system_memory(err);
    sw_curl.multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)SW_MOST_IN_FLIGHT);
    sigset_t all, before; /* Signals belong to the host's threads. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    client->has_thread = pthread_create(&client->thread, NULL, serve, client) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return client->has_thread
               ? SPILL_OK
               : spill_fail(err, SPILL_IO, "cannot start a thread; raise the limit on processes");
}

static spill_status create_client(sw_storage *storage, spill_error *err)
{
    sw_client *client = spill_zalloc(storage->budget, sizeof *client, err);
    if (!client)
        return SPILL_NO_MEMORY;
    client->storage = storage;
    client->driver = pthread_self();

    pthread_mutex_init(&client->lock, NULL);
    pthread_cond_init(&client->ended, NULL);
    spill_status status = start_client(client, err);
    if (status == SPILL_OK)
        storage->client = client;
    else
        sw_client_destroy(client);
    return status;
}

spill_status sw_client_of(sw_storage *storage, sw_client **out, spill_error *err)
{
    spill_status status = storage->client ? SPILL_OK : create_client(storage, err);
    *out = storage->client;
    return status;
}

/* The lock is held. */
static void wait_a_moment(sw_client *client)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += POLL_MILLISECONDS * 1000000L;
    until.tv_sec += until.tv_nsec / 1000000000L;
    until.tv_nsec %= 1000000000L;
    pthread_cond_clockwait(&client->ended, &client->lock, CLOCK_MONOTONIC, &until);
}

/* Without a request, it waits for all. */
static bool linger(sw_client *client, const sw_request *request)
{
    pthread_mutex_lock(&client->lock);
    if (client->clean_up_end == 0)
        client->clean_up_end = spill_seconds() + CLEAN_UP_SECONDS;
    while ((request ? request->state == SW_STARTED : client->started != NULL) &&
           spill_seconds() < client->clean_up_end)
        wait_a_moment(client);
    bool has_ended = request && request->state == SW_ENDED;
    pthread_mutex_unlock(&client->lock);
    return has_ended;
}

bool sw_request_linger(sw_request *request)
{
    return linger(request->client, request);
}

void sw_client_destroy(sw_client *client)
{
    if (!client)
        return;
    if (client->has_thread) {
        client->clean_up_end = 0;
        linger(client, NULL);
        pthread_mutex_lock(&client->lock);
        for (sw_request *request = client->started; request; request = request->next)
            request->is_unwanted = true;
        client->stop = true;
        pthread_mutex_unlock(&client->lock);
        sw_curl.multi_wakeup(client->multi);
        pthread_join(client->thread, NULL);
    }
    if (client->multi)
        sw_curl.multi_cleanup(client->multi);
    spill_scratch_close(&client->scratch);
    spill_free_pages(client->storage->budget, client->reserve, RESERVE);
    pthread_cond_destroy(&client->ended);
    pthread_mutex_destroy(&client->lock);
    explicit_bzero(&client->settings, sizeof client->settings);
    spill_free(client);
}

enum { HOLE_BYTES = 4096 }; /* Only whole pages go back to the file system. */

/* Swaps the range for a spare of that size, or else, if `evicts`, for any. An unused spare has the
 * size 0. False if there was no swap. */
static bool swap_spare(sw_client *client, uint64_t size, bool evicts, spare_range *range)
{
    pthread_mutex_lock(&client->lock);
    size_t i = 0;
    while (i < MOST_SPARES && client->spares[i].size != size)
        i++;
    if (i == MOST_SPARES && evicts)
        i = client->next_spare++ % MOST_SPARES;
    if (i < MOST_SPARES) {
        spare_range taken = client->spares[i];
        client->spares[i] = *range;
        *range = taken;
    }
    pthread_mutex_unlock(&client->lock);
    return i < MOST_SPARES;
}

spill_status sw_client_reserve(sw_client *client, uint64_t size, spill_scratch **scratch,
                               uint64_t *place, spill_error *err)
{
    spare_range range = {0};
    size = spill_round_up(size, HOLE_BYTES);
    if (!swap_spare(client, size, false, &range))
        SPILL_TRY(spill_scratch_reserve(&client->scratch, size, &range.place, err));
    *place = range.place;
    *scratch = &client->scratch;
    return SPILL_OK;
}

void sw_client_discard(sw_client *client, uint64_t place, uint64_t size)
{
    spare_range range = {place, spill_round_up(size, HOLE_BYTES)};
    if (!client->scratch.space->limit) /* Spares would count against it. */
        swap_spare(client, 0, true, &range);
    spill_scratch_discard(&client->scratch, range.place, range.size);
}

void sw_client_guard(sw_client *client, void (*keep_alive)(void *user), void *user)
{
    client->driver = pthread_self();
    client->keep_alive = keep_alive;
    client->keep_alive_user = user;
}

spill_status sw_request_create(sw_storage *storage, const char *method, const char *path,
                               const char *query, sw_request **out, spill_error *err)
{
    *out = NULL;
    sw_client *client;
    SPILL_TRY(sw_client_of(storage, &client, err));
    size_t path_size = strlen(path) + 1, query_size = strlen(query) + 1;
    sw_request *request = *out =
        spill_alloc(storage->budget, sizeof *request + path_size + query_size, err);
    if (!request)
        return SPILL_NO_MEMORY;
    char *texts = (char *)(request + 1);
    *request = (sw_request){client,
                            method,
                            memcpy(texts, path, path_size),
                            memcpy(texts + path_size, query, query_size),
                            texts,
                            .answer.body.budget = storage->budget};
    return SPILL_OK;
}

void sw_request_destroy(sw_request *request)
{
    if (!request)
        return;
    sw_client *client = request->client;
    pthread_mutex_lock(&client->lock);
    request->is_unwanted = true;
    if (request->state == SW_STARTED)
        sw_curl.multi_wakeup(client->multi);
    while (request->state == SW_STARTED)
        wait_a_moment(client);
    pthread_mutex_unlock(&client->lock);
    free_request(request);
}

void sw_request_start(sw_request *request)
{
    sw_client *client = request->client;
    pthread_mutex_lock(&client->lock);
    if (request->state == SW_NOT_STARTED) {
        sw_request **link = &client->started;
        while (*link)
            link = &(*link)->next;
        *link = request;
        request->state = SW_STARTED;
        sw_curl.multi_wakeup(client->multi);
    }
    pthread_mutex_unlock(&client->lock);
}

void sw_request_detach(sw_request *request)
{
    request->is_detached = true;
    sw_request_start(request);
}

/* Only the thread that runs the statement may call the host. */
static bool keeps_waiting(sw_client *client)
{
    const sw_storage *storage = client->storage;
    bool is_driver = pthread_equal(pthread_self(), client->driver);
    if (client->keep_alive) {
        if (is_driver && !client->is_keeping_alive) {
            client->is_keeping_alive = true;
            client->keep_alive(client->keep_alive_user);
            client->is_keeping_alive = false;
        }
        return true;
    }
    if (is_driver && storage->on_stall)
        storage->on_stall(storage->user);
    return !storage->cancelled || !*storage->cancelled;
}

static spill_status fail_request(const sw_request *request, spill_status status, const char *action,
                                 spill_error *err)
{
    const char *way_out = strchrnul(request->cause, ';');
    bool has_given_up = request->status != SPILL_OK && request->attempts > 1;
    return spill_fail(err, status, "cannot %s %.600s: %.*s%s%s", action,
                      sw_without_secrets(request->shown).text, (int)(way_out - request->cause),
                      request->cause, has_given_up ? ", again and again" : "", way_out);
}

spill_status sw_request_wait(sw_request *request, const char *action, spill_error *err)
{
    sw_client *client = request->client;
    sw_request_start(request);
    bool goes_on = true;
    pthread_mutex_lock(&client->lock);
    while (request->state != SW_ENDED && goes_on) {
        if (!request->is_awaited)
            sw_curl.multi_wakeup(client->multi);
        request->is_awaited = true;
        pthread_mutex_unlock(&client->lock);
        goes_on = keeps_waiting(client);
        pthread_mutex_lock(&client->lock);
        if (request->state != SW_ENDED && goes_on)
            wait_a_moment(client);
    }
    pthread_mutex_unlock(&client->lock);
    if (!goes_on)
        return spill_fail(err, SPILL_CANCELLED, "cancelled");
    return request->status == SPILL_OK ? SPILL_OK
                                       : fail_request(request, request->status, action, err);
}

spill_status sw_request_finish(sw_request *request, const char *action, spill_error *err)
{
    SPILL_TRY(sw_request_wait(request, action, err));
    return request->answer.code / 100 == 2 ? SPILL_OK
                                           : fail_request(request, SPILL_IO, action, err);
}

spill_status sw_fail_answer(const sw_request *request, const char *action, spill_error *err)
{
    return spill_fail(err, SPILL_IO,
                      "cannot %s %.600s: the server's answer is not what was asked for; check the "
                      "address, and any proxy on the way",
                      action, sw_without_secrets(request->shown).text);
}

spill_status sw_pause(sw_storage *storage, unsigned milliseconds, spill_error *err)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
    return keeps_waiting(storage->client) ? SPILL_OK
                                          : spill_fail(err, SPILL_CANCELLED, "cancelled");
}

spill_status sw_make_mark(char mark[SW_MARK_BYTES], spill_error *err)
{
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return spill_fail(err, SPILL_IO, "the system gives no random numbers: %s", strerror(errno));
    snprintf(mark, SW_MARK_BYTES, "%016" PRIx64, random);
    return SPILL_OK;
}
