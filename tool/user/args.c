#include "tool/user/args.h"

#include <omp.h>
#include <stdlib.h>
#include <strings.h>

#define SEPARATORS " \t\r\n,"

static const char *const word_names[WORD_LITERAL] = {
    "A",        "B",        "C",        "AB",      "M",       "N",       "K",
    "MN",       "lda",      "ldb",      "ldc",     "pitch_a", "pitch_b", "pitch_c",
    "stride_a", "stride_b", "stride_c", "trans_a", "trans_b", "batch",   "tile_m",
    "tile_n",   "tile_k",   "threads",  "alpha",   "beta",    "bias"};

const char *word_name(Word word) {
    return word == WORD_LITERAL ? "a number" : word_names[word];
}

static bool parse_word(const char *text, int length, Argument *argument, Reason *why) {
    for (argument->word = 0; argument->word < WORD_LITERAL; argument->word++) {
        const char *name = word_names[argument->word];
        if (!strncasecmp(text, name, length) && !name[length])
            return true;
    }
    char *end = NULL;
    argument->literal = strtod(text, &end);
    end += end > text && (*end == 'f' || *end == 'F');
    if (end == text + length && isfinite(argument->literal))
        return true;
    refuse(why, "\"%.*s\" is not a number or one of", MIN(length, 64), text);
    for (Word word = 0; word < WORD_LITERAL; word++)
        TEXT_APPEND(why->text, " %s", word_names[word]);
    return false;
}

bool args_parse(const char *text, Arguments *arguments, Reason *why) {
    *arguments = (Arguments){0};
    int parameter = 0, struct_start = -1;
    while (*(text += strspn(text, SEPARATORS))) {
        const int length = (int)strcspn(text, SEPARATORS "{}");
        const bool in_struct = struct_start >= 0;
        if (*text == '{') {
            if (in_struct)
                return refuse(why, "braces do not nest; list all the members in one pair");
            struct_start = arguments->count;
        } else if (*text == '}') {
            if (!in_struct || struct_start == arguments->count)
                return refuse(why, "a } must close a { and its members, as in {A,M,K}");
            struct_start = -1;
            parameter++;
        } else if (arguments->count == FIELD_LIMIT) {
            return refuse(why, "the limit is %d values", FIELD_LIMIT);
        } else {
            Argument *argument = &arguments->list[arguments->count++];
            *argument = (Argument){.parameter = parameter, .in_struct = in_struct};
            parameter += !in_struct;
            if (!parse_word(text, length, argument, why))
                return false;
        }
        text += MAX(length, 1);
    }
    if (struct_start >= 0)
        return refuse(why, "a { is never closed");
    if (!args_use(arguments, WORD_C) ||
        !(args_use(arguments, WORD_AB) ||
          (args_use(arguments, WORD_A) && args_use(arguments, WORD_B))))
        return refuse(why, "it must name A, B and C (or AB and C), as in \"A B C M N K\"");
    if (args_use(arguments, WORD_AB) &&
        (args_use(arguments, WORD_A) || args_use(arguments, WORD_B)))
        return refuse(why, "AB stands in place of A and B, not beside them");
    return true;
}

bool args_use(const Arguments *arguments, Word word) {
    for (int i = 0; i < arguments->count; i++)
        if (arguments->list[i].word == word)
            return true;
    return false;
}

int args_sizes(const Arguments *arguments) {
    int count = 0;
    for (Word word = WORD_M; word <= WORD_MN; word++)
        count += args_use(arguments, word);
    return count;
}

bool args_give_ld(const Arguments *arguments, Operand operand) {
    return args_use(arguments, WORD_LDA + operand) || args_use(arguments, WORD_PITCH_A + operand);
}

bool args_describe_storage(const Arguments *arguments, const Problem *problem, Reason *why) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Matrix matrix = problem_matrix(problem, operand);
        const int64_t lines = matrix_lines(matrix);
        const char name = "ABC"[operand], letter = "abc"[operand];
        if (operand != OPERAND_C && args_use(arguments, WORD_AB) &&
            (!problem_is_dense(problem, operand) || problem->storage[operand].offset))
            return refuse(why, "AB is one dense array, so %c can have no padding or offset", name);
        // A number may stand for either.
        if (args_use(arguments, WORD_LITERAL))
            continue;
        if (lines > 1 && matrix.ld != matrix_line_length(matrix) &&
            !args_give_ld(arguments, operand))
            return refuse(
                why, "%c is padded (--ld%c %lld), but no parameter takes its leading dimension",
                name, letter, (long long)matrix.ld);
        if (problem->batch > 1 && matrix.stride != matrix.ld * lines &&
            !args_use(arguments, WORD_STRIDE_A + operand))
            return refuse(why,
                          "the items of %c have a stride of their own (--stride-%c %lld), but no "
                          "parameter takes it",
                          name, letter, (long long)matrix.stride);
    }
    return true;
}

void args_element_types(const Arguments *arguments, const Signature *signature,
                        ValueType types[OPERAND_COUNT]) {
    for (int i = 0; i < arguments->count; i++)
        if (arguments->list[i].word < WORD_AB)
            types[arguments->list[i].word] = signature->fields[i].scalar;
}

