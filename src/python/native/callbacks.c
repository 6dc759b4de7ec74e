/* From the engine back into Python: progress, warnings and signals. */
#include "python/native/native.h"

#include <time.h>

enum { SIGNAL_CHECK_MILLISECONDS = 50 };

PyObject *native_message(const char *text)
{
    PyObject *module = PyImport_ImportModule("spillway._messages");
    PyObject *message =
        module
            ? PyObject_CallMethod(module, "for_python", "N",
                                  PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace"))
            : NULL;
    Py_XDECREF(module);
    return message;
}

static bool may_call(const native_query *self)
{
    return !self->raised[0] && Py_IsInitialized();
}

static void keep_exception(native_query *self)
{
    PyErr_Fetch(&self->raised[0], &self->raised[1], &self->raised[2]);
}

static void drop_result(native_query *self, PyObject *result)
{
    if (result)
        Py_DECREF(result);
    else
        keep_exception(self);
}

static void on_progress(void *user, const spillway_progress *progress)
{
    native_query *self = user;
    if (!may_call(self))
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    drop_result(self,
                PyObject_CallFunction(
                    self->on_progress, "sKddKnnnndd", progress->phase,
                    (unsigned long long)progress->rows, progress->fraction, progress->seconds,
                    (unsigned long long)progress->spilled_bytes, (Py_ssize_t)progress->statement,
                    (Py_ssize_t)progress->statements, (Py_ssize_t)progress->step,
                    (Py_ssize_t)progress->steps, progress->job_fraction, progress->seconds_left));
    PyGILState_Release(state);
}

static void on_warning(void *user, const char *message)
{
    native_query *self = user;
    if (!may_call(self))
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    drop_result(self, PyObject_CallFunction(self->on_warning, "N", native_message(message)));
    PyGILState_Release(state);
}

/* Handlers run only on the main thread, whose id is the process's. */
static bool should_cancel(void *user)
{
    native_query *self = user;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    int64_t period = (now.tv_sec * 1000 + now.tv_nsec / 1000000) / SIGNAL_CHECK_MILLISECONDS;
    if (period != self->signals_checked && gettid() == self->process && may_call(self)) {
        PyGILState_STATE state = PyGILState_Ensure();
        if (PyErr_CheckSignals() != 0)
            keep_exception(self);
        PyGILState_Release(state);
    }
    self->signals_checked = period;
    return self->raised[0];
}

/* A source is a tuple of its query's address and its function. */
void *native_keep_source(native_query *self, PyObject *open)
{
    PyObject *source = Py_BuildValue("NO", PyLong_FromVoidPtr(self), open);
    bool is_kept = source && PyList_Append(self->sources, source) == 0;
    Py_XDECREF(source);
    return is_kept ? source : NULL;
}

int native_open_source(void *source, struct ArrowArrayStream *out)
{
    PyGILState_STATE state = PyGILState_Ensure();
    native_query *self = PyLong_AsVoidPtr(PyTuple_GetItem(source, 0));
    PyObject *capsule = PyObject_CallNoArgs(PyTuple_GetItem(source, 1));
    struct ArrowArrayStream *stream =
        capsule ? PyCapsule_GetPointer(capsule, "arrow_array_stream") : NULL;
    if (stream) {
        *out = *stream;
        stream->release = NULL;
    } else {

        keep_exception(self);
    }
    Py_XDECREF(capsule);
    PyGILState_Release(state);
    return stream ? 0 : EIO;
}

void native_connect_callbacks(native_query *self)
{
    if (self->on_progress != Py_None)
        spillway_query_on_progress(self->query, on_progress, self);
    spillway_query_on_warning(self->query, on_warning, self);
    spillway_query_cancel_when(self->query, should_cancel, self);
}
