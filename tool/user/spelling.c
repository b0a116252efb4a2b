#include "tool/user/spelling.h"

// Outweighs any likelihood.
#define CONTRADICTION 1000

// The rows (0), columns (1) or leading dimension (2) of a matrix before it is transposed.
static Word dimension_word(Word matrix, int which, const Problem *problem) {
    const Operand operand = matrix == WORD_AB ? OPERAND_A : (Operand)matrix;
    const bool multiplies = problem->op == OP_GEMM;
    const Word sides[] = {multiplies && operand == OPERAND_B ? WORD_K : WORD_M,
                          multiplies && operand == OPERAND_A ? WORD_K : WORD_N};
    return which == 2 ? WORD_LDA + operand
                      : sides[which ^ (problem_matrix(problem, operand).transposed !=
                                       problem->column_major)];
}

// The matrix that a number belongs to, by its name or its struct; OPERAND_COUNT if neither says.
static Operand owner(const Spelling *spelling, int index) {
    const Signature *signature = spelling->signature;
    const Operand named = spelling->hints->of[index].operand;
    Word word = WORD_LITERAL;
    int neighbours = 0;
    for (int i = 0, pointers = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        const bool is_matrix = spelling->hints->of[i].role == ROLE_MATRIX;
        if (is_matrix && field->parameter == signature->fields[index].parameter) {
            word = spelling->matrices.words[pointers];
            neighbours++;
        }
        pointers += is_matrix;
    }
    return neighbours == 1 && word < WORD_AB ? (Operand)word : named;
}

static bool has_role(const Spelling *spelling, Role role) {
    for (int i = 0; i < spelling->signature->field_count; i++)
        if (spelling->hints->of[i].role == role)
            return true;
    return false;
}

// The word for a number whose name leaves no doubt, or WORD_LITERAL. Sizes are left to the
// patterns.
static Word settled_word(const Spelling *spelling, int index) {
    const Operand owned = owner(spelling, index),
                  operand = owned == OPERAND_COUNT ? OPERAND_A : owned;
    switch (spelling->hints->of[index].role) {
    case ROLE_PITCH:
        return (spelling->pitch_in_bytes ? WORD_PITCH_A : WORD_LDA) + operand;
    case ROLE_STRIDE:
        return (has_role(spelling, ROLE_LD) || has_role(spelling, ROLE_BATCH) ||
                        spelling->signature->uses_block_z
                    ? WORD_STRIDE_A
                    : WORD_LDA) +
               operand;
    case ROLE_LD:
        return WORD_LDA + operand;
    case ROLE_TRANSPOSE:
        return operand == OPERAND_A ? WORD_TRANS_A : WORD_TRANS_B;
    case ROLE_BATCH:
        return WORD_BATCH;
    case ROLE_TILE:
        return WORD_TILE_M;
    case ROLE_THREADS:
        return spelling->signature->is_host ? WORD_THREADS : WORD_LITERAL;
    case ROLE_BIAS:
        return WORD_BIAS;
    case ROLE_ALPHA:
        return WORD_ALPHA;
    case ROLE_BETA:
        return WORD_BETA;
    default:
        return WORD_LITERAL;
    }
}

