// Guard pages: memory mapped into the middle of a larger reservation of addresses.
#include "tool/machine/gpu/context.h"
#include "tool/machine/gpu/probe.h"

// Beyond the reach of any 32-bit index into doubles.
#define GUARD_BYTES ((size_t)32 << 30)

bool gpu_guarded_allocate(size_t bytes, Span *span) {
    const Driver *driver = &gpu.driver;
    const CUmemLocation here = {CU_MEM_LOCATION_TYPE_DEVICE, gpu.index};
    const CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = here};
    const CUmemAccessDesc access = {here, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t page = 0;
    CUdeviceptr reserved = 0;
    if (driver->cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM))
        return false;
    bytes = ROUND_UP(bytes, page);
    if (driver->cuMemAddressReserve(&reserved, bytes + 2 * GUARD_BYTES, 0, 0, 0))
        return false;
    const CUdeviceptr start = reserved + GUARD_BYTES;
    *span = (Span){(char *)start, bytes}; // NOLINT(performance-no-int-to-ptr)

    CUmemGenericAllocationHandle memory;
    const bool created = !driver->cuMemCreate(&memory, bytes, &kind, 0);
    const bool usable = created && !driver->cuMemMap(start, bytes, 0, memory, 0) &&
                        !driver->cuMemSetAccess(start, bytes, &access, 1);
    if (created)
        driver->cuMemRelease(memory); // the mapping keeps it
    if (usable)
        REQUIRE(cudaMemset(span->start, 0, bytes));
    else
        gpu_guarded_release(*span);
    return usable;
}

void gpu_guarded_release(Span span) {
    const CUdeviceptr start = (CUdeviceptr)span.start;
    cudaDeviceSynchronize();
    gpu.driver.cuMemUnmap(start, span.bytes);
    gpu.driver.cuMemAddressFree(start - GUARD_BYTES, span.bytes + 2 * GUARD_BYTES);
}
