// Users' files, from the disk through nvcc to the launches that are inferred. It needs no GPU.
#include "tests/unit/check.h"
#include "tool/user/compile.h"
#include "tool/user/launches.h"
#include "tool/user/orders.h"

#include <sys/stat.h>
#include <unistd.h>

#define ARCH 90
#define PLAIN_KERNEL "__global__ void mm(float *a, float *b, float *c, int n) { *c = VALUE; }\r\n"

static Scratch folder;
static Compiled compiled;
static Launches launches;
static Reason why;

static Case file_case(const char *name, const char *text) {
    Case request = {
        .problem = {
            .type = TYPE_F32, .out = TYPE_F32, .m = 100, .n = 72, .k = 90, .batch = 1, .alpha = 1}};
    scratch_write(&folder, name, text, strlen(text));
    TEXT_SET(request.kernel, "%s/%s", folder.path, name);
    return request;
}

static bool compiles(const Case *request) {
    compiled_free(&compiled);
    return user_compile(request, ARCH, &compiled, &why);
}

static void expect_refusal(const Case *request, const char *words) {
    CHECK_THAT(!compiles(request) && strstr(why.text, words), "%s, not %s", why.text, words);
}

static void expect_launch(Case *request, const char *entry, const char *options) {
    TEXT_SET(request->entry, "%s", entry);
    CHECK_THAT(compiles(request), "%s: %s", entry, why.text);
    const Blob cubin = compiled.images[BUILD_PLAIN];
    const char *symbol = compiled.signature.symbol;
    CHECK(memmem(cubin.bytes, cubin.size, symbol, strlen(symbol) + 1));
    CHECK(compiled.images[BUILD_STAGGERED].bytes);
    adopt_pointer_types(&compiled.signature, request->launch.args, &request->problem);
    CHECK_THAT(infer_launches(request, &compiled.signature, 0, &launches, &why), "%s", why.text);
    char first[512] = "";
    launch_options(NULL, &launches.list[0], first, sizeof first);
    CHECK_THAT(!strcmp(first, options), "%s: %s", entry, first);
}

static bool offers(int first, int end, const char *options) {
    for (int i = first; i < end; i++) {
        char text[512] = "";
        launch_options(&launches.list[0], &launches.list[i], text, sizeof text);
        if (!strcmp(text, options))
            return true;
    }
    return false;
}

static void test_signatures_and_launches(void) {
    Case request = file_case(
        "program.cu",
        "#define BODY { *c = threadIdx.y + blockIdx.y; }\n"
        "struct View { int width; size_t height; double *at; static const int unused = 1; };\n"
        "extern \"C\" __global__ void sizes(const float *a, const float *b, float *c,\n"
        "    size_t M, size_t K, size_t N) BODY\n"
        "__global__ void views(View a, View b, View v) { double *c = v.at; BODY }\n"
        "namespace { __global__ void blas(int, int, int, float, const float *, int,\n"
        "    const float *, int, float, float *c, int) BODY }\n"
        "__global__ void flat(int *c, const char *a, const char *b, int, int) { *c = blockIdx.x; "
        "}\n"
        "namespace lib { template <class T, int S> __global__ void mm(T *a, T *b, T *c, int n) {\n"
        "    extern __shared__ float pool[]; pool[n] = S; BODY } }\n"
        "int main() {}\n");
    expect_refusal(&request, "it has 4 kernels");
    CHECK(strstr(why.text, " sizes") && strstr(why.text, " views") && strstr(why.text, " blas"));
    TEXT_SET(request.entry, "size");
    expect_refusal(&request, "no kernel \"size\"");

    expect_launch(&request, "views",
                  "--args \"{K,M,A} {N,K,B} {N,M,C}\" --block 16x16 --grid cols");
    CHECK(request.problem.type == TYPE_F64 && compiled.signature.fields[2].offset == 16);
    expect_launch(&request, "blas",
                  "--args \"M N K alpha A lda B ldb beta C ldc\" --block 16x16 --grid cols");
    expect_launch(&request, "flat", "--args \"C A B K N\" --block 256x1 --grid flat");
    CHECK(request.problem.out == TYPE_I32 &&
          launches.list[0].how.grid.x == CEIL_DIV(100 * 72, 256));
    expect_launch(&request, "sizes", "--args \"A B C M K N\" --block 16x16 --grid cols");
    CHECK(dim_equal(launches.list[0].how.grid, (Dim){5, 7, 1}) &&
          !compiled.signature.has_dynamic_shared);
    CHECK(offers(0, launches.faithful, "--args \"A B C M N K\" --block 8x8 --grid rows"));

    // What is stated stays, and the rest is only advice.
    request.launch = (UserLaunch){"A B C M N K", {32, 8, 1}, GRID_COLS, {0}, 0};
    expect_launch(&request, "sizes", "--args \"A B C M N K\" --block 32x8 --grid cols");
    CHECK(launches.faithful == 1 && dim_equal(launches.list[0].how.grid, (Dim){3, 13, 1}));
    CHECK(offers(1, launches.count, "--grid rows") &&
          offers(1, launches.count, "--args \"A B C M K N\""));
    request.launch = (UserLaunch){0};
    request.tile = (Tile){48, 48, 0};
    CHECK(!infer_launches(&request, &compiled.signature, 0, &launches, &why) &&
          strstr(why.text, "48x48 is 2304 threads"));

    request.tile = (Tile){8, 8, 0};
    request.problem.m = request.problem.n = request.problem.k;
    expect_launch(&request, "lib::mm<float, GB_TILE_M>",
                  "--args \"A B C N\" --block 8x8 --grid cols");
    CHECK(!strcmp(compiled.signature.name, "mm<float,8>") && compiled.signature.has_dynamic_shared);
    request.problem.k++;
    CHECK(!infer_launches(&request, &compiled.signature, 0, &launches, &why) &&
          strstr(why.text, "not square"));
}

