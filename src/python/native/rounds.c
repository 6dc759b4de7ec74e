/* A round's reports from Python's bytes, and its instructions into them. */
#include "python/native/native.h"

spillway_text *native_texts(PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    spillway_text *texts = PyMem_Calloc((size_t)count, sizeof *texts);
    if (!texts)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; texts && i < count; i++) {
        char *data;
        Py_ssize_t size;
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), &data, &size)) {
            PyMem_Free(texts);
            return NULL;
        }
        texts[i] = (spillway_text){data, (size_t)size};
    }
    return texts;
}

PyObject *native_round(const spillway_round *round)
{
    PyObject *instructions = PyList_New((Py_ssize_t)round->tasks);
    for (size_t t = 0; instructions && t < round->tasks; t++) {
        spillway_text own = round->instructions[t];
        PyObject *bytes = PyBytes_FromStringAndSize(own.data, (Py_ssize_t)own.length);
        if (!bytes || PyList_SetItem(instructions, (Py_ssize_t)t, bytes))
            Py_CLEAR(instructions);
    }
    return Py_BuildValue(
        "iNNNN", (int)round->input, instructions, PyBool_FromLong(round->gives_pieces),
        PyBool_FromLong(round->gives_reports), PyBool_FromLong(round->gives_result));
}