void args_row_lengths(const Arguments *arguments, const Signature *signature,
                      int64_t lengths[OPERAND_COUNT]) {
    for (int i = 0; i < arguments->count; i++)
        if (arguments->list[i].word < WORD_AB)
            lengths[arguments->list[i].word] = signature->fields[i].row_length;
}

int64_t args_side_limit(const Arguments *arguments, const Signature *signature) {
    int64_t limit = SIDE_LIMIT;
    for (int i = 0; i < arguments->count; i++) {
        const Field *field = &signature->fields[i];
        if (field->row_length && arguments->list[i].word < WORD_AB)
            limit = MIN(limit, field->row_length);
        if (field->elements && args_sizes(arguments))
            limit = MIN(limit, field->row_length ? field->elements / field->row_length
                                                 : (int64_t)sqrt(field->elements));
    }
    return limit;
}

bool args_have_room(const Arguments *arguments, const Signature *signature,
                    const Problem *problem) {
    for (int i = 0; i < arguments->count; i++)
        if (arguments->list[i].word < WORD_AB && signature->fields[i].elements &&
            problem_span(problem, (Operand)arguments->list[i].word) > signature->fields[i].elements)
            return false;
    return true;
}

bool pad_to_rows(Problem *problem, const int64_t lengths[OPERAND_COUNT]) {
    bool fits = true;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const int64_t line = matrix_line_length(problem_matrix(problem, operand));
        if (lengths[operand])
            problem->storage[operand].ld = lengths[operand] > line ? lengths[operand] : 0;
        fits &= !lengths[operand] || lengths[operand] >= line;
    }
    return fits;
}

double argument_value(const Argument *argument, const Problem *problem, Tile tile) {
    const Matrix a = problem_matrix(problem, OPERAND_A), b = problem_matrix(problem, OPERAND_B),
                 c = problem_matrix(problem, OPERAND_C);
    const double values[] = {
        [WORD_M] = problem->m,
        [WORD_N] = problem->n,
        [WORD_K] = problem->k,
        [WORD_MN] = problem->m * problem->n,
        [WORD_LDA] = a.ld,
        [WORD_LDB] = b.ld,
        [WORD_LDC] = c.ld,
        [WORD_PITCH_A] = a.ld * type_bytes(problem->type),
        [WORD_PITCH_B] = b.ld * type_bytes(problem->type),
        [WORD_PITCH_C] = c.ld * type_bytes(problem->out),
        [WORD_STRIDE_A] = a.stride,
        [WORD_STRIDE_B] = b.stride,
        [WORD_STRIDE_C] = c.stride,
        [WORD_TRANS_A] = problem->a_transposed,
        [WORD_TRANS_B] = problem->b_transposed,
        [WORD_BATCH] = problem->batch,
        [WORD_TILE_M] = tile.m,
        [WORD_TILE_N] = tile.n,
        [WORD_TILE_K] = tile.k,
        [WORD_THREADS] = argument->word == WORD_THREADS ? omp_get_max_threads() : 0,
        [WORD_ALPHA] = problem->alpha,
        [WORD_BETA] = problem->beta,
        [WORD_LITERAL] = argument->literal,
    };
    return values[argument->word];
}

// Only what is surely a mistake is refused: narrow types often travel packed in integers.
static bool can_point_to(ValueType pointee, Type type) {
    if (pointee.kind == VALUE_REAL)
        return pointee.type == (type == TYPE_TF32 ? TYPE_F32 : type);
    if (pointee.kind == VALUE_OTHER)
        return true;
    if (type_bytes(type) < 4)
        return pointee.bytes == type_bytes(type) || pointee.bytes == 4;
    return type == TYPE_I32 && pointee.type == TYPE_I32;
}

// Only a function's matrices are put into such forms.
static bool leads_to_pointers(const Signature *signature, const Field *field) {
    bool leads = field->has_row_table;
    for (int i = 0; i < signature->pointee_count; i++)
        leads |= signature->pointees[i].parameter == field->parameter &&
                 signature->pointees[i].is_pointer;
    return leads && !signature->is_host;
}

static bool matrix_fits(Word word, const Field *field, const Problem *problem, Reason *why) {
    const Type type = word == WORD_C ? problem->out : problem->type;
    if (!field->is_pointer)
        return refuse(why, "%s is a pointer", word_name(word));
    if (can_point_to(field->scalar, type) && (type != TYPE_FOLD8 || field->scalar.bytes != 4))
        return true;
    refuse(why, "%s is %s", word_name(word), type_name(type));
    const Type wanted =
        field->scalar.type == TYPE_U8 && word == WORD_C ? TYPE_FOLD8 : field->scalar.type;
    const TypeInfo *input = type_info(problem->type);
    if (word != WORD_C && wanted != TYPE_COUNT)
        TEXT_APPEND(why->text, " (try --dtype %s)", type_name(wanted));
    else if (wanted == input->out || wanted == input->other_out)
        TEXT_APPEND(why->text, " (try --out %s)", type_name(wanted));
    return false;
}

