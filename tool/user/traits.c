#include "tool/user/traits.h"

#include "lib/base/text.h"
#include "tool/user/launches.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

// These give the GPU memory that the host can reach, so they stand for a copy as well.
#define SHARING_WORDS "cudaMallocManaged cudaHostRegister cudaHostGetDevicePointer device_vector"
#define CROSSING_WORDS                                                                             \
    "cudaMemcpyHostToDevice cudaMemcpyDeviceToHost cudaMemcpyDefault cudaMemcpyToSymbol "          \
    "cublasSetMatrix cublasSetVector " SHARING_WORDS

static bool is_triple(const Token *token, const char *sign) {
    return token_is(token, sign) && token_is(token + 1, sign) && token_is(token + 2, sign);
}

// Whether the parameter itself, and not just a member of it, goes to a kernel.
static bool is_launched(Passage body, const Token *name) {
    for (const Token *token = body.begin; token < body.end; token++)
        if (is_triple(token, ">") && token_is(token + 3, "("))
            for (const Token *end = token_closing(token + 3); token < end; token++)
                if (token_equal(token, name) && !token_is(token + 1, ". - ["))
                    return true;
    return false;
}

// One that does has device pointers, whatever tables or flags it may copy as well.
static bool launches_its_own_pointers(const Definition *function) {
    int count = 0;
    Passage list = function->parameters;
    for (Declared parameter; next_parameter(&list, &parameter);)
        count += parameter.name &&
                 token_find(parameter.declaration.begin, parameter.declaration.end, "*") &&
                 is_launched(function->body, parameter.name);
    return count >= OPERAND_COUNT;
}

// As in `for (auto row : a)` and `auto &row = a[i]`.
static bool names_a_row(const Token *token) {
    return token_is(token, "auto") && token[1].length &&
           (token_is(token + 1, "& const") || token_is(token + 2, ":"));
}

Traits traits_of(const Outline *outline, const Definition *function) {
    Traits traits = {0};
    bool *reached = outline_reach(outline, function), allocates = false, crosses = false;
    for (int i = 0; i < outline->count; i++) {
        const Definition *called = &outline->definitions[i];
        for (const Token *token = called->parameters.begin; reached[i] && token < called->body.end;
             token++) {
            traits.launches |=
                is_triple(token, "<") || token_is(token, "cudaLaunch... cuLaunch... cutlass");
            traits.uses_gpu |= token_is(token, "cuda... cublas... thrust");
            traits.measures_rows |=
                names_a_row(token) || (token_is(token, "size") && token_is(token + 1, "(") &&
                                       (!token_is(token - 1, ".") || !token_is_word(token - 2)));
            allocates |= token_is(token, "cudaMalloc... cudaMemcpyToSymbol " SHARING_WORDS);
            crosses |= token_is(token, CROSSING_WORDS);
        }
    }
    free(reached);
    traits.uses_gpu |= traits.launches;
    traits.copies = allocates && crosses && !launches_its_own_pointers(function);
    return traits;
}

// As in `sizeof *c`, `!c` and `c == NULL`.
static bool leaves_memory_alone(const Token *name) {
    const Token *before = name - 1;
    while (token_is(before, "* ("))
        before--;
    return token_is(before, "sizeof assert") || token_is(name - 1, "!") ||
           (token_is(name + 1, "= !") && token_is(name + 2, "=") && !token_is(name - 1, "*"));
}

// Whether all that these tokens do with the name is to declare it and to give it fresh memory.
static bool is_left_unset(Passage before, const Token *name) {
    const Token *last = NULL;
    int uses = 0;
    for (const Token *token = before.begin; token < before.end; token++)
        if (token_equal(token, name) && !leaves_memory_alone(token))
            last = token, uses++;
    const Token *end = last ? last + 1 : before.end;
    while (end < before.end && !token_is(end, "; ,"))
        end = token_is(end, "( [ {") ? token_closing(end) + 1 : end + 1;
    if (end >= before.end || uses > 2)
        return false;
    if (token_is(last + 1, "="))
        return token_find(last, end, "malloc aligned_alloc _mm_malloc") ||
               (token_is(last + 2, "new") && token_is(end - 1, "]"));
    const Token *start = last;
    while (start > before.begin && !token_is(start - 1, "; {"))
        start--;
    return uses == 1 && token_is(last + 1, "[") && token_is(end - 1, "]") &&
           token_is(start, "float double int long short unsigned");
}

Callers callers_of(const Outline *outline, const Definition *function) {
    Callers callers = CALLERS_NONE;
    for (const Definition *caller = outline->definitions;
         caller < outline->definitions + outline->count; caller++)
        for (const Token *call = caller->body.begin; call < caller->body.end && caller != function;
             call++) {
            if (!token_equal(call, function->word))
                continue;
            int unset = 0;
            for (const Token *given = call + 2, *end = token_closing(call + 1); given < end;
                 given++)
                unset += token_is_word(given) && token_is(given - 1, "( ,") &&
                         token_is(given + 1, ", )") &&
                         is_left_unset((Passage){caller->body.begin, call}, given);
            // A benchmark that sets no input either does not care what the result is.
            callers = MAX(callers, unset == 1 ? CALLERS_LEAVE_UNSET : CALLERS_MAY_CLEAR);
        }
    return callers;
}

