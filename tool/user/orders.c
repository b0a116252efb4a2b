#include "tool/user/orders.h"

#include "tool/user/hints.h"

// What the integer parameters may be, a letter each, leaving out those that their names settle:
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

// Outweighs any likelihood.
#define CONTRADICTION 1000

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
static bool suits_pointers(const Matrices *matrices, const Signature *signature,
                           const Hints *hints) {
    int count = 0, writable = 0;
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        if (hints->of[i].role != ROLE_MATRIX)
            continue;
        if (count == matrices->count ||
            (matrices->words[count++] == WORD_C && field->points_to_const))
            return false;
        writable += !field->points_to_const;
    }
    return count == matrices->count &&
           (count == 2 || matrices->words[1] != WORD_C || writable == 1);
}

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

// One way to read a signature.
typedef struct {
    const Signature *signature;
    const Hints *hints;
    const Problem *problem;
    Matrices matrices;
    const char *pattern;
    const Word *sides; // for x, y and z
    bool pitch_in_bytes;
} Reading;

static bool suits_problem(const Reading *reading, bool any_shape) {
    const char *pattern = reading->pattern;
    const Problem *problem = reading->problem;
    const bool adds = problem->op == OP_ADD;
    if (strchr(pattern, 'x') && !strchr(pattern, 'y'))
        return reading->sides[0] == WORD_N &&
               (any_shape || (problem->m == problem->n && (adds || problem->n == problem->k)));
    // An addition's lone size can count its elements only if it has no second dimension.
    if (strchr(pattern, 'n'))
        return adds && !reading->signature->uses_thread_y && !reading->signature->uses_block_y;
    if (adds)
        return !strchr(pattern, 'z') && reading->sides[2] == WORD_K;
    return !strchr(pattern, 'x') || strchr(pattern, 'z') || !pattern[2];
}

// The matrix that a number belongs to, by its name or its struct; OPERAND_COUNT if neither says.
static Operand owner(const Reading *reading, int index) {
    const Signature *signature = reading->signature;
    const Operand named = reading->hints->of[index].operand;
    Word word = WORD_LITERAL;
    int neighbours = 0;
    for (int i = 0, pointers = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        const bool is_matrix = reading->hints->of[i].role == ROLE_MATRIX;
        if (is_matrix && field->parameter == signature->fields[index].parameter) {
            word = reading->matrices.words[pointers];
            neighbours++;
        }
        pointers += is_matrix;
    }
    return neighbours == 1 && word < WORD_AB ? (Operand)word : named;
}

static bool has_role(const Reading *reading, Role role) {
    for (int i = 0; i < reading->signature->field_count; i++)
        if (reading->hints->of[i].role == role)
            return true;
    return false;
}

