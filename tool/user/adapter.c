#include "tool/user/adapter.h"

static void write_vector_type(const Field *field, FILE *source) {
    const bool is_unsigned = field->scalar.type == TYPE_I32 && !field->scalar.is_signed;
    // Vectors of any two 64-bit integers are alike in memory.
    const bool is_long = field->scalar.kind == VALUE_INTEGER && field->scalar.bytes == sizeof(long);
    const char *element = is_long       ? "long"
                          : is_unsigned ? "unsigned"
                                        : type_in_source(field->scalar.type);
    fprintf(source, field->vector_depth == 1 ? "std::vector<%s>" : "std::vector<std::vector<%s>>",
            element);
}

static void write_vectors(const Signature *signature, FILE *source) {
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        if (!field->vector_depth)
            continue;
        fputs("GemmbenchHeld<", source);
        write_vector_type(field, source);
        fprintf(source,
                ", %d> gemmbench_held_%d(gemmbench_value(%d) + %d, gemmbench_matrix(%d), %d);\n",
                field->vector_depth, i, field->parameter, field->offset, i,
                !field->points_to_const);
    }
}

static void write_argument(const Function *function, int index, Language language, FILE *source) {
    const Formal *formal = &function->formals[index];
    char type[128];
    if (language == LANGUAGE_C)
        TEXT_SET(type, "%s", formal->type);
    else
        TEXT_SET(type, "GemmbenchParameter<gemmbench_type_0, %d>::GemmbenchType", index);
    if (formal->passing == PASS_CUBLAS)
        fputs("gemmbench_handle", source);
    else if (formal->passing == PASS_ADDRESS)
        fprintf(source, "(%s)gemmbench_value(%d)", type, formal->slot);
    else if (formal->passing == PASS_ARRAY)
        fprintf(source, "**(%s **)gemmbench_value(%d)", type, formal->slot);
    else
        fprintf(source, "*(%s *)gemmbench_value(%d)", type, formal->slot);
}

static void write_call(const Function *function, Language language, FILE *source) {
    if (function->first_formal) {
        fputs("(", source);
        write_argument(function, function->first_formal - 1, language, source);
        fputs(").", source);
    }
    fprintf(source, "%s%s(", language == LANGUAGE_C ? "" : "::", function->signature.name);
    for (int i = function->first_formal;
         i < function->formal_count && function->formals[i].passing != PASS_NOTHING; i++) {
        fputs(i > function->first_formal ? ", " : "", source);
        write_argument(function, i, language, source);
    }
    fputs(");\n", source);
}

// A function may return its result, or point a matrix that it was given at memory of its own.
static void write_takings(const Function *function, FILE *source) {
    const Signature *signature = &function->signature;
    const Field *result = &function->result;
    const int given = signature->field_count - (function->returns >= RETURNS_MATRIX);
    for (int i = 0; i < given; i++) {
        const Field *field = &signature->fields[i];
        if (field->is_pointer && !field->points_to_const && !field->vector_depth &&
            !field->is_embedded)
            fprintf(source,
                    "if (gemmbench_matrix(%d)->at) "
                    "gemmbench_take(gemmbench_value(%d) + %d, %d, gemmbench_matrix(%d));\n",
                    i, field->parameter, field->offset, field->has_row_table, i);
    }
    if (function->returns == RETURNS_ERROR)
        fputs("gemmbench_note(\"it returns the error: \", gemmbench_result);\n", source);
    if (function->returns < RETURNS_MATRIX)
        return;
    char place[64];
    TEXT_SET(place, "(const char *)%sgemmbench_result + %d",
             function->returns == RETURNS_MATRIX ? "&" : "", result->offset);
    if (function->returns == RETURNS_MATRIX_ADDRESS)
        fputs("if (!gemmbench_result) gemmbench_fail(\"it returns a null pointer\", \"\"); else\n",
              source);
    if (result->elements) {
        fprintf(source, "gemmbench_take_inline(%s, %lld, gemmbench_matrix(%d));\n", place,
                (long long)result->elements * result->scalar.bytes, given);
    } else if (result->vector_depth) {
        fputs("{ typedef ", source);
        write_vector_type(result, source);
        fprintf(source,
                " gemmbench_vector; GemmbenchVector<gemmbench_vector, %d>::store("
                "*(const gemmbench_vector *)(%s), gemmbench_matrix(%d), false); }\n",
                result->vector_depth, place, given);
    } else {
        fprintf(source, "gemmbench_take(%s, %d, gemmbench_matrix(%d));\n", place,
                result->has_row_table, given);
    }
}

void adapter_write(const Outline *outline, const Function *function, Language language,
                   FILE *source) {
    const bool is_c = language == LANGUAGE_C;
    function_declare(outline, function, language, 0, source);
    // A C99 `inline` function is not emitted until it is declared without that word.
    if (is_c)
        fprintf(source, "extern __typeof__(%s) %s;\n", function->name, function->name);
    fputs("#ifndef __OPTIMIZE__\n__attribute__((visibility(\"default\"))) int " UNOPTIMISED_SYMBOL
          ";\n#endif\n",
          source);
    fputs("static void gemmbench_call(void) {\n", source);
    for (int i = 0; i < function->formal_count; i++)
        if (function->formals[i].passing == PASS_CUBLAS)
            fputs("static cublasHandle_t gemmbench_handle;\n"
                  "if (!gemmbench_handle) cublasCreate(&gemmbench_handle);\n",
                  source);
    write_vectors(&function->signature, source);
    if (function->returns != RETURNS_NOTHING)
        fprintf(source, "%s gemmbench_result = ", is_c ? "__auto_type" : "auto &&");
    write_call(function, language, source);
    write_takings(function, source);
    if (function->traits.uses_gpu && language == LANGUAGE_CUDA)
        fputs("gemmbench_note(\"a CUDA call of its own fails: \", cudaGetLastError());\n", source);
    fprintf(source,
            "}\n%s __attribute__((visibility(\"default\"))) void " ADAPTER_SYMBOL
            "(struct GemmbenchArguments *gemmbench_given) {\n"
            "gemmbench_arguments = gemmbench_given; %s; gemmbench_arguments = 0; }\n",
            is_c ? "" : "extern \"C\"",
            is_c ? "gemmbench_call()" : "gemmbench_catch(gemmbench_call)");
}
