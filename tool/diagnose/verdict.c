#include "tool/diagnose/verdict.h"

#include "lib/base/kinds.h"
#include "tool/base/notice.h"
#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/survey.h"
#include "tool/user/args.h"
#include "tool/user/topics.h"

// A result that follows the right one so closely vouches for its launch; more is asked of one that
// is not all there.
#define VOUCHING_CLOSENESS 0.9
#define VOUCHING_CLOSENESS_WITH_GAPS 1.5

bool no_launch_fits(void) {
    const Checkpoint *progress = checkpoint();
    const Findings *findings = &progress->findings;
    const Attempt *chosen = &progress->attempts[progress->chosen];
    const bool explained = findings->has_root && findings->root != FAULT_WRITES_INPUT &&
                           findings->root != FAULT_STALE_SUM;
    // With a stated size, a crash has a status of its own, which blames no one.
    const bool gave_no_result =
        progress->status == STATUS_TIMEOUT ||
        (progress->status == STATUS_CRASHED && !size_is_open(&progress->asked));
    return progress->launch_is_a_guess && !explained && !gave_no_result &&
           chosen->closeness < (found(findings, FAULT_UNWRITTEN) ? VOUCHING_CLOSENESS_WITH_GAPS
                                                                 : VOUCHING_CLOSENESS);
}

static void decline(const Subject *subject, Result *result) {
    const Checkpoint *progress = checkpoint();
    result->status = STATUS_SKIPPED;
    TEXT_SET(result->detail,
             "no launch that was tried fits, so no fault is named; give %s. The closest was ",
             subject->kind == SUBJECT_KERNEL ? "--args, --block, --tile, --grid or --smem"
                                             : "--args");
    launch_options(NULL, &progress->launch, result->detail, sizeof result->detail);
    TEXT_APPEND(result->detail, " at %s, where %s", size_name(&progress->problem).text,
                *progress->findings.example ? progress->findings.example
                                            : progress->attempts[progress->chosen].why);
}

static bool multiplies_a_vector(const Subject *subject) {
    const Signature *signature = &subject->signature;
    Arguments arguments;
    Reason why;
    args_parse(subject->launch.how.args, &arguments, &why);
    bool is_named = false;
    for (int i = 0; i < arguments.count; i++)
        is_named |=
            arguments.list[i].word == WORD_B && mentions(signature->fields[i].name, TOPIC_VECTOR);
    return is_named && args_sizes(&arguments) < 3 &&
           found(&checkpoint()->findings, FAULT_UNWRITTEN);
}

// One that no other way of applying a bias or an activation would look like.
static bool has_fault_in_product(const Findings *findings) {
    return found(findings, FAULT_UNWRITTEN) || found(findings, FAULT_K_RANGE) ||
           found(findings, FAULT_TRANSPOSED);
}

// Why its values may well be meant to differ from the product's, or NULL.
static const char *other_purpose(const Subject *subject) {
    const Checkpoint *progress = checkpoint();
    const Findings *findings = &progress->findings;
    const Signature *signature = &subject->signature;
    if (!subject_is_inferred(subject) || *progress->asked.launch.args ||
        progress->asked.stated.epilogue || progress->status == STATUS_TIMEOUT ||
        found(findings, FAULT_RACE))
        return NULL;
    // Tables of rows are given to it indexed from 1.
    if (signature->counts_from_one && !signature_has_row_table(signature) &&
        (found(findings, FAULT_OUT_OF_BOUNDS) || found(findings, FAULT_UNWRITTEN)))
        return "a comment says that its arrays are indexed from 1";
    if (progress->status != STATUS_WRONG || found(findings, FAULT_OUT_OF_BOUNDS))
        return NULL;
    if (progress->problem.epilogue)
        return has_fault_in_product(findings) ? NULL : "it may apply its bias in a way of its own";
    if (mentions(signature->name, TOPIC_OTHER_RESULT) ||
        mentions(signature->heading, TOPIC_OTHER_RESULT))
        return "its name or its comment speaks of another result";
    if (signature->takes_remainders && type_is_integer(progress->problem.type))
        return "it seems to work modulo some number";
    return multiplies_a_vector(subject) ? "it seems to multiply by a vector" : NULL;
}

static void describe_launch(const Subject *subject, char *text, size_t size) {
    const UserLaunch *how = &subject->launch.how;
    if (subject_is_inferred(subject)) {
        text_append(text, size,
                    subject->kind == SUBJECT_KERNEL ? ", launched as " : ", called with ");
        launch_options(NULL, &subject->launch, text, size);
    } else if (how->block.x) {
        text_append(text, size, ", launched as in main(): ");
        dim_describe(how->grid, text, size);
        text_append(text, size, " blocks of ");
        dim_describe(how->block, text, size);
    }
}

