#include "lib/runtime/function.h"

bool function_allow_shared(const Driver *driver, CUfunction function, size_t shared_bytes,
                           Reason *why) {
    return driver_check(driver,
                        driver->cuFuncSetAttribute(function,
                                                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                   (int)shared_bytes),
                        why);
}

static CUlaunchConfig configure(Geometry geometry, CUstream stream,
                                CUlaunchAttribute attributes[2]) {
    unsigned count = 0;
    if (geometry.cluster > 1)
        attributes[count++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                  .value.clusterDim = {geometry.cluster, 1, 1}};
    if (geometry.dependent_launch)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                .value.programmaticStreamSerializationAllowed = 1};
    const Dim grid = geometry.grid, block = geometry.block;
    return (CUlaunchConfig){
        grid.x, grid.y,     grid.z, block.x, block.y, block.z, geometry.shared_bytes,
        stream, attributes, count};
}

int function_resident_clusters(const Driver *driver, CUfunction function, unsigned cluster,
                               size_t shared_bytes) {
    const Geometry geometry = {{cluster, 1, 1}, {1, 1, 1}, cluster, shared_bytes, false};
    CUlaunchAttribute attributes[2];
    const CUlaunchConfig config = configure(geometry, NULL, attributes);
    int count = 0;
    driver->cuOccupancyMaxActiveClusters(&count, function, &config);
    return count;
}

bool function_launch(const Driver *driver, CUfunction function, Geometry geometry, CUstream stream,
                     void **args, Reason *why) {
    CUlaunchAttribute attributes[2];
    const CUlaunchConfig config = configure(geometry, stream, attributes);
    return driver_check(driver, driver->cuLaunchKernelEx(&config, function, args, NULL), why);
}
