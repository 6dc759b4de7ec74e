/* storage/request.h: requests to S3 and to https servers. One thread of their own runs them side by
 * side, and tries again where that may help. Any thread may use a request, one at a time, and any
 * number may wait for it. */
#ifndef SW_STORAGE_REQUEST_H
#define SW_STORAGE_REQUEST_H

#include "spill/pool.h"
#include "storage/storage.h"

typedef struct sw_client sw_client;

enum { SW_MOST_IN_FLIGHT = 24, SW_MARK_BYTES = 17 };

enum {
    SW_HTTP_OK = 200,
    SW_HTTP_PARTIAL = 206,
    SW_HTTP_FORBIDDEN = 403,
    SW_HTTP_NOT_FOUND = 404,
    SW_HTTP_CONDITION_FAILED = 412,
    SW_HTTP_BAD_RANGE = 416
};

typedef struct {
    long code;
    char error[48]; /* S3's name for it. */
    char tag[SW_TAG_BYTES], mark[SW_MARK_BYTES];
    uint64_t from, size;    /* Where the body begins in the object, and how much came. */
    uint64_t whole_size;    /* Of the object, if the answer has a range. */
    int64_t modified, date; /* By the server's clock, in seconds. */
    spill_bytes body;       /* Unless it went to a scratch file. */
} sw_answer;

typedef struct sw_request {
    sw_client *client;
    const char *method, *path, *query;

    /* These may be set before it starts. */
    const char *shown;                 /* In messages. At first, it is the path. */
    char condition[SW_TAG_BYTES + 32]; /* A header. */
    char mark[SW_MARK_BYTES];          /* Stored with the object, to tell who made it. */
    uint64_t from, size;               /* The range to get, or the size to send from `scratch`. */
    spill_scratch *scratch;            /* With no size, the answer is appended to it. */
    uint64_t place;                    /* In that. */
    const spill_bytes *body;           /* To send. */

    sw_answer answer; /* Once it has been waited for. */
    unsigned attempts;

    /* The client's own. */
    struct sw_request *next;
    enum { SW_NOT_STARTED, SW_STARTED, SW_ENDED } state;
    bool is_awaited, is_detached;
    atomic_bool is_unwanted;
    double due;
    struct sw_transfer *transfer;
    spill_status status;
    char cause[320];
} sw_request;

/* The storage's client. The first call starts it, and sets aside memory for libcurl. */
SPILL_NODISCARD spill_status sw_client_of(sw_storage *storage, sw_client **out, spill_error *err);

/* Gives detached requests a few seconds to end. All others must be destroyed. Accepts NULL. */
void sw_client_destroy(sw_client *client);

/* For remote bytes on their way in or out. `sw_client_discard` takes the size that was reserved. */
SPILL_NODISCARD spill_status sw_client_reserve(sw_client *client, uint64_t size,
                                               spill_scratch **scratch, uint64_t *place,
                                               spill_error *err);
void sw_client_discard(sw_client *client, uint64_t place, uint64_t size);

/* While a commit runs, waiting ignores cancellation, and calls `keep_alive` now and then. NULL ends
 * that. */
void sw_client_guard(sw_client *client, void (*keep_alive)(void *user), void *user);

/* `query` is as a signed call's. `*out` is NULL after a failure. */
SPILL_NODISCARD spill_status sw_request_create(sw_storage *storage, const char *method,
                                               const char *path, const char *query,
                                               sw_request **out, spill_error *err);

/* Stops it if it is running. Accepts NULL. */
void sw_request_destroy(sw_request *request);

void sw_request_start(sw_request *request);

/* Starts it, and has it destroyed when it ends. */
void sw_request_detach(sw_request *request);

/* Starts it if need be. It fails only if no final answer came; the second also unless that says
 * 2xx. `action` is a verb, for the message. */
SPILL_NODISCARD spill_status sw_request_wait(sw_request *request, const char *action,
                                             spill_error *err);
SPILL_NODISCARD spill_status sw_request_finish(sw_request *request, const char *action,
                                               spill_error *err);

/* For cleaning up after a failure or a cancellation: whether it ends within a few seconds. */
bool sw_request_linger(sw_request *request);

/* The error for an answer that is not of the form that was asked for. */
spill_status sw_fail_answer(const sw_request *request, const char *action, spill_error *err);

/* Sleeps, unless the run is cancelled. */
SPILL_NODISCARD spill_status sw_pause(sw_storage *storage, unsigned milliseconds, spill_error *err);

/* Random hexadecimal digits. */
SPILL_NODISCARD spill_status sw_make_mark(char mark[SW_MARK_BYTES], spill_error *err);

#endif