static bool is_plain_pointer(const Field *field) {
    return field->is_pointer && !field->vector_depth && !field->has_row_table &&
           !field->has_count && !field->elements;
}

static bool number_fits(const Argument *argument, const Field *field, const Problem *problem,
                        Reason *why) {
    const char *name = word_name(argument->word);
    const double value = argument_value(argument, problem, (Tile){0});
    const ValueType scalar = field->scalar;
    if (argument->word == WORD_BIAS)
        return (is_plain_pointer(field) && can_point_to(scalar, problem->out)) ||
               refuse(why, "the bias is a pointer to %s", type_name(problem->out));
    if (field->is_pointer)
        return (argument->word == WORD_LITERAL && value == 0) ||
               refuse(why, "%s is not a pointer", name);
    if (scalar.kind == VALUE_OTHER)
        return refuse(why, "only numbers and pointers can be passed (see gemmbench_launch)");
    if (scalar.kind == VALUE_REAL)
        return argument->word >= WORD_ALPHA || refuse(why, "%s is an integer", name);
    const double limit = power_of_two(MIN(8 * scalar.bytes - scalar.is_signed, 63));
    if (value != floor(value) || value >= limit || value < -limit)
        return refuse(why, "it cannot hold %s, which is %.15g", name, value);
    return true;
}

bool args_fit(const Arguments *arguments, const Signature *signature, const Problem *problem,
              Reason *why) {
    if (arguments->count != signature->field_count)
        return refuse(why, "--args gives %d values for %d", arguments->count,
                      signature->field_count);
    if (problem->epilogue && !args_use(arguments, WORD_BIAS))
        return refuse(why, "--epilogue needs a parameter for the bias");
    if (problem->epilogue && signature->takes_copies)
        return refuse(why, "a function that copies its matrices to the GPU cannot be given a bias");
    if (!problem->epilogue && args_use(arguments, WORD_BIAS))
        return refuse(why, "it takes a bias, so give --epilogue, or 0 for it in --args");
    for (int i = 0; i < arguments->count; i++) {
        const Argument *argument = &arguments->list[i];
        const Field *field = &signature->fields[i];
        Reason cause;
        if (argument->parameter != field->parameter || argument->in_struct != field->in_struct)
            return refuse(why, "the braces of --args must enclose the members of each struct");
        if (field->elements && problem->batch > 1)
            return refuse(why, "a struct of a fixed size cannot hold a batch");
        if (field->is_embedded && !args_sizes(arguments))
            return refuse(why, "a struct that holds its own elements must be given its sizes");
        if (argument->word <= WORD_AB && leads_to_pointers(signature, field))
            return refuse(why,
                          "parameter %d, `%s`, leads to further pointers, which only a main() or a "
                          "gemmbench_launch in the file can set up",
                          field->parameter + 1, field->name);
        if (!(argument->word <= WORD_AB ? matrix_fits(argument->word, field, problem, &cause)
                                        : number_fits(argument, field, problem, &cause)))
            return refuse(why, "parameter %d is `%s%s`, but %s", field->parameter + 1,
                          field->type_name, field->name, cause.text);
    }
    return true;
}

// BLAS takes a letter, CBLAS an enumerator from 111, and cuBLAS and most others 0 or 1.
static int transpose_code(const Field *field, bool transposed) {
    if (strstr(field->type_name, "char"))
        return transposed ? 'T' : 'N';
    return (strstr(field->type_name, "CBLAS") ? 111 : 0) + transposed;
}

void argument_pack(const Argument *argument, const Field *field, const Problem *problem, Tile tile,
                   Operands operands, unsigned char *parameter) {
    union {
        const void *pointer;
        int64_t integer; // a narrower one is its first bytes
        double real;
    } value = {0};
    if (argument->word <= WORD_AB)
        value.pointer = operands.at[argument->word == WORD_AB ? WORD_A : argument->word];
    else if (argument->word == WORD_BIAS)
        value.pointer = operands.bias;
    else if (argument->word == WORD_TRANS_A || argument->word == WORD_TRANS_B)
        value.integer = transpose_code(field, argument_value(argument, problem, tile) != 0);
    else if (!field->is_pointer && field->scalar.kind == VALUE_REAL)
        element_store(type_info(field->scalar.type)->format, &value, 0,
                      argument_value(argument, problem, tile));
    else
        value.integer = (int64_t)argument_value(argument, problem, tile);
    memcpy(parameter + field->offset, &value,
           field->is_pointer ? sizeof(void *) : MIN((size_t)field->scalar.bytes, sizeof value));
    if (field->has_count && argument->word < WORD_AB)
        memcpy(parameter + field->count_offset,
               &(int64_t){problem_span(problem, (Operand)argument->word)}, sizeof(int64_t));
}

void args_pack(const Arguments *arguments, const Signature *signature, const Problem *problem,
               Tile tile, Operands operands, Parameters *parameters) {
    for (int i = 0; i < arguments->count; i++) {
        const Field *field = &signature->fields[i];
        unsigned char *parameter = parameters->values[field->parameter];
        argument_pack(&arguments->list[i], field, problem, tile, operands, parameter);
        parameters->addresses[field->parameter] = parameter;
    }
}
