// A host function of a user's file: how it is named, and how each of its parameters is given.
#pragma once

#include "tool/user/dwarf.h"
#include "tool/user/language.h"
#include "tool/user/signature.h"
#include "tool/user/traits.h"

#include <stdio.h>

// The slot, filled with zeros, of all that --args does not list: a stream, a place for a time.
#define SPARE_SLOT FIELD_LIMIT

typedef enum {
    PASS_VALUE,   // the slot holds it, or what it refers to
    PASS_ADDRESS, // the slot holds what it points to
    PASS_ARRAY,   // the slot points to the array that it refers to
    PASS_CUBLAS,  // a handle
    PASS_NOTHING, // its default stands
} Passing;

typedef struct {
    Passing passing;
    int slot;      // the signature's parameter that has its bytes
    char type[96]; // for C, which cannot work it out
} Formal;

typedef enum { RETURNS_NOTHING, RETURNS_ERROR, RETURNS_MATRIX, RETURNS_MATRIX_ADDRESS } Returns;

typedef struct {
    const Definition *definition;
    Traits traits;
    char name[256]; // within its namespace, with its class and template arguments

    // The rest is set by function_read(). A matrix that it returns is the signature's last field.
    Signature signature;
    int first_formal; // 2 for a member function: its object is formal 1
    int formal_count;
    Formal formals[FIELD_LIMIT];
    Returns returns;
    Field result; // within what it returns
} Function;

// False if it is not one that could be called.
bool function_name(const Outline *outline, const Definition *definition, const Case *request,
                   Function *function);
// Declares a variable, and for C++ a type, that have its type and this number.
void function_declare(const Outline *outline, const Function *function, Language language,
                      int number, FILE *source);
// From the debug information of that variable. False if it takes what we cannot give.
bool function_read(const Dwarf *dwarf, int number, Function *function);
// Whether its matrices must lie in the host's memory.
bool function_takes_host_memory(const Function *function);
