// Makes a subject of a function in a Python file.
//
// What the user has not stated, the adapter guesses: the type, and the form in which the function
// takes its matrices. If the function turns a guess down, the case starts again with the next. The
// checkpoint holds the current one.
#pragma once

#include "tool/measure/workbench.h"
#include "tool/user/subject.h"

// False if this worker has imported another file, whose settings and modules would carry over.
bool python_can_import(const Case *request);

// Imports the file, and changes the case to suit the guess. It comes before the workbench.
bool python_settle(Case *request, const Device *device, Result *result, Reason *why);
void python_open(const Workbench *bench, Subject *subject);

typedef enum {
    PYTHON_AT_FAULT,    // the failure is to be diagnosed
    PYTHON_GUESS_AGAIN, // the subject is closed, and the checkpoint blank but for the next guess
    PYTHON_SKIPPED,     // the subject is closed, and the result final
} PythonReview;

// Follows any failure, and prints the traceback if there is one.
PythonReview python_review(const Case *request, Subject *subject, Result *result);
// Adds what the guess assumed to the limits of a result that is `ok`.
void python_conclude(Result *result);

// For a replay: takes up the guess that a subject's attachment holds.
bool python_resume(const Device *device, Blob attachment, Reason *why);
