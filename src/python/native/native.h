/* python/native/native.h: the module spillway._native, a thin cover over the public header.
 *
 * The engine runs without the GIL and under the query's lock; callbacks take the GIL inside that.
 * So the lock is never waited for with the GIL held. */
#ifndef NATIVE_H
#define NATIVE_H

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pthread.h>
#include <spillway.h>

typedef struct {
    PyObject base;
    spillway_query *query;
    pthread_mutex_t lock;
    pid_t process; /* After a fork the workers are gone. */
    PyObject *on_progress, *on_warning;
    PyObject *raised[3]; /* By a callback or a signal's handler; it cancels the run. */
    int64_t signals_checked;

    PyObject *sources; /* A list of the functions that open tables, which it keeps alive. */

    struct ArrowArrayStream result;
    struct ArrowArray unread; /* Comes before the rest of the result. */
    bool has_reader, has_ended;
    spillway_status outcome; /* Of reading it. */
} native_query;

/* The exception classes: one for each status, then the subclass for an internal error. */
enum { NATIVE_INTERNAL_ERROR = SPILLWAY_CANCELLED + 1, NATIVE_ERROR_COUNT };
extern PyObject *native_errors[NATIVE_ERROR_COUNT];
extern PyType_Spec native_query_spec;

/* Lets go of the GIL and takes the lock. If it cannot, it says why and does neither. */
const char *native_enter(native_query *self, PyThreadState **thread);
void native_leave(native_query *self, PyThreadState *thread);

void native_connect_callbacks(native_query *self);

/* Makes a function that gives Arrow's capsules a table. Needs the GIL, and not the lock. The result
 * is for `spillway_query_add_source`, and NULL with an exception set on failure. */
void *native_keep_source(native_query *self, PyObject *open);
int native_open_source(void *source, struct ArrowArrayStream *out);

/* One of the engine's messages, in Python's terms. NULL with an exception set on failure. */
PyObject *native_message(const char *text);

/* Both return NULL with an exception set on failure. The first takes the schema over. */
PyObject *native_schema_capsule(struct ArrowSchema *schema);
PyObject *native_stream_capsule(native_query *self, bool peeks);

/* These two return NULL with an exception set on failure. The first borrows from a tuple of bytes,
 * and is freed with PyMem_Free. The second gives the members as a tuple. */
spillway_text *native_texts(PyObject *tuple);
PyObject *native_round(const spillway_round *round);

/* Both need the lock. */
void native_close(native_query *self);
const char *native_result_schema(native_query *self, struct ArrowSchema *out);

#endif
