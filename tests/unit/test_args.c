// --args: what is refused, what is packed, and seeded round trips through every spelling.
#include "tests/unit/check.h"
#include "tool/check/inputs.h"
#include "tool/user/args.h"

#include <ctype.h>

static uint64_t draw(uint64_t below) {
    static uint64_t state = 7;
    return scramble(state++) % MAX(below, 1);
}

static void expect_refusal(const char *text, const char *words) {
    Arguments arguments;
    Reason why = {0};
    CHECK_THAT(!args_parse(text, &arguments, &why) && strstr(why.text, words), "%s: %s", text,
               why.text);
}

static void test_refusals(void) {
    expect_refusal("", "must name A, B and C");
    expect_refusal("A B M N K", "must name A, B and C");
    expect_refusal("A B C width", "\"width\" is not a number or one of A B C");
    expect_refusal("A B C 1e999", "not a number");
    expect_refusal("A B C 12x", "not a number");
    expect_refusal("AB A C", "in place of A and B");
    expect_refusal("{A,{M}} B C", "do not nest");
    expect_refusal("{A,M B C", "never closed");
    expect_refusal("A} B C", "must close");
    expect_refusal("{} A B C", "must close");
    expect_refusal("A B C 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1", "limit is 24");
}

static Arguments random_arguments(void) {
    Arguments arguments = {.count = 3 + (int)draw(FIELD_LIMIT - 2)};
    for (int i = 0; i < arguments.count; i++) {
        Argument *argument = &arguments.list[i];
        const bool joins = i && argument[-1].in_struct && draw(2);
        argument->word = i < 3 ? (Word)i : (Word)(WORD_M + draw(WORD_LITERAL + 1 - WORD_M));
        argument->literal = argument->word == WORD_LITERAL ? ((double)draw(4001) - 2000) / 8 : 0;
        argument->in_struct = joins || !draw(3);
        argument->parameter = i ? argument[-1].parameter + !joins : 0;
    }
    return arguments;
}

static void spell(const Arguments *arguments, char *text, size_t size) {
    static const char *const separators[] = {" ", ",", ", ", " ,\t", "  "};
    for (int i = 0; i < arguments->count; i++) {
        const Argument *argument = &arguments->list[i];
        if (argument->in_struct && (!i || argument[-1].parameter != argument->parameter))
            text_append(text, size, "{");
        if (argument->word == WORD_LITERAL)
            text_append(text, size, draw(2) ? "%g" : "%.3ff", argument->literal);
        else
            for (const char *letter = word_name(argument->word); *letter; letter++)
                text_append(text, size, "%c", draw(2) ? toupper(*letter) : tolower(*letter));
        if (argument->in_struct &&
            (i + 1 == arguments->count || argument[1].parameter != argument->parameter))
            text_append(text, size, "}");
        text_append(text, size, "%s", separators[draw(COUNT_OF(separators))]);
    }
}

static void test_round_trips(void) {
    for (int round = 0; round < 3000; round++) {
        const Arguments made = random_arguments();
        Arguments parsed;
        Reason why = {0};
        char text[512] = "";
        spell(&made, text, sizeof text);
        CHECK_THAT(args_parse(text, &parsed, &why) && parsed.count == made.count, "%s: %s", text,
                   why.text);
        for (int i = 0; i < made.count; i++) {
            const Argument *was = &made.list[i], *is = &parsed.list[i];
            CHECK_THAT(was->word == is->word && was->literal == is->literal &&
                           was->parameter == is->parameter && was->in_struct == is->in_struct,
                       "%s: value %d", text, i);
        }
        // Damaged, it is either still a whole list or refused with a reason.
        text[draw(strlen(text))] = (char)(1 + draw(255));
        why = (Reason){0};
        CHECK_THAT(args_parse(text, &parsed, &why) ? args_use(&parsed, WORD_C) : *why.text, "%s",
                   text);
    }
}

static void test_fitting_and_packing(void) {
    const ValueType real = {VALUE_REAL, 4, true, TYPE_F32},
                    narrow = {VALUE_INTEGER, 2, true, TYPE_COUNT};
    const Signature signature = {.field_count = 5,
                                 .fields = {{0, true, 0, .scalar = narrow},
                                            {0, true, 8, .is_pointer = true, .scalar = real},
                                            {1, .is_pointer = true, .scalar = real},
                                            {2, .is_pointer = true, .scalar = real},
                                            {3, .scalar = real}}};
    Problem problem = {.type = TYPE_F32,
                       .out = TYPE_F32,
                       .a_transposed = true,
                       .m = 300,
                       .n = 40000,
                       .k = 5,
                       .batch = 1,
                       .alpha = 0.5};
    static const char *const misfits[][2] = {{"{M,A} B C", "4 values for 5"},
                                             {"M A B C alpha", "braces"},
                                             {"{A,M} B C alpha", "A is a pointer"},
                                             {"{N,A} B C alpha", "cannot hold N, which is 40000"},
                                             {"{alpha,A} B C 1", "cannot hold alpha"},
                                             {"{M,A} B C K", "K is an integer"}};
    Arguments arguments;
    Reason why;
    for (int i = 0; i < COUNT_OF(misfits); i++) {
        CHECK(args_parse(misfits[i][0], &arguments, &why));
        CHECK_THAT(!args_fit(&arguments, &signature, &problem, &why) &&
                       strstr(why.text, misfits[i][1]),
                   "%s: %s", misfits[i][0], why.text);
    }

    CHECK(args_parse("{lda,A} C B alpha", &arguments, &why));
    CHECK(args_fit(&arguments, &signature, &problem, &why));
    float a, b, c;
    Parameters parameters;
    args_pack(&arguments, &signature, &problem, (Tile){0}, (Operands){.at = {&a, &b, &c}},
              &parameters);
    const struct {
        int16_t pitch;
        float *elements;
    } *first = parameters.addresses[0];
    CHECK(first->pitch == 300 && first->elements == &a);
    CHECK(*(float **)parameters.addresses[1] == &c && *(float *)parameters.addresses[3] == 0.5F);

    problem.type = problem.out = TYPE_F64;
    CHECK(!args_fit(&arguments, &signature, &problem, &why) && strstr(why.text, "--dtype f32"));
}

int main(void) {
    test_refusals();
    test_round_trips();
    test_fitting_and_packing();
}
