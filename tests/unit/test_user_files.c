// Users' files, from the disk through nvcc to what is chosen to run. It needs no GPU.
#include "tests/unit/check.h"
#include "tool/user/compile.h"
#include "tool/user/ptx.h"

#include <sys/stat.h>
#include <unistd.h>

#define ARCH 90
#define PLAIN_KERNEL "__global__ void mm(float *a, float *b, float *c, int n) { *c = VALUE; }\r\n"

static Scratch folder;
static Compiled compiled;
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
    return user_compile(request, ARCH, case_allows_main(request), &compiled, &why);
}

static void expect_refusal(const Case *request, const char *words) {
    CHECK_THAT(!compiles(request) && strstr(why.text, words), "%s, not %s", why.text, words);
}

static void expect(Case *request, const char *entry, Form form, const char *signature) {
    TEXT_SET(request->entry, "%s", entry);
    CHECK_THAT(compiles(request), "%s: %s\n%s", entry, why.text,
               compiled.messages ? compiled.messages : "");
    char text[512] = "";
    signature_describe(&compiled.signature, text, sizeof text);
    CHECK_THAT(compiled.form == form && !strcmp(text, signature), "form %d, %s", compiled.form,
               text);
    CHECK(compiled.images[BUILD_PLAIN].bytes);
}

static bool holds_symbol(Blob image, const char *symbol) {
    return memmem(image.bytes, image.size, symbol, strlen(symbol) + 1);
}

static void test_kernels(void) {
    Case request = file_case(
        "kernels.cu",
        "#define BODY { *c = threadIdx.y + blockIdx.y; }\n"
        "struct View { int width; size_t height; double *at; static const int unused = 1; };\n"
        "extern \"C\" __global__ void __launch_bounds__(96) fixed(int a[][24], int **b, int *c) {\n"
        "    if (threadIdx.x < 3 * 100) *c = 1; } // after it\n"
        "__global__ void fill(float *c) BODY\n"
        "/* by columns */ __global__ void views(View a, View b, View v) { double *c = v.at; BODY "
        "}\n"
        "namespace lib { template <class T, int S> __global__ void mm(T *a, T *b, T *c, int n) {\n"
        "    extern __shared__ float pool[]; pool[n] = S; BODY } } // the end\n");
    expect_refusal(&request, "it has 3 kernels");
    CHECK(strstr(why.text, " fixed") && strstr(why.text, " views") && strstr(why.text, " fill"));
    TEXT_SET(request.entry, "view");
    expect_refusal(&request, "no kernel \"view\"");

    const Signature *signature = &compiled.signature;
    expect(&request, "all", FORM_KERNEL, "fixed(int *a, int **b, int *c)");
    CHECK(compiled.parts == 2 && signature->max_threads == 96 && signature->constants[0] == 300);
    CHECK(signature->fields[0].row_length == 24 && signature->fields[1].has_row_table);
    CHECK(signature->uses_thread_x && !signature->uses_thread_y && !*signature->comments);
    request.part = 1;
    expect(&request, "all", FORM_KERNEL,
           "views({int width, size_t height, double *at}, {int width, size_t height, double *at}, "
           "{int width, size_t height, double *at})");
    CHECK(signature->fields[2].offset == 16 && !signature->has_dynamic_shared);
    CHECK(strstr(signature->comments, "by columns") && !strstr(signature->comments, "the end"));

    request.part = 0;
    request.tile = (Tile){8, 8, 0};
    expect(&request, "lib::mm<float, GB_TILE_M>", FORM_KERNEL,
           "mm<float,8>(float *a, float *b, float *c, int n)");
    CHECK(signature->has_dynamic_shared &&
          holds_symbol(compiled.images[BUILD_PLAIN], signature->symbol));
}

static void test_a_long_list_is_whole(void) {
    char text[8192] = "";
    for (int i = 0; i < 40; i++)
        TEXT_APPEND(text, "__global__ void a_kernel_with_a_long_name_%d(int *, int *, int *) {}\n",
                    i);
    const Case request = file_case("many.cu", text);
    expect_refusal(&request, "more, which stderr lists");
    CHECK(strstr(compiled.messages, "many.cu:a_kernel_with_a_long_name_0\n") &&
          strstr(compiled.messages, "many.cu:a_kernel_with_a_long_name_39\n"));
}

static void test_a_fragment(void) {
    Case request = file_case(
        "fragment.cuh", "template <typename T, int TILE>\n"
                        "__global__ void mm(const half *a, const half *b, T *c, uint32_t n) {\n"
                        "    *c = FLT_MAX / TILE; }\n");
    expect(&request, "", FORM_KERNEL,
           "mm<float,16>(const half *a, const half *b, float *c, uint32_t n)");
    CHECK(!compiled.images[BUILD_STAGGERED].bytes);
}

