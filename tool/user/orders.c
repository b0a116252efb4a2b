#include "tool/user/orders.h"

#include <strings.h>

// What the integer parameters may be, a letter each:
//   x y z   M, N and K in any order            b    the batch
//   r c l   the rows, columns or leading       a e  alpha and beta
//           dimension of the next matrix       n    M times N
static const char *const size_patterns[] = {
    "",        "x",        "n",      "xy",     "xb",       "bx",       "xyz",       "xyb",
    "xyzb",    "bxyz",     "rcrc",   "crcr",   "xyzae",    "xylll",    "xyzlll",    "lllxyz",
    "xyzlllb", "xyzallel", "crcrcr", "rcrcrc", "xyzaelll", "xyzlllae", "crlcrlcrl", "rclrclrcl"};

static const Word side_orders[][3] = {{WORD_M, WORD_N, WORD_K}, {WORD_M, WORD_K, WORD_N},
                                      {WORD_K, WORD_N, WORD_M}, {WORD_N, WORD_M, WORD_K},
                                      {WORD_N, WORD_K, WORD_M}, {WORD_K, WORD_M, WORD_N}};

typedef struct {
    int count;
    Word words[3];
} Matrices;

static const Matrices matrix_orders[] = {{3, {WORD_A, WORD_B, WORD_C}},
                                         {3, {WORD_C, WORD_A, WORD_B}},
                                         {3, {WORD_A, WORD_C, WORD_B}},
                                         {2, {WORD_AB, WORD_C}},
                                         {2, {WORD_C, WORD_AB}}};

// C is never const. Only const on both sides makes the middle a likely place for it.
static bool suits_pointers(const Matrices *matrices, const Signature *signature) {
    int count = 0, writable = 0;
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        if (!field->is_pointer)
            continue;
        if (count == matrices->count ||
            (matrices->words[count++] == WORD_C && field->points_to_const))
            return false;
        writable += !field->points_to_const;
    }
    return count == matrices->count &&
           (count == 2 || matrices->words[1] != WORD_C || writable == 1);
}

// The rows (0), columns (1) or leading dimension (2) of a matrix as it is stored.
static Word dimension_word(Word matrix, int which, const Problem *problem) {
    const Operand operand = matrix == WORD_AB ? OPERAND_A : (Operand)matrix;
    const bool multiplies = problem->op == OP_GEMM;
    const Word sides[] = {multiplies && operand == OPERAND_B ? WORD_K : WORD_M,
                          multiplies && operand == OPERAND_A ? WORD_K : WORD_N};
    return which == 2 ? WORD_LDA + operand
                      : sides[which ^ problem_matrix(problem, operand).transposed];
}

static bool suits_problem(const char *pattern, const Word sides[3], const Problem *problem,
                          bool is_flat) {
    const bool adds = problem->op == OP_ADD;
    // An addition's lone size counts its elements if it has no second dimension.
    if (adds && strlen(pattern) == 1 && is_flat != (*pattern == 'n'))
        return false;
    if (strchr(pattern, 'x') && !strchr(pattern, 'y'))
        return sides[0] == WORD_N && problem->m == problem->n && (adds || problem->n == problem->k);
    if (adds)
        return !strchr(pattern, 'z') && sides[2] == WORD_K;
    return !strchr(pattern, 'n') && (!strchr(pattern, 'x') || strchr(pattern, 'z') || !pattern[2]);
}

// False if the signature has other numbers than the pattern.
static bool spell(const Signature *signature, const Matrices *matrices, const char *pattern,
                  const Word sides[3], const Problem *problem, Arguments *arguments) {
    int pointers = 0, reals = 0, dimensions[3] = {0};
    arguments->count = signature->field_count;
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        Word word = WORD_LITERAL;
        if (field->is_pointer) {
            word = matrices->words[pointers++];
        } else if (field->scalar.kind == VALUE_REAL && reals < 2) {
            word = WORD_ALPHA + reals++;
        } else if (field->scalar.kind == VALUE_INTEGER && *pattern) {
            static const char letters[] = "rclxyzbaen";
            const int letter = (int)(strchr(letters, *pattern++) - letters);
            const Word plain[] = {sides[0],   sides[1],  sides[2], WORD_BATCH,
                                  WORD_ALPHA, WORD_BETA, WORD_MN};
            word = letter >= 3
                       ? plain[letter - 3]
                       : dimension_word(matrices->words[dimensions[letter]++], letter, problem);
        }
        if (word == WORD_LITERAL)
            return false;
        arguments->list[i] = (Argument){word, 0, field->parameter, field->in_struct};
    }
    return !*pattern;
}

