#include "tool/python/file.h"

#include "lib/base/hash.h"
#include "tool/base/list.h"
#include "tool/user/language.h"
#include "tool/user/scratch.h"

#include <stdlib.h>
#include <unistd.h>

#define FILE_LIMIT 256

typedef struct {
    char text[PATH_MAX];
} Path;

typedef struct {
    uint64_t hash;
    List waiting; // of Path
    bool imports_numpy, imports_gpu;
    int count;
    uint64_t seen[FILE_LIMIT]; // the hashes of their texts
} Survey;

bool python_is_file(const char *path) {
    return path_ends_in(path, "py");
}

static void add_file(Survey *survey, const char *folder, const char *name, const char *ending) {
    Path path;
    TEXT_SET(path.text, "%s%s%s", folder, name, ending);
    if (survey->waiting.count < FILE_LIMIT && !access(path.text, R_OK))
        LIST_ADD(&survey->waiting, Path) = path;
}

// `name` is a module's, with any dots before and within it.
static void survey_import(Survey *survey, const char *folder, char *name) {
    static const char *const gpu_packages[] = {"torch", "triton", "cupy", "numba.cuda", "cuda"};
    for (int i = 0; i < COUNT_OF(gpu_packages); i++)
        survey->imports_gpu |= !strncmp(name, gpu_packages[i], strlen(gpu_packages[i]));
    survey->imports_numpy |= !strncmp(name, "numpy", strlen("numpy"));
    name += *name == '.';
    for (char *dot = strchr(name, '.'); dot; dot = strchr(dot, '.'))
        *dot = '/';
    add_file(survey, folder, name, ".py");
    add_file(survey, folder, name, "/__init__.py");
}

static void survey_line(Survey *survey, const char *folder, char *line) {
    static const char separators[] = " \t\r,;()[]\"'=\xEF\xBB\xBF";
    bool imports = false;
    char *rest = NULL;
    for (char *word = strtok_r(line, separators, &rest); word && *word != '#';
         word = strtok_r(NULL, separators, &rest)) {
        if (path_ends_in(word, "cu cuh cpp cc h hpp so ptx cubin"))
            add_file(survey, folder, word, "");
        else if (!strcmp(word, "import") || !strcmp(word, "from"))
            imports = true;
        else if (imports)
            survey_import(survey, folder, word);
    }
}

static void survey_file(Survey *survey, const char *path) {
    const Blob text = survey->count < FILE_LIMIT ? read_file(path) : (Blob){0};
    const uint64_t hash = hash_bytes(HASH_START, text.bytes, text.size);
    bool is_new = text.bytes;
    for (int i = 0; i < survey->count; i++)
        is_new &= survey->seen[i] != hash;
    if (is_new) {
        survey->seen[survey->count++] = hash;
        survey->hash = hash_bytes(survey->hash, &hash, sizeof hash);
    }
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX], *rest = NULL;
    TEXT_SET(folder, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
    for (char *line = is_new && python_is_file(path) ? strtok_r(text.bytes, "\n", &rest) : NULL;
         line; line = strtok_r(NULL, "\n", &rest))
        survey_line(survey, folder, line);
    free(text.bytes);
}

static Survey survey_of(const char *path) {
    Survey survey = {.hash = HASH_START};
    add_file(&survey, "", path, "");
    while (survey.waiting.count) {
        const Path next = LIST_AT(&survey.waiting, Path, --survey.waiting.count);
        survey_file(&survey, next.text);
    }
    free(survey.waiting.items);
    return survey;
}

bool python_runs_on_cpu(const char *path) {
    const Survey survey = survey_of(path);
    return survey.imports_numpy && !survey.imports_gpu;
}

uint64_t python_source_hash(const char *path) {
    return survey_of(path).hash;
}
