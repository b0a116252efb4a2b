#include "lib/base/type.h"

#include <float.h>

static const TypeInfo types[TYPE_COUNT] = {
    [TYPE_F64] = {"f64",
                  "fp64 float64 double",
                  {8, 11, 52, -DBL_MAX, DBL_MAX},
                  TYPE_F64,
                  TYPE_F64,
                  TYPE_F64},
    [TYPE_F32] = {"f32",
                  "fp32 float32 float single",
                  {4, 8, 23, -FLT_MAX, FLT_MAX},
                  TYPE_F32,
                  TYPE_F32,
                  TYPE_F32},
    [TYPE_TF32] =
        {"tf32", "tfloat32", {4, 8, 23, -FLT_MAX, FLT_MAX}, TYPE_F32, TYPE_TF32, TYPE_TF32},
    [TYPE_F16] =
        {"f16", "fp16 float16 half", {2, 5, 10, -65504, 65504}, TYPE_F32, TYPE_F16, TYPE_F32},
    [TYPE_BF16] =
        {"bf16", "bfloat16", {2, 8, 7, -0x1.FEp127, 0x1.FEp127}, TYPE_F32, TYPE_BF16, TYPE_F32},
    [TYPE_E4M3] = {"e4m3",
                   "fp8 f8 float8 fp8e4m3 e4m3fn",
                   {1, 4, 3, -448, 448},
                   TYPE_F32,
                   TYPE_BF16,
                   TYPE_F32},
    [TYPE_I32] =
        {"i32", "int32 int s32", {4, 0, 0, INT32_MIN, INT32_MAX}, TYPE_I32, TYPE_I32, TYPE_I32},
    [TYPE_I8] = {"i8", "int8 s8", {1, 0, 0, INT8_MIN, INT8_MAX}, TYPE_I32, TYPE_I32, TYPE_I32},
    [TYPE_U8] = {"u8", "uint8 byte", {1, 0, 0, 0, UINT8_MAX}, TYPE_I32, TYPE_I32, TYPE_FOLD8},
    [TYPE_FOLD8] = {"fold8", "", {1, 0, 0, 0, UINT8_MAX}, TYPE_I32, TYPE_FOLD8, TYPE_FOLD8},
    [TYPE_C64] = {"c64", "complex64", {4, 8, 23, -FLT_MAX, FLT_MAX}, TYPE_C64, TYPE_C64, TYPE_C64},
    [TYPE_C128] =
        {"c128", "complex128", {8, 11, 52, -DBL_MAX, DBL_MAX}, TYPE_C128, TYPE_C128, TYPE_C128},
};

const TypeInfo *type_info(Type type) {
    return &types[type];
}

const char *type_name(Type type) {
    return types[type].name;
}

int type_bytes(Type type) {
    return types[type].format.bytes * type_parts(type);
}

int type_parts(Type type) {
    return type_is_complex(type) ? 2 : 1;
}

Type type_part(Type type) {
    return type == TYPE_C64 ? TYPE_F32 : type == TYPE_C128 ? TYPE_F64 : type;
}

bool type_is_complex(Type type) {
    return type_part(type) != type;
}

bool type_is_integer(Type type) {
    return format_is_integer(types[type].format);
}