static void describe_problem(const Problem *problem, const Problem *asked, char *text,
                             size_t size) {
    text_append(text, size, "%s %s", type_name(problem->type), size_name(problem).text);
    if (problem->op != asked->op)
        text_append(text, size, " as an addition");
    if (problem->column_major)
        text_append(text, size, " column-major");
    if (problem->batch != asked->batch)
        text_append(text, size, " in a batch of %lld", (long long)problem->batch);
    if (problem->alpha != asked->alpha || problem->beta != asked->beta)
        text_append(text, size, " with alpha %g and beta %g", problem->alpha, problem->beta);
    if (problem->storage[OPERAND_C].ld != asked->storage[OPERAND_C].ld)
        text_append(text, size, " with leading dimensions %lld, %lld and %lld",
                    (long long)problem->storage[OPERAND_A].ld,
                    (long long)problem->storage[OPERAND_B].ld,
                    (long long)problem->storage[OPERAND_C].ld);
}

// The check's own values include the poison, and its integers fill all their bits.
static void describe_errors(const Checkpoint *progress, char *text, size_t size) {
    const Findings *findings = &progress->findings;
    if (progress->failure.rms_too_large)
        return;
    // No experiment knows the other kinds of product.
    if (!found_any(findings) && !problem_kinds(&progress->problem))
        text_append(text, size, "\n  %s",
                    progress->inquired && !findings->out_of_time
                        ? "None of the known kinds of fault fits the result. A small "
                          "--size with --init seq --print shows it in full."
                        : "The problem is too large for more experiments: try a smaller --size.");
    if (*findings->example)
        text_append(text, size, "\n  For example, %s.", findings->example);
    else if (!found_any(findings) ||
             (found(findings, FAULT_PRECISION) && !type_is_integer(progress->problem.type)))
        text_append(text, size, "\n  In the check, %s.", progress->failure.why.text);
    text_append(text, size, "%s", findings->map);
}

void give_verdict(const Subject *subject, Result *result) {
    const Checkpoint *progress = checkpoint();
    const Case *asked = &progress->asked;
    *result->limits = '\0';
    if (no_launch_fits()) {
        decline(subject, result);
        return;
    }
    const char *purpose = other_purpose(subject);
    if (purpose) {
        result->status = STATUS_SKIPPED;
        TEXT_SET(result->detail,
                 "it does not give the product, but %s, so no fault is named; give %s to have it "
                 "judged as a product all the same",
                 purpose, progress->problem.epilogue ? "--epilogue" : "--args");
        return;
    }
    const bool gave_a_result = progress->status == STATUS_WRONG;
    // Where no option chose the launch or the size, a refusal or a crash is the file's own mistake.
    const bool stands_alone =
        subject->kind == SUBJECT_PROGRAM || subject->kind == SUBJECT_FUNCTION ||
        subject->kind == SUBJECT_PYTHON || (subject->kind == SUBJECT_KERNEL && size_is_open(asked));
    const bool is_wrong = gave_a_result || (progress->status == STATUS_CRASHED && stands_alone);
    result->status = is_wrong ? STATUS_WRONG : progress->status;
    result->error = gave_a_result && progress->failure.verdict.worst > 1
                        ? progress->failure.verdict.worst
                        : NAN;
    TEXT_SET(result->detail, "no known kind of fault fits: %s",
             *progress->findings.example ? progress->findings.example : progress->failure.why.text);
    findings_record(&progress->findings, result);

    const char *entry = *result->entry ? result->entry : asked->entry;
    char text[8000];
    TEXT_SET(text, "%s%s%s %s at ", asked->kernel, *entry ? ":" : "", entry,
             is_wrong ? "is wrong" : "fails");
    describe_problem(&progress->problem, &asked->problem, text, sizeof text);
    describe_launch(subject, text, sizeof text);
    findings_describe(&progress->findings, text, sizeof text);
    if (gave_a_result)
        describe_errors(progress, text, sizeof text);
    if (subject_is_inferred(subject) && !size_is_open(asked) && !subject->signature.knows_sizes &&
        !strpbrk(subject->launch.how.args, "MNKmnk") && !*progress->findings.of[FAULT_RACE].place)
        TEXT_APPEND(text, "\n  It takes no sizes, so --size must be the one that it was written "
                          "for, or be left out.");
    if (*subject->remark)
        TEXT_APPEND(text, "\n  %s", subject->remark);
    notice("%s", text);
}
