/* The result in Arrow's capsules. Readers may ask for several streams and use only one, as DuckDB
 * does, so each capsule holds a proxy. The first proxy that is asked for rows gets them all. */
#include "python/native/native.h"

#include <errno.h>

typedef struct {
    native_query *owner;
    bool is_reader, peeks;
    const char *error;
    PyObject *message; /* Holds the error, if that is the engine's. */
} proxy;

static const char closed[] = "the result was closed, or its reader stopped; run the query again";

void native_close(native_query *self)
{
    if (self->unread.release)
        self->unread.release(&self->unread);
    if (self->result.release)
        self->result.release(&self->result);
}

const char *native_result_schema(native_query *self, struct ArrowSchema *out)
{
    struct ArrowArrayStream *result = &self->result;
    return !result->release                  ? closed
           : result->get_schema(result, out) ? "the system has no memory left"
                                             : NULL;
}

static int interrupt(void *unused)
{
    (void)unused;
    PyErr_SetNone(PyExc_KeyboardInterrupt);
    return -1;
}

/* A reader may come with the GIL or without it, and on any thread. */
static int serve(struct ArrowArrayStream *stream, int (*action)(proxy *self, void *out), void *out)
{
    proxy *self = stream->private_data;
    if (!Py_IsInitialized()) {
        self->error = "Python has ended";
        return ECANCELED;
    }
    PyGILState_STATE state = PyGILState_Ensure();
    PyThreadState *thread;
    int code = EINVAL;
    if (!(self->error = native_enter(self->owner, &thread))) {
        code = action(self, out);
        native_leave(self->owner, thread);
    }
    if (code == EIO && !self->message && !(self->message = native_message(self->error)))
        PyErr_Clear();
    if (code == EIO && self->message)
        self->error = PyUnicode_AsUTF8AndSize(self->message, NULL);
    /* No exception can pass through the reader, so Ctrl-C is raised again, for Python to handle
     * later. */
    PyObject **raised = self->owner->raised;
    if (code == ECANCELED && raised[0] &&
        PyErr_GivenExceptionMatches(raised[0], PyExc_KeyboardInterrupt)) {
        for (size_t i = 0; i < 3; i++)
            Py_CLEAR(raised[i]);
        self->error = "interrupted by Ctrl-C";
        Py_AddPendingCall(interrupt, NULL);
    }
    PyGILState_Release(state);
    return code;
}

static int give_schema(proxy *self, void *out)
{
    return (self->error = native_result_schema(self->owner, out)) ? EINVAL : 0;
}

static int give_batch(proxy *self, void *out)
{
    native_query *owner = self->owner;
    self->error = owner->has_reader && !self->is_reader
                      ? "a result can be read only once; run the query again"
                  : !owner->result.release ? closed
                                           : NULL;
    if (self->error)
        return EINVAL;
    if (!self->peeks)
        self->is_reader = owner->has_reader = true;
    if (owner->unread.release) {
        *(struct ArrowArray *)out = owner->unread;
        owner->unread.release = NULL;
        return 0;
    }
    int code = owner->result.get_next(&owner->result, out);
    owner->has_ended = code || !((struct ArrowArray *)out)->release;
    if (code) {
        owner->outcome = code == ECANCELED ? SPILLWAY_CANCELLED : SPILLWAY_FAILED;
        self->error = spillway_query_error(owner->query);
    }
    return code;
}

static int let_go(proxy *self, void *unused)
{
    (void)unused;
    if (self->is_reader && !self->owner->has_ended)
        native_close(self->owner);
    return 0;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    return serve(stream, give_schema, out);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    return serve(stream, give_batch, out);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return ((const proxy *)stream->private_data)->error;
}

/* It may come while an exception unwinds, which the input's own cleanup must not see. */
static void release(struct ArrowArrayStream *stream)
{
    proxy *self = stream->private_data;
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        PyObject *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        if (self->is_reader)
            serve(stream, let_go, NULL);
        Py_XDECREF(self->message);
        Py_DECREF(&self->owner->base);
        PyErr_Restore(type, value, traceback);
        PyGILState_Release(state);
    }
    free(self);
    stream->release = NULL;
}

static void free_stream(struct ArrowArrayStream *stream)
{
    if (stream->release)
        stream->release(stream);
    free(stream);
}

static void destroy_stream_capsule(PyObject *capsule)
{
    free_stream(PyCapsule_GetPointer(capsule, "arrow_array_stream"));
}

PyObject *native_stream_capsule(native_query *self, bool peeks)
{
    struct ArrowArrayStream *stream = malloc(sizeof *stream);
    proxy *own = stream ? calloc(1, sizeof *own) : NULL;
    if (!own) {
        free(stream);
        return PyErr_NoMemory();
    }
    Py_INCREF(&self->base);
    own->owner = self;
    own->peeks = peeks;
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, own};
    PyObject *capsule = PyCapsule_New(stream, "arrow_array_stream", destroy_stream_capsule);
    if (!capsule)
        free_stream(stream);
    return capsule;
}

static void destroy_schema_capsule(PyObject *capsule)
{
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, "arrow_schema");
    if (schema->release)
        schema->release(schema);
    free(schema);
}

PyObject *native_schema_capsule(struct ArrowSchema *schema)
{
    struct ArrowSchema *moved = malloc(sizeof *moved);
    PyObject *capsule =
        moved ? PyCapsule_New(moved, "arrow_schema", destroy_schema_capsule) : PyErr_NoMemory();
    if (moved && capsule) {
        *moved = *schema;
        return capsule;
    }
    schema->release(schema);
    free(moved);
    return NULL;
}
