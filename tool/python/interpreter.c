#include "tool/python/interpreter.h"

#include "tool/base/watch.h"
#include "tool/python/embed.h"
#include "tool/python/installation.h"

#include <dlfcn.h>
#include <sys/types.h>
#include <wchar.h>

#define PY_FILE_INPUT 257

// Each imports only those before it.
// clang-format off
#define MODULES(X) X(__init__) X(errors) X(outline) X(parameters) X(entries) X(loading) X(arrays) \
    X(clues) X(kernelbench) X(guesses) X(calling) X(function) X(session)
// clang-format on

MODULES(EMBED)

typedef struct PyObject PyObject;

static struct {
    int *Py_UTF8Mode;
    wchar_t *(*Py_DecodeLocale)(const char *text, size_t *length);
    void (*Py_SetProgramName)(const wchar_t *path);
    void (*Py_InitializeEx)(int catches_signals);
    PyObject *(*Py_CompileString)(const char *source, const char *path, int start);
    PyObject *(*PyImport_ExecCodeModule)(const char *name, PyObject *code);
    PyObject *(*PyObject_GetAttrString)(PyObject *object, const char *name);
    PyObject *(*PyObject_CallFunctionObjArgs)(PyObject *function, ...);
    PyObject *(*PyBytes_FromStringAndSize)(const char *bytes, ssize_t size);
    int (*PyBytes_AsStringAndSize)(PyObject *object, char **bytes, ssize_t *size);
    void (*Py_DecRef)(PyObject *object);
    void (*PyErr_Print)(void);
} api;

static PyObject *session;

static bool load_api(const char *path, Reason *why) {
    // Extension modules look for Python's functions among the global ones.
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
#define LOAD(name) (*(void **)&api.name = dlsym(library, #name))
    return (library && LOAD(Py_UTF8Mode) && LOAD(Py_DecodeLocale) && LOAD(Py_SetProgramName) &&
            LOAD(Py_InitializeEx) && LOAD(Py_CompileString) && LOAD(PyImport_ExecCodeModule) &&
            LOAD(PyObject_GetAttrString) && LOAD(PyObject_CallFunctionObjArgs) &&
            LOAD(PyBytes_FromStringAndSize) && LOAD(PyBytes_AsStringAndSize) && LOAD(Py_DecRef) &&
            LOAD(PyErr_Print)) ||
           refuse(why, "Python does not load: %s", dlerror());
}

// The adapter catches all that the user's code raises, so what is left is our own failure.
static PyObject *required(PyObject *object) {
    if (object)
        return object;
    api.PyErr_Print();
    machine_failed("the Python adapter failed");
}

static PyObject *import(const char *name, const char *source) {
    char module[64], path[64];
    TEXT_SET(module, strcmp(name, "__init__") ? "gemmbench_adapter.%s" : "gemmbench_adapter", name);
    TEXT_SET(path, "gemmbench_adapter/%s.py", name);
    return required(api.PyImport_ExecCodeModule(
        module, required(api.Py_CompileString(source, path, PY_FILE_INPUT))));
}

bool interpreter_start(Reason *why) {
    Message place;
    if (session)
        return true;
    if (!python_locate(&place, why) || !load_api(message_text(&place, "library"), why))
        return false;
    *api.Py_UTF8Mode = 1;
    // From this path, Python finds its virtual environment.
    api.Py_SetProgramName(api.Py_DecodeLocale(message_text(&place, "program"), NULL));
    api.Py_InitializeEx(0);
#define IMPORT(name) session = import(#name, adapter_##name);
    MODULES(IMPORT)
    return true;
}

bool interpreter_ask(const char *function, const Message *message, Message *reply, Reason *why) {
    PyObject *callee = required(api.PyObject_GetAttrString(session, function));
    PyObject *given =
        required(api.PyBytes_FromStringAndSize(message->bytes, (ssize_t)message->size));
    PyObject *answer = required(api.PyObject_CallFunctionObjArgs(callee, given, NULL));
    char *bytes = NULL;
    ssize_t size = 0;
    api.PyBytes_AsStringAndSize(answer, &bytes, &size);
    reply->size = MIN((size_t)size, sizeof reply->bytes - 1);
    memcpy(reply->bytes, bytes, reply->size);
    reply->bytes[reply->size] = '\0';
    api.Py_DecRef(answer);
    api.Py_DecRef(given);
    api.Py_DecRef(callee);
    const char *error = message_text(reply, "error");
    return !*error || refuse(why, "%s", error);
}
