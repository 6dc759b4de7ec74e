/* The class Query, whose methods _native.pyi describes. */
#include "python/native/native.h"

const char *native_enter(native_query *self, PyThreadState **thread)
{
    if (getpid() != self->process)
        return "a query cannot be used after a fork; run it in the process that reads it";
    *thread = PyEval_SaveThread();
    if (pthread_mutex_lock(&self->lock) == 0)
        return NULL;
    PyEval_RestoreThread(*thread);
    return "a query cannot be used by its own callback or input, except to cancel it";
}

void native_leave(native_query *self, PyThreadState *thread)
{
    pthread_mutex_unlock(&self->lock);
    PyEval_RestoreThread(thread);
}

static PyObject *text_of(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *raise_error(int kind, const char *message)
{
    PyObject *text = native_message(message);
    if (text)
        PyErr_SetObject(native_errors[kind], text);
    Py_XDECREF(text);
    return NULL;
}

static bool enter(native_query *self, PyThreadState **thread)
{
    const char *problem = native_enter(self, thread);
    return !problem || raise_error(SPILLWAY_INVALID, problem);
}

static PyObject *raise_query_error(const spillway_query *query, spillway_status status)
{
    return raise_error(spillway_query_error_is_internal(query) ? NATIVE_INTERNAL_ERROR
                                                               : (int)status,
                       spillway_query_error(query));
}

/* An exception from a callback takes precedence over the engine's error. */
static bool went_well(native_query *self, spillway_status status)
{
    if (!self->raised[0])
        return status == SPILLWAY_OK || raise_query_error(self->query, status);
    PyErr_Restore(self->raised[0], self->raised[1], self->raised[2]);
    memset(self->raised, 0, sizeof self->raised);
    return false;
}

static bool leave(native_query *self, PyThreadState *thread, spillway_status status)
{
    native_leave(self, thread);
    return went_well(self, status);
}

static PyObject *none_if(bool is_done)
{
    return is_done ? Py_NewRef(Py_None) : NULL;
}

static PyObject *set(native_query *self, PyObject *arguments)
{
    const char *name, *value;
    PyThreadState *thread;
    if (!PyArg_ParseTuple(arguments, "sy", &name, &value) || !enter(self, &thread))
        return NULL;
    return none_if(leave(self, thread, spillway_query_set(self->query, name, value)));
}

static PyObject *add_stream(native_query *self, PyObject *arguments)
{
    const char *name;
    PyObject *capsule;
    struct ArrowArrayStream *stream;
    PyThreadState *thread;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &capsule) ||
        !(stream = PyCapsule_GetPointer(capsule, "arrow_array_stream")) || !enter(self, &thread))
        return NULL;
    return none_if(leave(self, thread, spillway_query_add_stream(self->query, name, stream)));
}

static PyObject *add_source(native_query *self, PyObject *arguments)
{
    const char *name;
    PyObject *open;
    void *source;
    PyThreadState *thread;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &open) ||
        !(source = native_keep_source(self, open)) || !enter(self, &thread))
        return NULL;
    return none_if(leave(self, thread,
                         spillway_query_add_source(self->query, name, native_open_source, source)));
}

static bool enter_with_sql(native_query *self, PyObject *arguments, const char **sql,
                           PyThreadState **thread)
{
    return PyArg_ParseTuple(arguments, "s", sql) && enter(self, thread);
}

static PyObject *run(native_query *self, PyObject *arguments)
{
    const char *sql;
    PyThreadState *thread;
    return none_if(enter_with_sql(self, arguments, &sql, &thread) &&
                   leave(self, thread, spillway_query_run(self->query, sql)));
}

static PyObject *start(native_query *self, PyObject *arguments)
{
    const char *sql;
    PyThreadState *thread;
    if (!enter_with_sql(self, arguments, &sql, &thread))
        return NULL;
    native_close(self);
    return none_if(leave(self, thread, spillway_query_stream(self->query, sql, &self->result)));
}

static PyObject *ask(native_query *self, PyObject *arguments,
                     spillway_status (*question)(spillway_query *, const char *, const char **))
{
    const char *sql, *answer;
    PyThreadState *thread;
    return enter_with_sql(self, arguments, &sql, &thread) &&
                   leave(self, thread, question(self->query, sql, &answer))
               ? text_of(answer)
               : NULL;
}

