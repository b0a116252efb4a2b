#include "tool/user/hints.h"

#include "tool/user/topics.h"

#include <ctype.h>
#include <strings.h>

#define WORD_BYTES 32
#define WEIGHT_WORDS "w weight weights"
// From a matrix's name in a comment to the end of its shape.
#define SHAPE_WORD_LIMIT 8

// Whether `word` is in a list with spaces between its words.
static bool is_among(const char *word, const char *list) {
    const size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

// Takes the next word of a name such as numARows or a_cols, in lower case. False at the end.
static bool next_word(const char **name, char word[WORD_BYTES]) {
    const unsigned char *at = (const unsigned char *)*name;
    int length = 0;
    while (*at && !isalpha(*at))
        at++;
    for (; isalpha(*at) && length < WORD_BYTES - 1; at++) {
        if (length && isupper(*at) && (islower(at[-1]) || islower(at[1])))
            break;
        word[length++] = (char)tolower(*at);
    }
    word[length] = '\0';
    *name = (const char *)at;
    return length;
}

static bool has_word(const char *name, const char *list) {
    for (char word[WORD_BYTES]; next_word(&name, word);)
        if (is_among(word, list))
            return true;
    return false;
}

static Operand operand_in(const char *name) {
    static const char *const words[OPERAND_COUNT] = {
        "a at lda transa ta rowsa colsa lhs left", "b bt ldb transb tb rowsb colsb rhs right",
        "c ldc rowsc colsc out output dst dest result res answer product"};
    Operand operand = 0;
    while (operand < OPERAND_COUNT && !has_word(name, words[operand]))
        operand++;
    return operand;
}

static Role number_role(const Field *field) {
    // The first that matches decides.
    static const struct {
        Role role;
        const char *words;
    } roles[] = {{ROLE_ALPHA, "alpha"},
                 {ROLE_BETA, "beta"},
                 {ROLE_TRANSPOSE, "trans transa transb transpose transposed ta tb op"},
                 {ROLE_LD, "ld lda ldb ldc leading"},
                 {ROLE_PITCH, "pitch"},
                 {ROLE_STRIDE, "stride"},
                 {ROLE_BATCH, "batch batches batchsize batchcount"},
                 {ROLE_THREADS, "threads nthreads numthreads workers"},
                 {ROLE_TILE, "tile tilesize block blocksize bs"},
                 {ROLE_ROWS, "rows row nrows nrow rowsa rowsb rowsc height h"},
                 {ROLE_COLUMNS, "cols col columns ncols ncol colsa colsb colsc width w oc"},
                 {ROLE_INNER, "inner common depth"},
                 {ROLE_M, "m"},
                 {ROLE_K, "k"},
                 {ROLE_N, "n"}};
    for (int i = 0; i < COUNT_OF(roles); i++)
        if (has_word(field->name, roles[i].words))
            return roles[i].role;
    return ROLE_UNKNOWN;
}

static int count_phrases(const char *text, const char *const *phrases) {
    int count = 0;
    for (; *phrases; phrases++)
        for (const char *at = text; (at = strcasestr(at, *phrases)); at++)
            count++;
    return count;
}

static void read_order(const Signature *signature, Hints *hints) {
    static const char *const by_rows[] = {"row-major", "row major", "row_major", "rowmajor", NULL};
    static const char *const by_columns[] = {
        "column-major", "column major", "column_major", "col-major",         "col major",
        "col_major",    "colmajor",     "columnmajor",  "stored by columns", NULL};
    const int rows =
        count_phrases(signature->comments, by_rows) + count_phrases(signature->name, by_rows);
    const int columns =
        count_phrases(signature->comments, by_columns) + count_phrases(signature->name, by_columns);
    hints->column_major = columns > rows;
    hints->row_major = rows && !hints->column_major;
    // A column-major operand beside row-major ones is a transposed one.
    const bool transposes = columns || strcasestr(signature->comments, "transpos") ||
                            strstr(signature->comments, "^T") ||
                            strcasestr(signature->name, "transp") ||
                            mentions(signature->heading, TOPIC_ROW_PRODUCTS);
    hints->a_transposed |= transposes || has_word(signature->name, "tn tt atb");
    hints->b_transposed |=
        transposes || has_word(signature->name, "nt tn tt abt bt linear qk qkt scores");
}

// The integer parameter with that name, or -1.
static int size_named(const Signature *signature, const char *name, size_t length) {
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        if (!field->is_pointer && length && strlen(field->name) == length &&
            !strncasecmp(field->name, name, length))
            return i;
    }
    return -1;
}

// The operand that a word of a comment names, or OPERAND_COUNT.
static Operand matrix_named(const Signature *signature, const Hints *hints, const char *word,
                            size_t length) {
    if (length == 1 && strchr("ABC", *word))
        return (Operand)(*word - 'A');
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        if (field->is_pointer && strlen(field->name) == length &&
            !memcmp(field->name, word, length))
            return hints->of[i].operand;
    }
    return OPERAND_COUNT;
}