// Names decide only which order is tried first, and which is recorded where several are the same.
static int likelihood(const Arguments *arguments, const Signature *signature, const char *pattern) {
    const Field *first = &signature->fields[0], *last = first + signature->field_count - 1;
    int score =
        first->in_struct && last->in_struct && last->parameter == 2 && strspn(pattern, "rc") > 0;
    // Of two sizes, the widths of A and B are the usual ones.
    score += !strcmp(pattern, "xy") && !args_use(arguments, WORD_M);
    for (int i = 0; i < arguments->count; i++)
        score += 2 * !strcasecmp(signature->fields[i].name, word_name(arguments->list[i].word));
    return score;
}

static bool same_values(const Arguments *left, const Arguments *right, const Problem *problem) {
    for (int i = 0; i < left->count; i++) {
        const Argument *one = &left->list[i], *other = &right->list[i];
        if (one->word != other->word &&
            (one->word <= WORD_AB ||
             argument_value(one, problem, (Tile){0}) != argument_value(other, problem, (Tile){0})))
            return false;
    }
    return true;
}

typedef struct {
    int count;
    struct {
        Arguments arguments;
        int likelihood;
    } places[ORDER_LIMIT + 1];
} Ranking;

static void rank(Ranking *ranking, const Arguments *arguments, int score, const Problem *problem) {
    int place = 0;
    while (place < ranking->count &&
           !same_values(&ranking->places[place].arguments, arguments, problem))
        place++;
    if (place < ranking->count && ranking->places[place].likelihood >= score)
        return;
    ranking->count = MIN(MAX(ranking->count, place + 1), ORDER_LIMIT);
    for (; place > 0 && ranking->places[place - 1].likelihood < score; place--)
        ranking->places[place] = ranking->places[place - 1];
    ranking->places[place].arguments = *arguments;
    ranking->places[place].likelihood = score;
}

static void explain_no_order(const Signature *signature, Reason *why) {
    int integers = 0, pointers = 0;
    for (int i = 0; i < signature->field_count; i++) {
        pointers += signature->fields[i].is_pointer;
        integers +=
            !signature->fields[i].is_pointer && signature->fields[i].scalar.kind == VALUE_INTEGER;
    }
    refuse(why, "%s; list them with --args, as in --args \"A B C M N K\"",
           integers == 1 && pointers == 3
               ? "it takes one size, but the problem is not square, or its parameters are unusual"
               : "its parameters are in no usual order");
}

int usual_orders(const Signature *signature, const Problem *problem, Order orders[ORDER_LIMIT],
                 Reason *why) {
    Ranking ranking = {0};
    bool explained = false;
    const bool is_flat = !signature->uses_thread_y && !signature->uses_block_y;
    explain_no_order(signature, why);
    for (int m = 0; m < COUNT_OF(matrix_orders); m++)
        for (int p = 0; p < COUNT_OF(size_patterns); p++)
            for (int s = 0; s < COUNT_OF(side_orders); s++) {
                const char *pattern = size_patterns[p];
                Arguments arguments;
                Reason misfit;
                if (!suits_pointers(&matrix_orders[m], signature) ||
                    !suits_problem(pattern, side_orders[s], problem, is_flat) ||
                    !spell(signature, &matrix_orders[m], pattern, side_orders[s], problem,
                           &arguments))
                    continue;
                if (args_fit(&arguments, signature, problem, explained ? &misfit : why))
                    rank(&ranking, &arguments, likelihood(&arguments, signature, pattern), problem);
                explained = true;
            }
    for (int i = 0; i < ranking.count; i++) {
        char *text = orders[i].text;
        *text = '\0';
        for (int f = 0; f <= signature->field_count; f++) {
            signature_punctuate(signature, f, " ", text, sizeof orders[i].text);
            if (f < signature->field_count)
                TEXT_APPEND(orders[i].text, "%s",
                            word_name(ranking.places[i].arguments.list[f].word));
        }
    }
    return ranking.count;
}

void adopt_pointer_types(const Signature *signature, const char *args, Problem *problem) {
    Type in = TYPE_COUNT, other = TYPE_COUNT;
    Arguments stated = {0};
    Reason why;
    args_parse(args, &stated, &why);
    // The inputs are never wider than the output.
    for (int i = 0; i < signature->field_count; i++) {
        const Type type = signature->fields[i].scalar.type;
        if (!signature->fields[i].is_pointer || (i < stated.count && stated.list[i].word > WORD_AB))
            continue;
        if (type == TYPE_COUNT)
            return;
        in = in == TYPE_COUNT || type_bytes(type) < type_bytes(in) ? type : in;
        other = other == TYPE_COUNT || type_bytes(type) > type_bytes(other) ? type : other;
    }
    if (in == TYPE_COUNT)
        return;
    const bool fraction =
        problem->alpha != rint(problem->alpha) || problem->beta != rint(problem->beta);
    if (type_is_integer(in) && fraction)
        return;
    const bool folds = other == TYPE_U8 && problem->alpha == 1 && problem->beta == 0;
    problem->type = in;
    problem->out =
        folds || other == type_info(in)->other_out ? type_info(in)->other_out : type_info(in)->out;
}
