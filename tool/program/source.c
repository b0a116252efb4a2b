#include "tool/program/source.h"

#include "tool/user/draft.h"
#include "tool/user/tokens.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>

#define CALLS_IN_A_LINE 8

#define WORD(pattern) "(^|[^a-z0-9])(" pattern ")($|[^a-z0-9])"

// With one of these, a line does not simply say how things are.
#define HEDGES "n't|" WORD("no|not|if|when|unless|or|would|could|instead|unlike|than|versus|vs")

// A line mentions a topic if it matches the first pattern and not the second.
static const char *const patterns[TOPIC_COUNT][2] = {
    [TOPIC_TRANSPOSITION] = {"tran?sp[ou]|trans_?[ab]|[ab]_?trans|\\^ ?t|ᵀ|转置|転置|전치|трансп|"
                             "devrik|n ?(x|×|by) ?k|\\[n\\]\\[k\\]|" //
                             WORD("[bw]_?t|a_t|[abw]\\.t|abt|atb") "|_(nt|tn|tt)($|[^a-z])",
                             "shared|smem|bank|tile|m ?(x|×|by) ?n.*n ?(x|×|by) ?k|"
                             "\\[m\\]\\[n\\].*\\[n\\]\\[k\\]"},
    [TOPIC_ROW_PRODUCTS] = {"attention|score|[^o]gram|covarian|cross.?prod|similarit|correlat|"
                            "embedding|gradient|backward|regression|" WORD(
                                "qk[a-z]*|[axw]t[abxy]|[abwx]' ?[abwxy]|ab'")},
    [TOPIC_COLUMN_MAJOR] = {"col(umn)?[-_ ]?(major|wise|order)|by columns|fortran|matlab|idx2c|"
                            "spaltenweise|p[aoe]r col[ou]n?[mn]|列主|列优先|列優先|по столбцам",
                            "wmma|fragment|cublas"},
    [TOPIC_STORED_TRANSPOSED] = {WORD("[abw] ?(\\^ ?t|ᵀ)|[ab] is ([a-z]+ )?(pre-?)?transposed"),
                                 HEDGES "|shared|smem|tile|frag|regist|bank|c ?(\\^ ?t|ᵀ)|op ?\\("},
    [TOPIC_STORED_BY_COLUMNS] = {"col(umn)?[-_ ]?major",
                                 HEDGES "|shared|smem|tile|thread|block|warp|grid|travers|access"},
    [TOPIC_MIXED_ORDERS] = {"row[-_ ]?major|cublas|mma"},
    [TOPIC_ACCUMULATION] =
        {"[-+] ?=|[-+] ?[a-z]* ?\\*? ?[cy]($|[^a-z])|= ?[cy] "
         "?[-+]|accumul|updat|residual|bias|onto|"
         "(add|added|adds|adding) ([a-z*]+ ){0,3}(in)?to|existing|previous|" WORD("old|plus")},
    [TOPIC_PADDING] = {"pad|round(ed)?.?up|align"},
    [TOPIC_RANDOM_VALUES] = {"rand|mt19937|distribution"},
    [TOPIC_TIMING] = {"elapsed|chrono|gettime|clock|wtime|flop"},
    [TOPIC_BIAS] = {"bias"},
    [TOPIC_RELU] = {"relu|rectif"},
    [TOPIC_OTHER_EPILOGUE] = {"leaky|prelu|relu6|gelu|silu|sigmoid|tanh|softmax|quanti[sz]|satur|"
                              "clamp|clip|dropout|norm|scal(e|ing)|residual|" WORD("elu")},
    [TOPIC_REVERSED_PRODUCT] = {WORD("b ?(\\*|x|×|·|@|times) ?a|ba")},
    [TOPIC_ADDITION] = {"add|plus|sum|som+[ae]|topla|tambah|jia_?fa|dodaw|slozh", "mul|gemm|prod"},
    [TOPIC_OTHER_WORK] =
        {"diff|compar|check|verif|error|init|fill|rand|sub($|[^m_]|_?mat)|hadamard|"
         "elementwise_?mul|scale|axpy|conv|stencil|dist|norm|cov|bias|atten|"
         "reduc|transpose|copy|update|pow",
         "gemm|mat_?mul|matrix_?mul"},
    [TOPIC_NONLINEAR] =
        {"[rg]elu|silu|sigmoid|tanh|softmax|bias|min.?plus|floyd|tropical|modul[ou]|"
         "quanti[sz]|satur|clamp|distance|boolean|" WORD("mod")},
    [TOPIC_OTHER_PRODUCT] = {"morton|z.?order|(tile|block).major|dp4a|triangular|trmm|syrk|banded|"
                             "complex($|[^i])|hadamard|kronecker|" WORD("csr")},
    [TOPIC_REARRANGEMENT] = {"tran?sp|pad|pack|crop|copy"},
    [TOPIC_LEADING_DIMENSION] = {"^ld|_ld|lead|pitch|stride|step|pad"},
    [TOPIC_OUTPUT] = {"out|res|dst|dest|prod|sum|(^|_|^d|^dev|^mat|^matrix)[cpz]($|_|[0-9]|d$)"},
    [TOPIC_WIDTH] = {"wid|col|^n?[wx]$"},
    [TOPIC_ALPHA] = {"al(ph|f)a"},
    [TOPIC_BETA] = {"beta"},
    [TOPIC_TF32] = {"tf32"},
    [TOPIC_TEXTURE] = {"(tex|surf)[123]d[a-z]* *[<(]"},
    [TOPIC_READS_INPUT] = {"scanf|cin *>>|getline|fread|fgets|ifstream"},
    [TOPIC_PASSED] = {WORD("pass(ed)?|ok|correct|success(ful)?|match(es)?|verified"), "not|n't"},
    [TOPIC_FAILED] =
        {"fail|mismatch|incorrect|wrong|(not|n't) (match|equal|correct|agree)|differ(s|ent|$)",
         "^[^a-z1-9]*0[ /]|(es|ed|wrong|incorrect|[:=]) +0(\\.0+)?($|[^.0-9])|[:=]0$|"
         " 0 (fail|mismatch|wrong|incorrect|of|out|elem)|" WORD("no|none")},
};