static bool holds_float(float value) {
    const Blob cubin = compiled.images[BUILD_PLAIN];
    return memmem(cubin.bytes, cubin.size, &value, sizeof value);
}

static void test_awkward_names_and_fresh_headers(void) {
    char path[PATH_MAX];
    scratch_path(&folder, "my $HOME, `false`", path);
    CHECK(!mkdir(path, 0700));
    Case request = file_case("my $HOME, `false`/=\"a\nb\" \xC3\xA9.cu",
                             "\xEF\xBB\xBF#include \"local.h\"\r\n" PLAIN_KERNEL);
    TEXT_SET(request.defines, "PICK=second_of(\"$HOME, `false`\", INNER)\n");
    file_case("my $HOME, `false`/local.h",
              "#include \"../outer.h\"\n#define second_of(a, b) b\n#define VALUE PICK\n");
    file_case("outer.h", "#define INNER 1234.5f\n");
    CHECK_THAT(compiles(&request), "%s", why.text);
    CHECK(holds_float(1234.5F) && !holds_float(6789.5F));
    file_case("outer.h", "#define INNER 6789.5f\n");
    CHECK(compiles(&request) && holds_float(6789.5F));
}

static void test_mistakes(void) {
    Case request = file_case("typo.cu", "\n\n" PLAIN_KERNEL);
    expect_refusal(&request, "typo.cu(3): error: identifier \"VALUE\" is undefined");
    request = file_case("own.cu", "#define VALUE 16\n" PLAIN_KERNEL);
    TEXT_SET(request.defines, "VALUE=GB_TILE_M\n");
    expect_refusal(&request, "#ifndef VALUE");
    request = file_case("lazy.cu", "template <int VALUE>\n" PLAIN_KERNEL);
    expect_refusal(&request, "nothing instantiates");
    CHECK(!unlink(request.kernel));
    expect_refusal(&request, "cannot read");
}

static void test_launcher(void) {
    const Case request = file_case("launcher.cu", "#include <gemmbench.h>\n"
                                                  "int gemmbench_launch(const GemmbenchCall *) {\n"
                                                  "    return GEMMBENCH_UNSUPPORTED; }\n");
    CHECK_THAT(compiles(&request), "%s", why.text);
    const Blob library = compiled.images[BUILD_PLAIN];
    CHECK(compiled.is_launcher && memmem(library.bytes, library.size, "\0gemmbench_launch", 18));
}

int main(void) {
    char nvcc[PATH_MAX];
    if (!program_find("nvcc", nvcc))
        skip_test("nvcc is not installed");
    scratch_create(&folder);
    test_signatures_and_launches();
    test_awkward_names_and_fresh_headers();
    test_mistakes();
    test_launcher();
    compiled_free(&compiled);
    scratch_remove(&folder);
}
