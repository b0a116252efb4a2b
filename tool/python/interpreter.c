#include "tool/python/interpreter.h"

#include "tool/base/watch.h"
#include "tool/user/scratch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>
#include <wchar.h>

#define OLDEST_MINOR 9
#define PY_FILE_INPUT 257

// Each imports only those before it.
// clang-format off
#define MODULES(X) X(__init__) X(errors) X(outline) X(parameters) X(entries) X(loading) X(arrays) \
    X(clues) X(kernelbench) X(guesses) X(calling) X(session)
// clang-format on

#define EMBED(name)                                                                                \
    __asm__(".pushsection .rodata; adapter_" #name                                                 \
            ": .incbin \"tool/python/gemmbench_adapter/" #name ".py\"; .byte 0; .popsection");     \
    extern const char adapter_##name[] __attribute__((visibility("hidden")));
MODULES(EMBED)
EMBED(locate)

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

// Through a shim, such as pyenv's, only python3 itself knows where it is.
static bool locate(Message *place, Reason *why) {
    const char *const command[] = {"python3", "-c", adapter_locate, NULL};
    int ends[2];
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC))
        machine_failed("cannot start python3: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error =
        posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    place->size = fread(place->bytes, 1, sizeof place->bytes - 1, output);
    fclose(output);
    if (error)
        return refuse(why, "a Python file needs python3 on PATH: %s", strerror(error));
    if (!program_wait(child, 0))
        return refuse(why, "the python3 on PATH does not run");
    const char *program = message_text(place, "program");
    if (message_number(place, "minor") < OLDEST_MINOR)
        return refuse(why, "%s is older than Python 3.%d", program, OLDEST_MINOR);
    return *message_text(place, "library") ||
           refuse(why,
                  "%s has no shared library: install the package libpython3.%s, or use a Python "
                  "that was configured with --enable-shared",
                  program, message_text(place, "minor"));
}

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
    Message place = {0};
    if (session)
        return true;
    if (!locate(&place, why) || !load_api(message_text(&place, "library"), why))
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
