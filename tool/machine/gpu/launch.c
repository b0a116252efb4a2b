#include "tool/machine/gpu/launch.h"

bool launch_allow_shared(CUfunction function, unsigned shared_bytes, Reason *why) {
    return driver_succeeded(
        gpu.driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      (int)shared_bytes),
        why);
}

static CUlaunchConfig configure(Geometry geometry, CUlaunchAttribute attributes[2]) {
    unsigned count = 0;
    if (geometry.cluster > 1)
        attributes[count++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                  .value.clusterDim = {geometry.cluster, 1, 1}};
    if (geometry.starts_early && gpu.device.arch >= 90)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                .value.programmaticStreamSerializationAllowed = 1};
    const Dim grid = geometry.grid, block = geometry.block;
    return (CUlaunchConfig){
        grid.x,     grid.y,     grid.z, block.x, block.y, block.z, geometry.shared_bytes,
        gpu.stream, attributes, count};
}

int launch_resident_clusters(CUfunction function, unsigned cluster) {
    const Geometry geometry = {
        {cluster, 1, 1}, {1, 1, 1}, cluster, gpu.device.shared_bytes_per_block, false};
    CUlaunchAttribute attributes[2];
    const CUlaunchConfig config = configure(geometry, attributes);
    Reason why;
    int count = 0;
    if (gpu.device.arch >= 90 && launch_allow_shared(function, geometry.shared_bytes, &why))
        gpu.driver.cuOccupancyMaxActiveClusters(&count, function, &config);
    return count;
}

bool launch_function(CUfunction function, Geometry geometry, void **args, Reason *why) {
    CUlaunchAttribute attributes[2];
    const CUlaunchConfig config = configure(geometry, attributes);
    return driver_succeeded(gpu.driver.cuLaunchKernelEx(&config, function, args, NULL), why);
}