static PyObject *explain(native_query *self, PyObject *arguments)
{
    return ask(self, arguments, spillway_query_explain);
}

static PyObject *split(native_query *self, PyObject *arguments)
{
    return ask(self, arguments, spillway_query_split);
}

static PyObject *set_task(native_query *self, PyObject *arguments)
{
    const char *data;
    Py_ssize_t size;
    PyObject *capsule;
    struct ArrowArrayStream *pieces = NULL;
    PyThreadState *thread;
    if (!PyArg_ParseTuple(arguments, "y#O", &data, &size, &capsule) ||
        (capsule != Py_None && !(pieces = PyCapsule_GetPointer(capsule, "arrow_array_stream"))) ||
        !enter(self, &thread))
        return NULL;
    spillway_text instructions = {data, (size_t)size};
    return none_if(leave(self, thread, spillway_query_set_task(self->query, instructions, pieces)));
}

static PyObject *first_round(native_query *self, PyObject *arguments)
{
    const char *sql;
    Py_ssize_t least, most, parts;
    PyThreadState *thread;
    if (!PyArg_ParseTuple(arguments, "snnn", &sql, &least, &most, &parts) || !enter(self, &thread))
        return NULL;
    spillway_round_limits limits = {(size_t)least, (size_t)most, (size_t)parts};
    spillway_round round;
    return leave(self, thread, spillway_query_first_round(self->query, sql, &limits, &round))
               ? native_round(&round)
               : NULL;
}

static PyObject *next_round(native_query *self, PyObject *arguments)
{
    const char *sql;
    PyObject *tuple;
    PyThreadState *thread;
    spillway_text *reports;
    if (!PyArg_ParseTuple(arguments, "sO!", &sql, &PyTuple_Type, &tuple) ||
        !(reports = native_texts(tuple)))
        return NULL;
    size_t count = (size_t)PyTuple_Size(tuple);
    spillway_round round;
    bool is_planned =
        enter(self, &thread) &&
        leave(self, thread, spillway_query_next_round(self->query, sql, reports, count, &round));
    PyMem_Free(reports);
    return is_planned ? native_round(&round) : NULL;
}

static PyObject *describe(native_query *self, PyObject *arguments)
{
    const char *sql;
    PyThreadState *thread;
    struct ArrowSchema schema = {0};
    if (enter_with_sql(self, arguments, &sql, &thread) &&
        leave(self, thread, spillway_query_describe(self->query, sql, &schema)))
        return native_schema_capsule(&schema);
    if (schema.release)
        schema.release(&schema);
    return NULL;
}

static PyObject *schema(native_query *self, PyObject *Py_UNUSED(nothing))
{
    PyThreadState *thread;
    struct ArrowSchema copy;
    if (!enter(self, &thread))
        return NULL;
    const char *problem = native_result_schema(self, &copy);
    native_leave(self, thread);
    return problem ? raise_error(SPILLWAY_INVALID, problem) : native_schema_capsule(&copy);
}

static PyObject *stream(native_query *self, PyObject *arguments)
{
    int peeks = false;
    return PyArg_ParseTuple(arguments, "|p", &peeks) ? native_stream_capsule(self, peeks) : NULL;
}

static PyObject *unread(native_query *self, PyObject *capsule)
{
    struct ArrowArray *batch = PyCapsule_GetPointer(capsule, "arrow_array");
    PyThreadState *thread;
    if (!batch || !enter(self, &thread))
        return NULL;
    bool is_in_time = !self->has_reader && !self->unread.release;
    if (is_in_time) {
        self->unread = *batch;
        batch->release = NULL;
    }
    native_leave(self, thread);
    return is_in_time
               ? none_if(true)
               : raise_error(SPILLWAY_INVALID, "the result was read while another thread showed "
                                               "it, so rows are missing; run the query again");
}

static PyObject *is_unread(native_query *self, PyObject *Py_UNUSED(nothing))
{
    return PyBool_FromLong(!self->has_reader && self->result.release);
}

