// --args: what each parameter of a user's kernel is given.
#pragma once

#include "tool/base/case.h"
#include "tool/machine/machine.h"
#include "tool/user/signature.h"

typedef enum {
    WORD_A, // these three are in the order of Operand
    WORD_B,
    WORD_C,
    WORD_AB,
    WORD_M,
    WORD_N,
    WORD_K,
    WORD_MN,
    WORD_LDA,
    WORD_LDB,
    WORD_LDC,
    WORD_PITCH_A, // a leading dimension in bytes
    WORD_PITCH_B,
    WORD_PITCH_C,
    WORD_STRIDE_A,
    WORD_STRIDE_B,
    WORD_STRIDE_C,
    WORD_TRANS_A,
    WORD_TRANS_B,
    WORD_BATCH,
    WORD_TILE_M,
    WORD_TILE_N,
    WORD_TILE_K,
    WORD_THREADS, // of the CPU
    WORD_ALPHA,
    WORD_BETA,
    WORD_BIAS,
    WORD_LITERAL
} Word;

typedef struct {
    Word word;
    double literal;
    int parameter;
    bool in_struct;
} Argument;

// One for each field of the signature.
typedef struct {
    int count;
    Argument list[FIELD_LIMIT];
} Arguments;

const char *word_name(Word word);

bool args_parse(const char *text, Arguments *arguments, Reason *why);
bool args_use(const Arguments *arguments, Word word);
// Counts the different ones of M, N, K and MN that they use.
int args_sizes(const Arguments *arguments);
// Whether they tell the kernel how far apart the operand's lines are.
bool args_give_ld(const Arguments *arguments, Operand operand);

// Whether the kernel can be given these arguments for this problem.
bool args_fit(const Arguments *arguments, const Signature *signature, const Problem *problem,
              Reason *why);

// Whether they tell the kernel all that it must know of where the operands' elements lie.
bool args_describe_storage(const Arguments *arguments, const Problem *problem, Reason *why);

// Of each operand, as its parameter declares them.
void args_element_types(const Arguments *arguments, const Signature *signature,
                        ValueType types[OPERAND_COUNT]);
// Of each operand, the length that its parameter's type gives a row, as in `int a[][100]`; or 0.
void args_row_lengths(const Arguments *arguments, const Signature *signature,
                      int64_t lengths[OPERAND_COUNT]);
// The longest side that such arrays allow, whichever side it is.
int64_t args_side_limit(const Arguments *arguments, const Signature *signature);
// Whether each struct that holds its own elements has enough of them.
bool args_have_room(const Arguments *arguments, const Signature *signature, const Problem *problem);
// Makes the row lengths the leading dimensions. False if a line is longer.
bool pad_to_rows(Problem *problem, const int64_t lengths[OPERAND_COUNT]);

// Of an argument that is not a matrix.
double argument_value(const Argument *argument, const Problem *problem, Tile tile);

// The parameters as a launch takes them. `addresses` points into the struct itself.
typedef struct {
    _Alignas(16) unsigned char values[FIELD_LIMIT][PARAMETER_BYTE_LIMIT];
    void *addresses[FIELD_LIMIT];
} Parameters;

// Puts it among the bytes of its parameter. It must fit. AB is given the address of A.
void argument_pack(const Argument *argument, const Field *field, const Problem *problem, Tile tile,
                   Operands operands, unsigned char *parameter);
void args_pack(const Arguments *arguments, const Signature *signature, const Problem *problem,
               Tile tile, Operands operands, Parameters *parameters);