// The parameters that a comment gives as a matrix's rows and columns.
typedef struct {
    int count, sides[2];
} Shape;

static void add_sides(const Signature *signature, const char *word, size_t length, Shape *shape) {
    const char *cross = memchr(word, 'x', length);
    const int whole = size_named(signature, word, length);
    const int left = cross ? size_named(signature, word, cross - word) : -1;
    const int right = cross ? size_named(signature, cross + 1, word + length - cross - 1) : -1;
    if (whole >= 0)
        shape->sides[shape->count++] = whole;
    else if (left >= 0 && right >= 0)
        *shape = (Shape){2, {left, right}};
}

// False unless A and B have one side in common, which is then K.
static bool adopt_shapes(Shape a, Shape b, Hints *hints) {
    for (int turn = 0; turn < 4 && a.count == 2 && b.count == 2; turn++) {
        const int a_turned = turn / 2, b_turned = turn % 2;
        const int m = a.sides[a_turned], k = a.sides[!a_turned], n = b.sides[!b_turned];
        if (k != b.sides[b_turned] || m == k || n == k || m == n)
            continue;
        hints->of[m].documented = WORD_M;
        hints->of[n].documented = WORD_N;
        hints->of[k].documented = WORD_K;
        hints->a_transposed |= a_turned;
        hints->b_transposed |= b_turned;
        return true;
    }
    return false;
}

// Looks for such as "A is M x N" and "b: [n, k]".
static void read_shapes(const Signature *signature, Hints *hints) {
    Shape shapes[OPERAND_COUNT] = {0}, shape = {0};
    Operand subject = OPERAND_COUNT;
    int words = 0;
    for (const char *word = signature->comments, *before = ""; *word;) {
        size_t length = 0;
        while (isalnum((unsigned char)word[length]) || word[length] == '_')
            length++;
        const bool is_article = *word == 'a' && !strncmp(before, "is ", 3);
        const Operand named =
            length && !is_article ? matrix_named(signature, hints, word, length) : OPERAND_COUNT;
        if (named != OPERAND_COUNT) {
            subject = named;
            shape.count = words = 0;
        } else if (length && subject != OPERAND_COUNT && words++ < SHAPE_WORD_LIMIT) {
            add_sides(signature, word, length, &shape);
            shapes[subject] = shape.count == 2 ? shape : shapes[subject];
            subject = shape.count == 2 ? OPERAND_COUNT : subject;
            if (adopt_shapes(shapes[OPERAND_A], shapes[OPERAND_B], hints))
                return;
        }
        before = length ? word : before;
        word += MAX(length, 1);
    }
}

// LeetGPU's starter code, whose task and not its comments says that A is M x N and B is N x K.
static void read_starter_code(const Signature *signature, Hints *hints) {
    const int m = size_named(signature, "m", 1), n = size_named(signature, "n", 1),
              k = size_named(signature, "k", 1);
    if (!strcmp(signature->name, "solve") && signature->field_count == 6 &&
        MIN(m, MIN(n, k)) >= 0 && hints->of[m].documented == WORD_LITERAL &&
        strstr(signature->comments, "are device pointers"))
        adopt_shapes((Shape){2, {m, n}}, (Shape){2, {n, k}}, hints);
}

// Pointers whose names say nothing else are told apart by a number, as in mat1 and mat2, or as a
// layer's x and w.
static void read_paired_names(const Signature *signature, Hints *hints) {
    int first = -1;
    for (int i = 0; i < signature->field_count; i++) {
        const char *name = signature->fields[i].name;
        if (hints->of[i].role != ROLE_MATRIX || hints->of[i].operand != OPERAND_COUNT || !*name)
            continue;
        const char last = name[strlen(name) - 1];
        if (last == '1' || has_word(name, "first x in inp input")) {
            first = i;
        } else if (first >= 0 && (last == '2' || has_word(name, "second " WEIGHT_WORDS))) {
            hints->of[first].operand = OPERAND_A;
            hints->of[i].operand = OPERAND_B;
            return;
        }
    }
}

// As in r1, c1 and c2, or rows1 and cols2.
static void read_numbered_sides(const Signature *signature, Hints *hints) {
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        const char *digit = strpbrk(field->name, "12");
        const bool is_rows = has_word(field->name, "r row rows");
        if (!field->is_pointer && digit && !digit[1] &&
            (is_rows || has_word(field->name, "c col cols column columns")))
            hints->of[i] = (Meaning){is_rows ? ROLE_ROWS : ROLE_COLUMNS,
                                     *digit == '1' ? OPERAND_A : OPERAND_B, WORD_LITERAL};
    }
}