// The word for a number whose name leaves no doubt, or WORD_LITERAL. Sizes are left to the
// patterns.
static Word settled_word(const Reading *reading, int index) {
    const Operand owned = owner(reading, index),
                  operand = owned == OPERAND_COUNT ? OPERAND_A : owned;
    switch (reading->hints->of[index].role) {
    case ROLE_PITCH:
        return (reading->pitch_in_bytes ? WORD_PITCH_A : WORD_LDA) + operand;
    case ROLE_STRIDE:
        return (has_role(reading, ROLE_LD) || has_role(reading, ROLE_BATCH) ||
                        reading->signature->uses_block_z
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
        return reading->signature->is_host ? WORD_THREADS : WORD_LITERAL;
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

// False if the signature has other numbers than the pattern.
static bool spell(const Reading *reading, Arguments *arguments) {
    const Signature *signature = reading->signature;
    const char *pattern = reading->pattern;
    const Word *matrices = reading->matrices.words, *sides = reading->sides;
    int pointers = 0, reals = 0, dimensions[3] = {0};
    arguments->count = signature->field_count;
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        Word word = reading->hints->of[i].role == ROLE_MATRIX ? matrices[pointers++]
                                                              : settled_word(reading, i);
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
                       : dimension_word(matrices[dimensions[letter]++], letter, reading->problem);
        }
        if (word == WORD_LITERAL)
            return false;
        reals += is_real;
        arguments->list[i] = (Argument){word, 0, field->parameter, field->in_struct};
    }
    return !*pattern;
}

// The side that a size's name stands for, or WORD_LITERAL.
static Word named_side(const Reading *reading, int index) {
    const Role role = reading->hints->of[index].role;
    const Operand operand = owner(reading, index);
    if (role >= ROLE_M && role <= ROLE_K)
        return WORD_M + (role - ROLE_M);
    if (role == ROLE_ROWS || role == ROLE_COLUMNS)
        return dimension_word(operand == OPERAND_COUNT ? WORD_C : (Word)operand,
                              role == ROLE_COLUMNS, reading->problem);
    return role == ROLE_INNER ? WORD_K : WORD_LITERAL;
}

// Only M, N and K together, or the rows and columns of a named matrix, are sure enough for that.
// The file's comments may give the letters other meanings.
static bool is_contradicted(const Reading *reading, const Arguments *arguments) {
    const bool lettered =
        has_role(reading, ROLE_M) && has_role(reading, ROLE_N) && has_role(reading, ROLE_K);
    const bool turned = reading->problem->a_transposed || reading->problem->b_transposed;
    for (int i = 0; i < arguments->count && args_sizes(arguments) == 3; i++) {
        const Meaning meaning = reading->hints->of[i];
        const Word word = arguments->list[i].word, named = named_side(reading, i);
        const bool is_sure =
            meaning.role <= ROLE_K ? lettered : !turned && owner(reading, i) != OPERAND_COUNT;
        if (is_sure && named != WORD_LITERAL && word != named && word != meaning.documented)
            return true;
    }
    return false;
}

// Decides which order is tried first, and which is recorded where several are the same.
static int likelihood(const Reading *reading, const Arguments *arguments) {
    const Field *first = &reading->signature->fields[0], *last = first + arguments->count - 1;
    int score = first->in_struct && last->in_struct && last->parameter == 2 &&
                strspn(reading->pattern, "rc") > 0;
    // Of two sizes, the widths of A and B are the usual ones.
    score += !strcmp(reading->pattern, "xy") && !args_use(arguments, WORD_M);
    for (int i = 0; i < arguments->count; i++) {
        const Meaning meaning = reading->hints->of[i];
        const Word word = arguments->list[i].word;
        score +=
            2 * (word == (word < WORD_AB && meaning.role == ROLE_MATRIX ? (Word)meaning.operand
                                                                        : named_side(reading, i)));
        score += 3 * (word == meaning.documented);
    }
    return is_contradicted(reading, arguments) ? score - CONTRADICTION : score;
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

// Where A, B and C are if the pointers' names say so.
static Matrices named_matrices(const Signature *signature, const Hints *hints) {
    Matrices matrices = {0};
    int seen = 0;
    for (int i = 0; i < signature->field_count && matrices.count < OPERAND_COUNT; i++)
        if (hints->of[i].role == ROLE_MATRIX) {
            matrices.words[matrices.count++] = (Word)hints->of[i].operand;
            seen |= 1 << hints->of[i].operand;
        }
    return seen == (1 << OPERAND_COUNT) - 1 ? matrices : matrix_orders[0];
}

// Ranks the readings that have the given matrices. The reason is that of the first misfit.
static void rank_readings(Reading reading, bool any_shape, Ranking *ranking, bool *explained,
                          Reason *why) {
    for (int p = 0; p < COUNT_OF(size_patterns); p++)
        for (int s = 0; s < 2 * COUNT_OF(side_orders); s++) {
            Arguments arguments;
            Reason misfit, *reason = *explained ? &misfit : why;
            reading.pattern = size_patterns[p];
            reading.sides = side_orders[s / 2];
            reading.pitch_in_bytes = s % 2;
            if (!suits_problem(&reading, any_shape) || !spell(&reading, &arguments))
                continue;
            if (args_fit(&arguments, reading.signature, reading.problem, reason) &&
                args_describe_storage(&arguments, reading.problem, reason))
                rank(ranking, &arguments, likelihood(&reading, &arguments), reading.problem);
            *explained = true;
        }
}

// Ties each side that the kernel is not given to one that it is: the `choice`th, from 0. M may go
// without, since the grid can stand for it. False if there is no such choice.
static bool tie_sides(const Arguments *arguments, Op op, int choice, Order *order) {
    const int count = op == OP_ADD ? 2 : 3;
    int given[3], given_count = 0, missing = 0;
    for (int side = 0; side < 3; side++) {
        order->ties[side] = side;
        if (args_use(arguments, WORD_M + side))
            given[given_count++] = side;
        else
            missing = side;
    }
    if (!given_count || given_count >= count || (given_count == 2 && missing == 0))
        return choice == 0;
    for (int side = 0; side < count && choice < given_count; side++)
        if (!args_use(arguments, WORD_M + side))
            order->ties[side] = given[choice];
    return choice < given_count;
}

Order stated_order(const char *args, Op op) {
    Order order = {0};
    Arguments arguments;
    Reason why;
    TEXT_SET(order.text, "%s", args);
    args_parse(args, &arguments, &why);
    tie_sides(&arguments, op, 0, &order);
    return order;
}

int usual_orders(const Signature *signature, const Problem *problem, bool any_shape,
                 Order orders[ORDER_LIMIT], Reason *why) {
    const Hints hints = hints_read(signature);
    Ranking ranking = {0};
    bool explained = false;
    explain_no_order(signature, why);
    for (int m = 0; m <= COUNT_OF(matrix_orders); m++) {
        const Matrices matrices =
            m < COUNT_OF(matrix_orders) ? matrix_orders[m] : named_matrices(signature, &hints);
        if (suits_pointers(&matrices, signature, &hints))
            rank_readings((Reading){signature, &hints, problem, .matrices = matrices}, any_shape,
                          &ranking, &explained, why);
    }
    int count = 0;
    for (int i = 0; i < ranking.count; i++) {
        const Arguments *arguments = &ranking.places[i].arguments;
        Order order = {.contradicted =
                           ranking.places[i].likelihood < 0 && ranking.places[0].likelihood >= 0};
        for (int f = 0; f <= signature->field_count; f++) {
            signature_punctuate(signature, f, " ", order.text, sizeof order.text);
            if (f < signature->field_count)
                TEXT_APPEND(order.text, "%s", word_name(arguments->list[f].word));
        }
        for (int choice = 0; count < ORDER_LIMIT && (any_shape || !choice) &&
                             tie_sides(arguments, problem->op, choice, &order);
             choice++)
            orders[count++] = order;
    }
    return count;
}

void adopt_pointer_types(const Signature *signature, const char *args, Problem *problem) {
    Type in = TYPE_COUNT, other = TYPE_COUNT;
    Arguments stated = {0};
    Reason why;
    args_parse(args, &stated, &why);
    // The inputs are never wider than the output.
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        const Type type = field->scalar.kind == VALUE_OTHER && field->leaf.kind == VALUE_REAL
                              ? field->leaf.type
                              : field->scalar.type;
        if (!field->is_pointer || (i < stated.count && stated.list[i].word > WORD_AB))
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
