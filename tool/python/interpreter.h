// The python3 on PATH, loaded into this process with the adapter. It needs no header of Python's,
// since it calls only a few functions of the stable ABI.
#pragma once

#include "tool/python/message.h"

// It stays for the life of the process.
bool interpreter_start(Reason *why);

// Calls a function of gemmbench_adapter/session.py. False if the reply has an `error`.
bool interpreter_ask(const char *function, const Message *message, Message *reply, Reason *why);
