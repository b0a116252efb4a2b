#include "tool/user/topics.h"

#include "tool/user/draft.h"

#include <regex.h>
#include <stdlib.h>

#define WORD(pattern) "(^|[^a-z0-9])(" pattern ")($|[^a-z0-9])"

// With one of these, a line does not simply say how things are.
#define HEDGES "n't|" WORD("no|not|if|when|unless|or|would|could|instead|unlike|than|versus|vs")

#define TIMES " ?(\\*|x|×|·|@|\\.)? ?"
#define TURNED "(\\^ ?t|\\.t($|[^a-z])|ᵀ)"

// A line mentions a topic if it matches the first pattern and not the second.
static const char *const patterns[TOPIC_COUNT][2] = {
    [TOPIC_TRANSPOSITION] = {"tran?sp[ou]|trans_?[ab]|[ab]_?trans|\\^ ?t|ᵀ|转置|転置|전치|трансп|"
                             "devrik|n ?(x|×|by) ?k|\\[n\\]\\[k\\]|" //
                             WORD("[bw]_?t|a_t|[abw]\\.t|abt|atb") "|_(nt|tn|tt)($|[^a-z])",
                             "shared|smem|bank|tile|m ?(x|×|by) ?n.*n ?(x|×|by) ?k|"
                             "\\[m\\]\\[n\\].*\\[n\\]\\[k\\]"},
    [TOPIC_ROW_PRODUCTS] = {"attention|score|[^o]gram|covarian|cross.?prod|similarit|correlat|"
                            "embedding|gradient|backward|regression|" WORD(
                                "qk[a-z]*|[axw]t[abxy]|[abwx]' ?\\*? ?[abwxy]|ab'")},
    [TOPIC_COLUMN_MAJOR] = {"col(umn)?[-_ ]?(major|wise|order)|by columns|fortran|matlab|idx2c|"
                            "spaltenweise|p[aoe]r col[ou]n?[mn]|列主|列优先|列優先|по столбцам",
                            "wmma|fragment|cublas"},
    [TOPIC_TRANSPOSED_PRODUCT] = {"= ?(alpha" TIMES ")?([axq]" TIMES "[bwk]" TURNED
                                  "|[ax]" TURNED TIMES "[by])",
                                  HEDGES "|" TURNED " ?=|" TURNED "\\)?" TURNED},
    [TOPIC_STORED_TRANSPOSED] =
        {WORD("[ab] is (stored|given|passed|supplied|provided|already) transposed"), HEDGES},
    [TOPIC_STORED_BY_COLUMNS] = {"col(umn)?[-_ ]?major",
                                 HEDGES "|shared|smem|tile|thread|block|warp|grid|travers|access|"
                                        "walk|loop|pack|cop[yi]|conver|panel|buffer|transpos"},
    [TOPIC_MIXED_ORDERS] = {"row[-_ ]?major|cublas|(^|[^a-z])(w|wg)?mma"},
    [TOPIC_ACCUMULATION] =
        {"[-+] ?=|[-+] ?[a-z]* ?\\*? ?[cy]($|[^a-z])|= ?[cy] "
         "?[-+]|accumul|updat|residual|bias|onto|"
         "(add|added|adds|adding) ([a-z*]+ ){0,3}(in)?to|existing|previous|" WORD("old|plus")},
    [TOPIC_CLEARING] = {"zero|clear|calloc|initiali[sz]|caller|beforehand", "pad|tile|shared"},
    [TOPIC_ASSIGNMENT] =
        {"(^|[^a-z])(c|out|result)[^=<>!]{0,16}:?= "
         "?a[^=]{0,16}(\\*|x|×|·|@|times| |\\.) ?b|overwrit|"
         "(^|[^a-z])(c|out|output|result|y|dst) ?:?= ?[a-z_]+ ?(\\*|×|·|@) ?[a-z_]+ *($|[,.;])"},
    [TOPIC_SIZE_ASSUMPTION] = {"multiples? of|divisib|divides|assum|requir|power of|must be",
                               "n't|" WORD("no|not")},
    [TOPIC_SUBTRACTION] =
        {"-=|= ?[a-z0-9_]+ ?- ?[a-z]|subtract|minus|schur|trailing|negat(ed|ive of)"},
    [TOPIC_PLAIN_LAYOUT] = {"row[-_ ]?major|" WORD("k ?(x|×|by) ?n"), "cublas|fragment"},
    [TOPIC_HEADS] = {"head($|[^e])|interleav", "ahead|overhead"},
    [TOPIC_ERROR_CHECK] = {"lasterror"},
    [TOPIC_ATOMICS] = {"atomic|red\\."},
    [TOPIC_PADDING] = {"pad|round(ed)?.?up|align|extend|dummy|zero.?fill"},
    [TOPIC_RANDOM_VALUES] = {"(^|[^e])rand|mt19937|distribution"},
    [TOPIC_TIMING] = {"elapsed|chrono|gettime|clock|wtime|flop"},
    [TOPIC_BIAS] = {"bias"},
    [TOPIC_RELU] = {"relu|rectif"},
    [TOPIC_RECTIFIER] = {"relu|rectif|^fmaxf?$"},
    [TOPIC_OTHER_EPILOGUE] = {"leaky|prelu|relu6|gelu|silu|sigmoid|tanh|softmax|quanti[sz]|satur|"
                              "clamp|clip|dropout|norm|scal(e|ing)|residual|" WORD("elu")},
    [TOPIC_REVERSED_PRODUCT] = {WORD("b ?(\\*|x|×|·|@|times) ?a|ba")},
    [TOPIC_ADDITION] = {"add|plus|sum|som+[ae]|topla|tambah|jia_?fa|dodaw|slozh", "mul|gemm|prod"},
    [TOPIC_OTHER_WORK] =
        {"diff|compar|check|verif|error|init|fill|rand|sub($|[^m_]|_?mat)|hadamard|"
         "resid|scale|axpy|conv($|[^e]|ert)|stencil|dist|norm($|[^a]|ali[sz])|cov|bias|atten|"
         "reduc|transpose|copy|update|pow",
         "gemm|mat(rix)?_?(mul|prod)|multipl[iy]|" WORD("mm")},
    [TOPIC_ELEMENTWISE] = {"(element|e|c|point).?wise[ _]?(mul|prod)|"
                           "(mul|prod)[a-z_]*(elem|(e|c|point)_?wise)"},
    [TOPIC_NONLINEAR] =
        {"[rg]elu|silu|sigmoid|tanh|softmax|bias|min.?plus|floyd|tropical|modul[ou]|"
         "quanti[sz]|satur|clamp|distance|boolean|" WORD("mod")},
    [TOPIC_OTHER_PRODUCT] = {"morton|z.?order|(tile|block).major|dp4a|triangular|trmm|syrk|banded|"
                             "complex($|[^i])|hadamard|kronecker|" WORD("csr")},
    [TOPIC_REARRANGEMENT] = {"tran?sp|pad|pack|crop|copy"},
    [TOPIC_LEADING_DIMENSION] = {"^ld|_ld|lead|pitch|stride|step|pad"},
    [TOPIC_OUTPUT] = {"out|res|dst|dest|prod|sum|(^|_|^d|^dev|^mat|^matrix)[cpz]($|_|[0-9]|d$)"},
    [TOPIC_WIDTH] = {"wid|col|^n?[wx]$"},
    [TOPIC_SIDE] = {"row|col|size|dim|shape|order|len|width|height|^([mn]?_|n)?[mnrchwxy]_?$"},
    [TOPIC_TILE] = {"^(tile|block)_?(size|dim|width|w)?$|^[bt]s$"},
    [TOPIC_TURNED_COPY] = {"(^[hd]?|_)[abxw]_?t$"},
    [TOPIC_OTHER_RESULT] =
        {"[rg]elu|silu|sigmoid|tanh|softmax|min.?plus|max.?plus|floyd|tropical|modulo|modular|"
         "fixed.?point|quanti[sz]|satur|clamp(s|ed)? (the )?(result|output|sum)|distance|boolean|"
         "triangular|trmm|syrk|banded|hadamard|kronecker|gemv|mat(rix)?.?vec(tor)?($|[^a-z0-9])|"
         "sqrt|c ?-= ?a|subtracts|" WORD("mod|q[0-9]+\\.[0-9]+|q15|q31"),
         HEDGES},
    [TOPIC_RESULT_BY_COLUMNS] =
        {WORD("c|result|output") "[a-z ]{0,20}(col(umn)?[-_ ]?major|transposed)", HEDGES},
    [TOPIC_MODULUS] = {"mod($|u|_)|prime|^(md|mo|[0-9]{4,}[13579][ul]*|100[79]|2017)$"},
    [TOPIC_ONE_BASED] = {"\\[ ?1 ?\\.\\.|(1|one)[- ](based|indexed)|unit.offset|"
                         "ind(ex|ice)[a-z]* (starts? )?(from|at) (1|one)($|[^0-9])",
                         HEDGES},
    [TOPIC_FAST_ALGORITHM] = {"strassen|winograd"},
    [TOPIC_VECTOR] = {"vec|(^|_)[xv]($|_)"},
    [TOPIC_RANGE] =
        {"start|begin|first|last|offset|^(row|col|[ijk])?_?(end|lo|hi|from|to)($|_)|^(tid|rank)$"},
    [TOPIC_LAYER_SIZE] = {"feature|hidden|neuron|channel|(^|_)(in|out)(put)?s?($|_|dim|size)"},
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

bool words_mention(const Token *begin, const Token *end, Topic topic) {
    for (const Token *token = begin; token < end; token++) {
        char word[128];
        TEXT_SET(word, "%.*s", token->length, token->text);
        if (token_is_word(token) && mentions(word, topic))
            return true;
    }
    return false;
}

bool code_mentions(const char *source, Topic topic) {
    const Tokens tokens = tokens_of_file(source);
    const bool does = words_mention(tokens.list, tokens.list + tokens.count, topic);
    free(tokens.list);
    return does;
}