bool reaches_token(const Outline *outline, const Definition *function, const char *choices) {
    bool *reached = outline_reach(outline, function), does = false;
    for (int i = 0; i < outline->count; i++)
        does |= reached[i] && token_find(outline->definitions[i].body.begin,
                                         outline->definitions[i].body.end, choices);
    free(reached);
    return does;
}

// Of "512", "(512)" or "1 << 9"; otherwise 0.
static long number_at(const Token *token) {
    token += token_is(token, "(");
    const long value = isdigit((unsigned char)*token->text) ? strtol(token->text, NULL, 0) : 0;
    const bool is_shifted = value == 1 && token_is(token + 1, "<") && token_is(token + 2, "<");
    return is_shifted ? 1L << MIN(labs(strtol(token[3].text, NULL, 0)), 32) : value;
}

void note_constants(const Outline *outline, const Definition *function, Signature *signature) {
    bool *reached = outline_reach(outline, function);
    const Token *token = outline->tokens.list;
    for (int i = 0; i < outline->count; i++) {
        const Definition *definition = &outline->definitions[i];
        for (; token < definition->name.begin; token++)
            if (token_is_word(token) && token_is(token + 1, "=") && number_at(token + 2) &&
                outline_uses(outline, reached, token, NULL))
                signature_note_constant(signature, number_at(token + 2));
        for (token = definition->body.begin; token < definition->body.end; token++)
            if (reached[i])
                signature_note_constant(signature, number_at(token));
    }
    free(reached);
}

bool name_has_word(const char *name, const char *starts) {
    for (const char *at = name; *at; at++) {
        const bool begins = at == name || !isalpha((unsigned char)at[-1]) ||
                            (isupper((unsigned char)*at) &&
                             (islower((unsigned char)at[-1]) || islower((unsigned char)at[1])));
        for (const char *start = starts; begins && *start; start += strspn(start, " ")) {
            const size_t length = strcspn(start, " ");
            if (!strncasecmp(at, start, length))
                return true;
            start += length;
        }
    }
    return false;
}

Purpose purpose_of(const Definition *function, Op op) {
    if (token_is(function->word, "operator"))
        return function->word + 2 != function->name.end                 ? PURPOSE_OTHER
               : token_is(function->word + 1, op == OP_ADD ? "+" : "*") ? PURPOSE_OPERATION
               : token_is(function->word + 1, "+")                      ? PURPOSE_UNKNOWN
                                                                        : PURPOSE_OTHER;
    char name[128] = "";
    tokens_spell(function->word, function->word + 1, name, sizeof name);
    const bool names_it = op == OP_ADD ? strcasestr(name, "add") || name_has_word(name, "sum plus")
                                       : strcasestr(name, "mul") || strcasestr(name, "gemm") ||
                                             name_has_word(name, "mm mxm prod dot solve strassen");
    if (name_has_word(name, "hadamard elementwise scalar") && op == OP_GEMM)
        return PURPOSE_OTHER;
    const bool is_chore =
        name_has_word(name, "init fill gen rand setup alloc free clean destroy read load write "
                            "print show display dump copy equal err diff sub transpos pack");
    if (name_has_word(name, "times") && !is_chore && op == OP_GEMM)
        return PURPOSE_OPERATION;
    if (name_has_word(name, "verif check test compar valid bench time timing measur profil"))
        return names_it ? PURPOSE_HARNESS : PURPOSE_OTHER;
    if (names_it)
        return PURPOSE_OPERATION;
    return is_chore ? PURPOSE_OTHER : PURPOSE_UNKNOWN;
}

const char *type_in_source(Type type) {
    static const char *const names[TYPE_COUNT] = {[TYPE_F64] = "double",
                                                  [TYPE_F32] = "float",
                                                  [TYPE_TF32] = "float",
                                                  [TYPE_F16] = "__half",
                                                  [TYPE_BF16] = "__nv_bfloat16",
                                                  [TYPE_E4M3] = "__nv_fp8_e4m3",
                                                  [TYPE_I32] = "int",
                                                  [TYPE_I8] = "signed char",
                                                  [TYPE_U8] = "unsigned char",
                                                  [TYPE_FOLD8] = "unsigned char"};
    return names[type];
}

// Types are the problem's. A lone number that names a tile can have any usual value; several
// numbers must agree with each other in ways that only their author knows, unless they are sides.
bool guess_template_arguments(Passage parameters, Passage sized, const Case *request, char *text,
                              size_t size) {
    static const int sides[] = {48, 32, 40};
    if (parameters.begin == parameters.end)
        return true;
    int count = 0, numbers = 0, side_count = 0;
    text_append(text, size, "<");
    for (Declared parameter; next_parameter(&parameters, &parameter) && !parameter.has_default;) {
        const Passage words = parameter.declaration;
        char name[64] = "";
        if (parameter.name)
            tokens_spell(parameter.name, parameter.name + 1, name, sizeof name);
        if (token_find(words.begin, words.end, ". template"))
            return false;
        text_append(text, size, "%s", count++ ? "," : "");
        if (token_is(words.begin, "typename class"))
            text_append(text, size, "%s",
                        type_in_source(request->stated.type ? request->problem.type : TYPE_F32));
        else if (side_count < COUNT_OF(sides) && token_find(sized.begin, sized.end, name))
            text_append(text, size, "%d", sides[side_count++]);
        else if (numbers++ || !name_has_word(name, "tile block bs ts"))
            return false;
        else
            text_append(text, size, "%d", macro_tile(request).m);
    }
    text_append(text, size, ">");
    return true;
}