static bool matches(Topic topic, int which, const char *line) {
    static regex_t compiled[TOPIC_COUNT][2];
    static bool ready[TOPIC_COUNT][2];
    if (!patterns[topic][which])
        return false;
    if (!ready[topic][which])
        ready[topic][which] = !regcomp(&compiled[topic][which], patterns[topic][which],
                                       REG_EXTENDED | REG_ICASE | REG_NOSUB);
    return ready[topic][which] && !regexec(&compiled[topic][which], line, 0, NULL, 0);
}

bool mentions(const char *text, Topic topic) {
    for (; *text; text += *text == '\n') {
        char line[256];
        const int length = (int)strcspn(text, "\n");
        TEXT_SET(line, "%.*s", length, text);
        if (matches(topic, 0, line) && !matches(topic, 1, line))
            return true;
        text += length;
    }
    return false;
}

int order_of_names(const char *left, const char *right) {
    static const char *const pairs[] = {"ab", "mn", "xy", "pq", "lr", "01", "12"};
    static const char *const words[][2] = {{"first", "second"}, {"left", "right"}};
    for (int i = 0; i < COUNT_OF(words); i++) {
        const int order = (strcasestr(left, words[i][1]) && strcasestr(right, words[i][0])) -
                          (strcasestr(left, words[i][0]) && strcasestr(right, words[i][1]));
        if (order)
            return order;
    }
    while (*left && *left == *right) {
        left++;
        right++;
    }
    if (!*left || !*right || strcmp(left + 1, right + 1) != 0)
        return 0;
    const int first = tolower((uint8_t)*left), second = tolower((uint8_t)*right);
    for (int i = 0; i < COUNT_OF(pairs); i++)
        if (MIN(first, second) == pairs[i][0] && MAX(first, second) == pairs[i][1])
            return first - second;
    return 0;
}

// The first, as in "&h_a[0]" or "h_a.data()".
static Expression leading_word(const char *expression) {
    const Tokens tokens = tokens_of_file(expression);
    const Token *token = tokens.list;
    while (token->length && !token_is_word(token))
        token++;
    Expression word;
    TEXT_SET(word.text, "%.*s", token->length, token->text);
    free(tokens.list);
    return word;
}

typedef bool Kinship(const char *own, const char *other);

