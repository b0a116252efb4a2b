#include "tool/user/orders.h"

#include "tool/user/spelling.h"

static const char *const size_patterns[] = {
    "",         "x",         "n",         "xy",       "xb",     "bx",     "xyz",
    "xyb",      "xyzb",      "bxyz",      "rcrc",     "crcr",   "xyzae",  "xylll",
    "xyzlll",   "lllxyz",    "xyzlllb",   "xyzallel", "crcrcr", "rcrcrc", "xyzaelll",
    "xyzlllae", "crlcrlcrl", "rclrclrcl", "xx",       "xxx"};

static const Word side_orders[][3] = {{WORD_M, WORD_N, WORD_K}, {WORD_M, WORD_K, WORD_N},
                                      {WORD_K, WORD_N, WORD_M}, {WORD_N, WORD_M, WORD_K},
                                      {WORD_N, WORD_K, WORD_M}, {WORD_K, WORD_M, WORD_N}};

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

// As in struct { int n; float *data; }
static bool each_matrix_has_one_size(const Signature *signature) {
    int matrices[FIELD_LIMIT] = {0}, sizes[FIELD_LIMIT] = {0};
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        matrices[field->parameter] += field->is_pointer && field->in_struct;
        sizes[field->parameter] += !field->is_pointer;
        if (sizes[field->parameter] > 1)
            return false;
    }
    return !memcmp(matrices, sizes, sizeof sizes);
}

static bool suits_problem(const Spelling *spelling, bool any_shape) {
    const char *pattern = spelling->pattern;
    const Problem *problem = spelling->problem;
    const bool adds = problem->op == OP_ADD;
    if (strstr(pattern, "xx") && !each_matrix_has_one_size(spelling->signature))
        return false;
    if (strchr(pattern, 'x') && !strchr(pattern, 'y'))
        return spelling->sides[0] == WORD_N &&
               (any_shape || (problem->m == problem->n && (adds || problem->n == problem->k)));
    // An addition's lone size can count its elements only if it has no second dimension.
    if (strchr(pattern, 'n'))
        return adds && !spelling->signature->uses_thread_y && !spelling->signature->uses_block_y;
    if (adds)
        return !strchr(pattern, 'z') && spelling->sides[2] == WORD_K;
    return !strchr(pattern, 'x') || strchr(pattern, 'z') || !pattern[2];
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

// Ranks the spellings that have the given matrices. The reason is that of the first misfit.
static void rank_spellings(Spelling spelling, bool any_shape, Ranking *ranking, bool *explained,
                           Reason *why) {
    for (int p = 0; p < COUNT_OF(size_patterns); p++)
        for (int s = 0; s < 2 * COUNT_OF(side_orders); s++) {
            Arguments arguments;
            Reason misfit, *reason = *explained ? &misfit : why;
            spelling.pattern = size_patterns[p];
            spelling.sides = side_orders[s / 2];
            spelling.pitch_in_bytes = s % 2;
            if (!suits_problem(&spelling, any_shape) || !spelling_arguments(&spelling, &arguments))
                continue;
            if (args_fit(&arguments, spelling.signature, spelling.problem, reason) &&
                args_describe_storage(&arguments, spelling.problem, reason))
                rank(ranking, &arguments, spelling_likelihood(&spelling, &arguments),
                     spelling.problem);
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
            rank_spellings((Spelling){signature, &hints, problem, .matrices = matrices}, any_shape,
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
    in = in == TYPE_F32 && signature->uses_tf32 ? TYPE_TF32 : in;
    const bool folds = other == TYPE_U8 && problem->alpha == 1 && problem->beta == 0;
    problem->type = in;
    problem->out =
        folds || other == type_info(in)->other_out ? type_info(in)->other_out : type_info(in)->out;
}