static void test_a_program(void) {
    Case request = file_case(
        "program.cu",
        "struct Grid { int side; float4 *at; };\n"
        "__device__ double table[4][4];\n"
        "namespace { __global__ void mm(float *a, float *b, float *c) { *c = **table; } }\n"
        "__global__ void idle(Grid *grid) { grid->at->x = 0; __syncthreads(); }\n"
        "void reference(float *a, float *b, float *c) {}\n"
        "void solve(float *a, float *b, float *c, int n, cudaStream_t on) { mm<<<1, 1, 0, on>>>(a, "
        "b, c); "
        "}\n"
        "int main() { solve(0, 0, 0, 0, 0); }\n");
    expect(&request, "", FORM_PROGRAM, "()");
    CHECK(compiled.kernel_count == 2 && compiled.variable_count == 1);
    CHECK(!strcmp(compiled.variables->name, "table") &&
          compiled.variables->scalar.type == TYPE_F64);
    for (const Signature *kernel = compiled.kernels; kernel < compiled.kernels + 2; kernel++) {
        CHECK(holds_symbol(compiled.executable, kernel->symbol) &&
              holds_symbol(compiled.images[BUILD_STAGGERED], kernel->symbol));
        CHECK(strcmp(kernel->name, "idle") != 0 ||
              (kernel->pointee_count == 2 && kernel->pointees[1].leaf.type == TYPE_F32));
    }
    expect(&request, "mm", FORM_PROGRAM, "mm(float *a, float *b, float *c)");

    // Neither a size nor a launch can be forced on main().
    request.stated.size = true;
    expect(&request, "", FORM_FUNCTION, "solve(float *a, float *b, float *c, int n)");
    CHECK(!compiled.is_on_cpu && !compiled.takes_host_memory);
    request.launch.block = (Dim){16, 16, 1};
    expect(&request, "", FORM_KERNEL, "mm(float *a, float *b, float *c)");
}

static void test_a_wrapper_that_copies(void) {
    Case request = file_case(
        "wrapper.h",
        "__global__ void mm(const double *a, const double *b, double *c) {}\n"
        "static void launch(const double *a, const double *b, double *c) { mm<< <1, 1>> >(a, b, "
        "c); }\n"
        "static double *upload(const double *from) { double *to; cudaMalloc(&to, 8);\n"
        "    cudaMemcpy(to, from, 8, cudaMemcpyHostToDevice); return to; }\n"
        "namespace ops { template <class T> inline cudaError_t run(const T *x, const T *y, T *z,\n"
        "    int n, float *elapsed_ms, bool verbose = false) {\n"
        "    launch(upload(x), upload(y), z); return cudaSuccess; } }\n");
    request.stated.type = true;
    request.problem.type = request.problem.out = TYPE_F64;
    expect(&request, "", FORM_FUNCTION,
           "ops::run<double>(const double *x, const double *y, double *z, int n)");
    CHECK(!compiled.is_on_cpu && compiled.takes_host_memory);
}

static void test_a_wrapper_of_vectors(void) {
    Case request = file_case(
        "vectors.cu", "__global__ void mm() {}\n"
                      "template <std::integral T> using Rows = std::vector<std::vector<T>>;\n"
                      "Rows<int> run(Rows<int> a, const std::vector<int> *b, int n) {\n"
                      "    mm<<<1, 1>>>(); return a; }\n");
    expect(&request, "", FORM_FUNCTION,
           "run(vector<vector<int>> a, vector<int> b, int n, vector<vector<int>> result)");
    CHECK(compiled.takes_host_memory && !compiled.leaks);
}

// Inline assembly and the file's name put a user's text in PTX.
static void test_odd_ptx(void) {
    static const char *const odd[] = {".extern .shared",
                                      ".extern .shared .b8 [",
                                      "\t.file 1 \".extern .shared .entry x {\"",
                                      ".visible .entry ",
                                      ".entry k() {\n.maxntid ",
                                      ".func {",
                                      ".global",
                                      "\n\t.section\t.debug_info\n{\n.b}",
                                      "\n\t.section\t.debug_info\n{\n.b64 1,1,1,1\n}"};
    for (int i = 0; i < COUNT_OF(odd); i++) {
        Signature *kernels = NULL;
        Variable *variables = NULL;
        CHECK_THAT(ptx_kernels(odd[i], &kernels) <= 0 && !ptx_variables(odd[i], &variables), "%s",
                   odd[i]);
        free(kernels);
        free(variables);
    }
    Case request = file_case("x .extern .shared .entry y {.cu",
                             "__global__ void mm(float *a, float *b, float *c) {\n"
                             "    asm volatile(\"{\\n}\\n// }\\n\"); *c = blockIdx.y; }\n");
    expect(&request, "", FORM_KERNEL, "mm(float *a, float *b, float *c)");
    CHECK(compiled.signature.uses_block_y && !compiled.signature.has_dynamic_shared);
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
    file_case("own.h", "#define VALUE 16\n");
    request = file_case("own.cu", "#include \"own.h\"\n" PLAIN_KERNEL);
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
    CHECK(compiled.form == FORM_LAUNCHER &&
          memmem(library.bytes, library.size, "\0gemmbench_launch", 18));
}

int main(void) {
    char nvcc[PATH_MAX];
    if (!program_find("nvcc", nvcc))
        skip_test("nvcc is not installed");
    scratch_create(&folder);
    test_kernels();
    test_a_long_list_is_whole();
    test_a_fragment();
    test_a_program();
    test_a_wrapper_that_copies();
    test_a_wrapper_of_vectors();
    test_odd_ptx();
    test_awkward_names_and_fresh_headers();
    test_mistakes();
    test_launcher();
    compiled_free(&compiled);
    scratch_remove(&folder);
}