// The only integer is the side of a square, whatever its name. One that BLAS has named suggests
// BLAS's order.
static void read_lone_size(const Signature *signature, Hints *hints) {
    int count = 0, last = 0;
    for (int i = 0; i < signature->field_count; i++)
        if (!signature->fields[i].is_pointer && signature->fields[i].scalar.kind == VALUE_INTEGER) {
            count++;
            last = i;
        }
    Meaning *meaning = &hints->of[last];
    if (count != 1 || signature->knows_sizes ||
        (meaning->role != ROLE_LD && meaning->role != ROLE_STRIDE))
        return;
    hints->column_major |= meaning->role == ROLE_LD && !hints->row_major;
    meaning->role = ROLE_N;
}

// The batch is the rows of A if a comment says so, or if it stands beside the two sizes of a layer.
static void read_batch_of_rows(const Signature *signature, Hints *hints) {
    int integers = 0, layer_sizes = 0, batch = -1;
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        if (field->is_pointer || field->scalar.kind != VALUE_INTEGER)
            continue;
        integers++;
        layer_sizes += mentions(field->name, TOPIC_LAYER_SIZE);
        batch = hints->of[i].role == ROLE_BATCH ? i : batch;
    }
    if (batch >= 0 && (hints->of[batch].documented == WORD_M ||
                       (integers == 3 && (layer_sizes == 2 || hints->has_weights))))
        hints->of[batch].role = ROLE_ROWS;
}

// A flag or a template's argument may choose the layout, whatever is said of one of them. And a
// function, or a kernel with tiles, may speak of a copy that it transposes for itself.
static bool is_said_to_be_turned(const Signature *signature, const Hints *hints) {
    const char *own = signature->heading;
    // The order of a struct's own elements is stated where the struct is.
    const char *storage = signature->fields->elements ? signature->comments : own;
    bool is_named = false;
    for (int i = 0; i < signature->field_count; i++) {
        if (hints->of[i].role == ROLE_TRANSPOSE)
            return false;
        is_named |= hints->of[i].operand == OPERAND_B && hints->of[i].role == ROLE_MATRIX &&
                    has_word(signature->fields[i].name, "t bt trans transposed");
    }
    return !strstr(signature->name, "true") && !strstr(signature->name, "false") &&
           (is_named || mentions(own, TOPIC_TRANSPOSED_PRODUCT) ||
            (!signature->is_host && !signature->uses_barrier &&
             mentions(own, TOPIC_STORED_TRANSPOSED)) ||
            (mentions(storage, TOPIC_STORED_BY_COLUMNS) &&
             !mentions(signature->comments, TOPIC_MIXED_ORDERS)));
}

// A kernel may leave the clearing of C to its host. A function that launches is that host, and one
// on the CPU is held to it only by its own words, or by its caller.
static bool must_overwrite(const Signature *signature, const Hints *hints) {
    bool takes_beta = false;
    for (int i = 0; i < signature->field_count; i++)
        takes_beta |= hints->of[i].role == ROLE_BETA;
    return signature->is_host && !takes_beta && signature->callers != CALLERS_MAY_CLEAR &&
           !mentions(signature->comments, TOPIC_ACCUMULATION) &&
           !mentions(signature->comments, TOPIC_CLEARING) &&
           !has_word(signature->name, "acc accum accumulate add madd muladd fma mac update") &&
           (signature->launches || signature->callers == CALLERS_LEAVE_UNSET ||
            mentions(signature->heading, TOPIC_ASSIGNMENT));
}

Hints hints_read(const Signature *signature) {
    Hints hints = {0};
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        const Operand operand = operand_in(field->name);
        hints.of[i] =
            (Meaning){field->is_pointer ? ROLE_MATRIX : number_role(field), operand, WORD_LITERAL};
        if (!field->is_pointer)
            continue;
        if (has_word(field->name, "bias biases"))
            hints.of[i].role = ROLE_BIAS;
        const bool turned = has_word(field->name, "t at bt trans transposed");
        hints.a_transposed |= turned && operand == OPERAND_A;
        // A layer's weights have a row for each output.
        hints.has_weights |= has_word(field->name, WEIGHT_WORDS);
        hints.b_transposed |= (turned && operand != OPERAND_A) || hints.has_weights;
    }
    read_paired_names(signature, &hints);
    read_numbered_sides(signature, &hints);
    read_order(signature, &hints);
    read_lone_size(signature, &hints);
    read_shapes(signature, &hints);
    read_starter_code(signature, &hints);
    read_batch_of_rows(signature, &hints);
    hints.adds = has_word(signature->name, "add addition sum matadd vecadd") &&
                 !strcasestr(signature->name, "mul") && !strcasestr(signature->name, "gemm");
    hints.is_turned = is_said_to_be_turned(signature, &hints);
    hints.overwrites = must_overwrite(signature, &hints);
    return hints;
}