static PyObject *check(native_query *self, PyObject *Py_UNUSED(nothing))
{
    PyThreadState *thread;
    return none_if(enter(self, &thread) && leave(self, thread, self->outcome));
}

static PyObject *stats(native_query *self, PyObject *Py_UNUSED(nothing))
{
    PyThreadState *thread;
    if (!enter(self, &thread))
        return NULL;
    const char *figures = spillway_query_stats(self->query);
    bool is_final = *figures; /* A Query runs once, so they no longer change. */
    native_leave(self, thread);
    return text_of(is_final ? figures : "");
}

static PyObject *cancel(native_query *self, PyObject *Py_UNUSED(nothing))
{
    spillway_query_cancel(self->query);
    return none_if(true);
}

static PyObject *close_result(native_query *self, PyObject *Py_UNUSED(nothing))
{
    PyThreadState *thread;
    spillway_query_cancel(self->query); /* A reader on another thread then gives the lock up. */
    if (!enter(self, &thread))
        return NULL;
    native_close(self);
    native_leave(self, thread);
    return none_if(true);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *on_progress, *on_warning;
    if (!PyArg_ParseTuple(arguments, "OO", &on_progress, &on_warning))
        return NULL;
    PyObject *sources = PyList_New(0);
    spillway_query *query = sources ? spillway_query_create() : NULL;
    native_query *self = (native_query *)(query ? PyType_GenericAlloc(type, 0) : PyErr_NoMemory());
    if (!self) {
        Py_XDECREF(sources);
        spillway_query_destroy(query);
        return NULL;
    }
    self->query = query;
    self->sources = sources;
    self->lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    self->process = getpid();
    self->on_progress = Py_NewRef(on_progress);
    self->on_warning = Py_NewRef(on_warning);
    native_connect_callbacks(self);
    return &self->base;
}

/* A forked child leaves its copy of the query alone. */
static void destroy(native_query *self)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyThreadState *thread;
    if (!native_enter(self, &thread)) {
        native_close(self);
        spillway_query_destroy(self->query);
        native_leave(self, thread);
    }
    for (size_t i = 0; i < 3; i++)
        Py_XDECREF(self->raised[i]);
    Py_DECREF(self->sources);
    Py_DECREF(self->on_progress);
    Py_DECREF(self->on_warning);
    PyErr_Restore(type, value, traceback);
    PyTypeObject *own_type = Py_TYPE(&self->base);
    PyObject_Free(self);
    Py_DECREF((PyObject *)own_type);
}

static PyMethodDef methods[] = {{"set", (PyCFunction)set, METH_VARARGS, NULL},
                                {"add_stream", (PyCFunction)add_stream, METH_VARARGS, NULL},
                                {"run", (PyCFunction)run, METH_VARARGS, NULL},
                                {"start", (PyCFunction)start, METH_VARARGS, NULL},
                                {"explain", (PyCFunction)explain, METH_VARARGS, NULL},
                                {"split", (PyCFunction)split, METH_VARARGS, NULL},
                                {"set_task", (PyCFunction)set_task, METH_VARARGS, NULL},
                                {"first_round", (PyCFunction)first_round, METH_VARARGS, NULL},
                                {"next_round", (PyCFunction)next_round, METH_VARARGS, NULL},
                                {"describe", (PyCFunction)describe, METH_VARARGS, NULL},
                                {"schema", (PyCFunction)schema, METH_NOARGS, NULL},
                                {"stream", (PyCFunction)stream, METH_VARARGS, NULL},
                                {"unread", (PyCFunction)unread, METH_O, NULL},
                                {"is_unread", (PyCFunction)is_unread, METH_NOARGS, NULL},
                                {"add_source", (PyCFunction)add_source, METH_VARARGS, NULL},
                                {"check", (PyCFunction)check, METH_NOARGS, NULL},
                                {"stats", (PyCFunction)stats, METH_NOARGS, NULL},
                                {"cancel", (PyCFunction)cancel, METH_NOARGS, NULL},
                                {"close", (PyCFunction)close_result, METH_NOARGS, NULL},
                                {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};

PyType_Spec native_query_spec = {"spillway._native.Query", sizeof(native_query), 0,
                                 Py_TPFLAGS_DEFAULT, slots};