// Among the words from `begin` up to `end`.
static bool has_kin(const char *begin, const char *end, const char *name, Kinship *are_kin) {
    const Expression own = leading_word(name);
    const Tokens tokens = tokens_of_file(begin);
    bool has = false;
    for (const Token *token = tokens.list; token->length && token->text < end && !has; token++) {
        Expression word;
        TEXT_SET(word.text, "%.*s", token->length, token->text);
        has = *own.text && token_is_word(token) && are_kin(own.text, word.text);
    }
    free(tokens.list);
    return has;
}

static bool are_factors(const char *own, const char *other) {
    return order_of_names(own, other);
}

bool has_sibling(const char *source, const char *name) {
    return has_kin(source, source + strlen(source), name, are_factors);
}

static bool is_its_result(const char *own, const char *other) {
    size_t same = 0;
    while (own[same] && own[same] == other[same])
        same++;
    const int letter = tolower((uint8_t)own[same]);
    return (letter == 'a' || letter == 'b') && tolower((uint8_t)other[same]) == 'c' &&
           !strcmp(own + same + 1, other + same + 1);
}

bool has_result_for(const char *source, const char *name) {
    const char *main = strstr(source, "main(");
    // A name of one letter would find the kernel's own parameter.
    const bool is_short = strlen(leading_word(name).text) == 1;
    return has_kin(main && is_short ? main : source, source + strlen(source), name, is_its_result);
}

char *prose_of(const char *source) {
    const Tokens tokens = tokens_of_file(source);
    Blob prose;
    FILE *stream = draft_open(&prose);
    tokens_write_comments(source, tokens.list, tokens.list + tokens.count, stream);
    for (const Token *token = tokens.list; token->length; token++)
        if (*token->text == '"')
            fprintf(stream, "%.*s\n", token->length, token->text);
    fclose(stream);
    free(tokens.list);
    return prose.bytes;
}

bool code_mentions(const char *source, Topic topic) {
    const Tokens tokens = tokens_of_file(source);
    bool does = false;
    for (const Token *token = tokens.list; token->length && !does; token++) {
        Expression word;
        TEXT_SET(word.text, "%.*s", token->length, token->text);
        does = token_is_word(token) && mentions(word.text, topic);
    }
    free(tokens.list);
    return does;
}

// NULL if it is not known.
static const char *line_of(const char *source, const Event *call) {
    const char *colon = strrchr(call->place, ':');
    for (long line = colon ? strtol(colon + 1, NULL, 10) : 0; source && --line > 0;)
        source = strchr(source, '\n') ? strchr(source, '\n') + 1 : NULL;
    return colon ? source : NULL;
}

static bool are_equal(const char *own, const char *other) {
    return !strcmp(own, other);
}

bool is_named_between(const char *source, const char *name, const Event *first, const Event *last) {
    const char *at = line_of(source, first), *end = line_of(source, last);
    return at && end && has_kin(at + strcspn(at, "\n"), end, name, are_equal);
}

Expression call_argument(const char *source, const Recording *recording, const Event *call,
                         int index) {
    Expression argument = {""}, callee;
    TEXT_SET(callee.text, "%s%s", *call->call ? call->call : ">>>", *call->call ? "(" : "");
    source = line_of(source, call);
    if (!source)
        return argument;
    // A line may hold several such calls, which take turns.
    const char *calls[CALLS_IN_A_LINE], *end = source + strcspn(source, "\n");
    int count = 0, turn = 0;
    for (const char *at = source;
         count < CALLS_IN_A_LINE && (at = strstr(at, callee.text)) && at < end; at++)
        calls[count++] = at;
    for (const Event *event = recording->events; event < call; event++)
        turn += event->kind == call->kind && !strcmp(event->call, call->call) &&
                !strcmp(event->place, call->place);
    int depth = 0;
    for (const char *at = count ? calls[turn % count] : ""; *at && *at != ';'; at++) {
        depth += (*at == '(') - (*at == ')');
        if (!depth && *at == ')')
            break;
        if (depth == 1 && *at == ',')
            index--;
        else if (depth && !index && !isspace((uint8_t)*at) && !strchr("()", *at))
            TEXT_APPEND(argument.text, "%c", *at);
    }
    return argument;
}
