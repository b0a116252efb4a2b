#include "lib/runtime/step.h"

#include "lib/runtime/function.h"

static void *resolve(const Arguments *arguments, Address address) {
    char *buffer = arguments->buffers[address.buffer];
    return buffer ? buffer + address.offset : NULL;
}

// The type matters when TMA adds to C, and for tf32, to which TMA rounds each f32 where the tensor
// cores would truncate it.
static CUtensorMapDataType map_type(Type type) {
    switch (type) {
    case TYPE_F64:
        return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    case TYPE_F32:
        return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case TYPE_TF32:
        return CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
    case TYPE_F16:
        return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case TYPE_BF16:
        return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case TYPE_I32:
        return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    default:
        return CU_TENSOR_MAP_DATA_TYPE_UINT8;
    }
}

static bool encode_map(const Driver *driver, const TensorMap *map, void *base, CUtensorMap *encoded,
                       Reason *why) {
    static const cuuint32_t unit_strides[] = {1, 1, 1, 1, 1};
    const CUtensorMapSwizzle swizzle = map->swizzle_bytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
                                       : map->swizzle_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                       : map->swizzle_bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                                                                  : CU_TENSOR_MAP_SWIZZLE_NONE;
    return driver_check(driver,
                        driver->cuTensorMapEncodeTiled(encoded, map_type(map->type), map->rank,
                                                       base, map->size, map->stride_bytes, map->box,
                                                       unit_strides, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                                       swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                                       CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                        why);
}

bool step_launch(const Gpu *gpu, const Step *step, CUfunction function, const Arguments *arguments,
                 CUstream stream, Reason *why) {
    const Problem *problem = arguments->problem;
    _Alignas(128) unsigned char parameters[STEP_PARAMETER_BYTES];
    memcpy(parameters, step->parameters, sizeof parameters);
    for (int i = 0; i < step->binding_count; i++) {
        const Binding *binding = &step->bindings[i];
        void *member = parameters + binding->offset;
        if (binding->kind == BINDING_ADDRESS)
            *(void **)member = resolve(arguments, binding->address);
        else if (binding->kind == BINDING_SCALARS)
            shape_set_scalars(member, problem);
        else if (!encode_map(&gpu->driver, &binding->map, resolve(arguments, binding->map.base),
                             member, why))
            return false;
    }
    const Geometry geometry = {step->grid, step->block, step->cluster, step->shared_bytes,
                               step->dependent_launch && gpu->device.arch >= HOPPER_ARCH};
    return function_launch(&gpu->driver, function, geometry, stream, (void *[]){parameters}, why);
}