bool spelling_arguments(const Spelling *spelling, Arguments *arguments) {
    const Signature *signature = spelling->signature;
    const char *pattern = spelling->pattern;
    const Word *matrices = spelling->matrices.words, *sides = spelling->sides;
    int pointers = 0, reals = 0, dimensions[3] = {0};
    arguments->count = signature->field_count;
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        Word word = spelling->hints->of[i].role == ROLE_MATRIX ? matrices[pointers++]
                                                               : settled_word(spelling, i);
        const bool is_real = !field->is_pointer && field->scalar.kind == VALUE_REAL;
        if (word == WORD_LITERAL && is_real && reals < 2) {
            word = WORD_ALPHA + reals;
        } else if (word == WORD_LITERAL && field->scalar.kind == VALUE_INTEGER && *pattern) {
            static const char letters[] = "rclxyzbaen";
            const int letter = (int)(strchr(letters, *pattern++) - letters);
            const Word plain[] = {sides[0],   sides[1],  sides[2], WORD_BATCH,
                                  WORD_ALPHA, WORD_BETA, WORD_MN};
            word = letter >= 3
                       ? plain[letter - 3]
                       : dimension_word(matrices[dimensions[letter]++], letter, spelling->problem);
        }
        // A batch of 1 would excuse code that forgets one of its sizes.
        if (word == WORD_LITERAL ||
            (word == WORD_BATCH && field->is_unused && spelling->hints->of[i].role != ROLE_BATCH))
            return false;
        // A struct has no leading dimension but that of its own matrix.
        if (field->in_struct && word >= WORD_LDA && word <= WORD_LDC &&
            owner(spelling, i) != OPERAND_COUNT && word != WORD_LDA + owner(spelling, i))
            return false;
        reals += is_real;
        arguments->list[i] = (Argument){word, 0, field->parameter, field->in_struct};
    }
    return !*pattern;
}

// The side that a size's name stands for, or WORD_LITERAL.
static Word named_side(const Spelling *spelling, int index) {
    const Role role = spelling->hints->of[index].role;
    const Operand operand = owner(spelling, index);
    if (role >= ROLE_M && role <= ROLE_K)
        return WORD_M + (role - ROLE_M);
    if (role == ROLE_ROWS || role == ROLE_COLUMNS)
        return dimension_word(operand == OPERAND_COUNT ? WORD_C : (Word)operand,
                              role == ROLE_COLUMNS, spelling->problem);
    return role == ROLE_INNER ? WORD_K : WORD_LITERAL;
}

// Only M, N and K together, or the rows and columns of a named matrix, are sure enough for that.
// The file's comments may give the letters other meanings.
static bool is_contradicted(const Spelling *spelling, const Arguments *arguments) {
    const bool lettered =
        has_role(spelling, ROLE_M) && has_role(spelling, ROLE_N) && has_role(spelling, ROLE_K);
    const bool turned = spelling->problem->a_transposed || spelling->problem->b_transposed;
    for (int i = 0; i < arguments->count && args_sizes(arguments) == 3; i++) {
        const Meaning meaning = spelling->hints->of[i];
        const Word word = arguments->list[i].word, named = named_side(spelling, i);
        const bool is_sure =
            meaning.role <= ROLE_K ? lettered : !turned && owner(spelling, i) != OPERAND_COUNT;
        if (is_sure && named != WORD_LITERAL && word != named && word != meaning.documented)
            return true;
    }
    return false;
}

int spelling_likelihood(const Spelling *spelling, const Arguments *arguments) {
    // Where every size is a member, each belongs to its own struct's matrix.
    bool are_members = true;
    for (const Field *field = spelling->signature->fields;
         field < spelling->signature->fields + arguments->count; field++)
        are_members &= field->scalar.kind != VALUE_INTEGER || field->is_pointer || field->in_struct;
    int score = are_members && spelling->signature->fields[arguments->count - 1].parameter >= 2 &&
                strspn(spelling->pattern, "rc") > 0;
    // Of two sizes, the widths of A and B are the usual ones.
    score += !strcmp(spelling->pattern, "xy") && !args_use(arguments, WORD_M);
    score += 4 * !strncmp(spelling->pattern, "xx", 2);
    for (int i = 0; i < arguments->count; i++) {
        const Meaning meaning = spelling->hints->of[i];
        const Word word = arguments->list[i].word;
        score +=
            2 * (word == (word < WORD_AB && meaning.role == ROLE_MATRIX ? (Word)meaning.operand
                                                                        : named_side(spelling, i)));
        score += 3 * (word == meaning.documented);
        // A number that is named B counts the batch.
        score += 2 * (word == WORD_BATCH && meaning.operand == OPERAND_B);
    }
    return is_contradicted(spelling, arguments) ? score - CONTRADICTION : score;
}
