// Learns what any runner launches, cuBLAS included, by recording one call as a graph.
#include "tool/machine/gpu/burst.h"
#include "tool/machine/gpu/context.h"
#include "tool/machine/gpu/probe.h"

#include <dlfcn.h>

#define NODE_LIMIT 64

static void *optional_call(const char *name) {
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

// Drivers before 12.3 cannot say.
static const char *function_name(CUfunction function) {
    CUresult (*get_name)(const char **, CUfunction) = NULL;
    *(void **)&get_name = optional_call("cuFuncGetName");
    const char *name = NULL;
    return get_name && !get_name(&name, function) ? name : "a kernel";
}

static int attribute(CUfunction function, CUfunction_attribute which) {
    int value = 0;
    gpu.driver.cuFuncGetAttribute(&value, which, function);
    return value;
}

// False for a node that is no kernel.
static bool describe_node(CUgraphNode node, Usage *usage) {
    CUDA_KERNEL_NODE_PARAMS launch = {0};
    if (gpu.driver.cuGraphKernelNodeGetParams(node, &launch) ||
        (!launch.func && gpu.driver.cuKernelGetFunction(&launch.func, launch.kern)))
        return false;
    *usage = (Usage){.grid = {launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                     .block = {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                     .registers = attribute(launch.func, CU_FUNC_ATTRIBUTE_NUM_REGS),
                     .local_bytes = attribute(launch.func, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
                     .static_shared = attribute(launch.func, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                     .dynamic_shared = (int)launch.sharedMemBytes};
    TEXT_SET(usage->name, "%s", function_name(launch.func));
    gpu.driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &usage->blocks_per_sm, launch.func,
        (int)(launch.blockDimX * launch.blockDimY * launch.blockDimZ), launch.sharedMemBytes);
    return true;
}

int gpu_usage(Runner *runner, Operands operands, Usage *usages, int limit) {
    cudaGraph_t graph = gpu_record(runner, &operands, 1, 1);
    cudaGraphNode_t nodes[NODE_LIMIT];
    size_t node_count = NODE_LIMIT;
    int count = 0;
    if (!graph)
        return 0;
    REQUIRE(cudaGraphGetNodes(graph, nodes, &node_count));
    for (size_t i = 0; i < MIN(node_count, NODE_LIMIT) && count < limit; i++)
        count += describe_node(nodes[i], &usages[count]);
    cudaGraphDestroy(graph);
    return count;
}

void gpu_start_profile(void) {
    // Not every toolkit has its header.
    CUresult (*start)(void) = NULL;
    *(void **)&start = optional_call("cuProfilerStart");
    if (start)
        start();
}
