#include "tool/cli/tuned_names.h"

#include "tool/base/notice.h"
#include "tool/cli/expression.h"
#include "tool/cli/lines.h"
#include "tool/user/source.h"

#include <errno.h>
#include <stdlib.h>

static ParameterSet named_by(const Tuning *tuning, const Token *word) {
    for (int i = 0; word && i < tuning->count; i++)
        if (token_is(word, tuning->parameters[i].name))
            return (ParameterSet)1 << i;
    return 0;
}

static ParameterSet named_in(const Tuning *tuning, const char *text) {
    ParameterSet found = 0;
    for (size_t length; *text; text += length) {
        length = MAX(strspn(text, NAME_LETTERS), 1);
        found |= named_by(tuning, &(Token){.text = text, .length = (int)length});
    }
    return found;
}

static ParameterSet declared_in(const Tuning *tuning, Passage list) {
    ParameterSet found = 0;
    for (Declared parameter; list.begin && next_parameter(&list, &parameter);)
        found |= named_by(tuning, parameter.name);
    return found;
}

// The template that takes the most names. Of a kernel and the function that launches it, the later.
static const Definition *find_template(const Outline *outline, const Tuning *tuning,
                                       const char *entry) {
    const Definition *found = NULL;
    int most = 1;
    for (const Definition *each = outline->definitions;
         each < outline->definitions + outline->count; each++) {
        const int count = __builtin_popcount(declared_in(tuning, each->template_parameters));
        if (count >= most && !each->is_device_only && (!*entry || entry_names(entry, each)))
            found = each, most = count;
    }
    return found;
}

// The parameters after the last tuned one may be left to their defaults.
static bool name_instance(const Definition *definition, Job *job, Reason *why) {
    const Tuning *tuning = job->configuration.tuning;
    Passage list = definition->template_parameters;
    char entry[sizeof((Case){0}.entry)];
    TEXT_SET(entry, "%s%s", definition->space, *definition->space ? "::" : "");
    tokens_spell(definition->name.begin, definition->name.end, entry, sizeof entry);
    bool is_complete = true;
    const char *mark = "<";
    for (Declared parameter; next_parameter(&list, &parameter); mark = ",") {
        const bool is_tuned = named_by(tuning, parameter.name);
        if (!is_tuned && parameter.has_default && !declared_in(tuning, list))
            break;
        is_complete &= is_tuned;
        TEXT_APPEND(entry, "%s%.*s", mark, is_tuned ? parameter.name->length : 1,
                    is_tuned ? parameter.name->text : "?");
    }
    TEXT_APPEND(entry, ">");
    job->kernel.entry = lasting_text(entry);
    return is_complete ||
           refuse(
               why,
               "--tune: the template has other parameters too; fill them in, as in -k '%.200s:%s'",
               job->kernel.name, entry);
}

// An outline is of code alone, so directives and a byte order mark become blanks.
static void keep_only_code(char *text) {
    if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        memset(text, ' ', strlen(BYTE_ORDER_MARK));
    for (char *line = text; *line; line += *line == '\n') {
        const bool is_directive = line[strspn(line, " \t")] == '#';
        char *end = strchrnul(line, '\n');
        while (is_directive && *end && end[end[-1] == '\r' ? -2 : -1] == '\\')
            end = strchrnul(end + 1, '\n');
        if (is_directive)
            memset(line, ' ', end - line);
        line = end;
    }
}

// A macro would break `template <int TM>`.
static bool settle_templates(const char *text, Job *job, Reason *why) {
    char *code = copy_trimmed(text, strlen(text));
    keep_only_code(code);
    const Tuning *tuning = job->configuration.tuning;
    Outline outline = outline_read(tokens_of_file(code));
    const Definition *meant =
        strchr(job->kernel.entry, '<') ? NULL : find_template(&outline, tuning, job->kernel.entry);
    const bool named = !meant || name_instance(meant, job, why);
    ParameterSet arguments = named_in(tuning, strchrnul(job->kernel.entry, '<'));
    for (int i = 0; i < outline.count; i++)
        arguments |= declared_in(tuning, outline.definitions[i].template_parameters) |
                     declared_in(tuning, outline.definitions[i].owner_template);
    job->configuration.macros = ~arguments;
    outline_free(&outline);
    free(code);
    return named;
}

// A misspelt name would make a ranking of noise. A header of the user's may hold any name.
static void note_idle_names(const char *text, const Job *job) {
    static const char *last_told;
    const Tuning *tuning = job->configuration.tuning;
    const bool has_headers = strstr(text, "include \"") || *job->common->includes;
    const ParameterSet seen =
        has_headers ? ~0U : named_in(tuning, text) | named_in(tuning, job->common->defines);
    const ParameterSet used = (seen & job->configuration.macros) | tuning_in_formulas(tuning) |
                              named_in(tuning, strchrnul(job->kernel.entry, '<'));
    char names[512] = "";
    for (int i = 0; i < tuning->count; i++)
        if (!(used >> i & 1))
            TEXT_APPEND(names, "%s%s", *names ? ", " : "", tuning->parameters[i].name);
    if (*names && lasting_text(names) != last_told)
        notice("--tune: nothing in %s or its launch seems to take %s", job->kernel.name, names);
    last_told = lasting_text(names);
}

bool tuned_names_settle(Job *job, Reason *why) {
    const char *file = job->kernel.name;
    job->configuration.macros = ~tuning_in_formulas(job->configuration.tuning);
    if (!job->kernel.is_user_kernel)
        return true;
    if (!strcmp(job->kernel.entry, ENTRY_ALL))
        return refuse(why, "--tune: it takes one kernel at a time; list them as FILE:one,FILE:two");
    if (path_ends_in(file, "so"))
        return refuse(why, "--tune: %.200s is compiled already, so no name can reach it", file);
    const Blob text = read_file(file);
    if (!text.bytes)
        return refuse(why, "cannot read %.200s: %s", file, strerror(errno));
    job->configuration.macros = ~0U;
    const bool settled = path_ends_in(file, "py") || settle_templates(text.bytes, job, why);
    if (settled)
        note_idle_names(text.bytes, job);
    free(text.bytes);
    return settled;
}
