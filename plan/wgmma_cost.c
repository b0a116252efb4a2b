// How long a wgmma kernel takes. Times are in clocks of an SM.
#include "plan/estimate.h"
#include "plan/wgmma_design.h"

double design_seconds(const Device *device, const Product *product, const Design *design) {
    const Problem *problem = &product->problem;
    const TileOrder *order = &design->order;
    const double m = design->tile_m, n = design->tile_n,
                 sms = design->clusters * design->cluster_m * design->cluster_n;
    const double instructions =
        (product->packed.scheme.kind == SCHEME_HALVES ? 6 : 4) * m / SLAB_ROWS;
    const double tensor = instructions * fmax(n / 2, 16 + n / 4);
    const double fetched = m * ROW_BYTES / design->cluster_n +
                           (design->stage_bytes - m * ROW_BYTES) / design->cluster_m;
    const double feed = fmax(design->stage_bytes / 60.0, fetched * sms / 3000);
    const double block =
        fmax(fmax(tensor, feed), 1500.0 / design->stages) + 0.15 * fmin(tensor, feed) + 40;
    const double epilogue =
        500 + m * n * type_bytes(problem->out) / (product->c_pitch % 16 ? 32 : 64);
    double clocks =
        CEIL_DIV(order->whole_tiles, design->clusters) * (order->blocks * block + epilogue);
    if (order->share) {
        const double helpers =
            ceil((double)order->blocks / order->share) - (order->blocks % order->share == 0);
        clocks += order->share * block + epilogue * ceil((double)order->share / order->blocks) +
                  2000 + (1 + helpers) * (300 + m * n * 4 / 48);
    }
    const double bytes = (double)product->packed.a.item_bytes * product->packed.a.items +
                         (double)product->packed.b.item_bytes * product->packed.b.items +
                         (double)product->c_pitch * problem->m * problem->batch;
    const double compute = clocks / (0.88e6 * device->clock_mhz),
                 memory = bytes / memory_rate(device);
    return LAUNCH_SECONDS + fmax(compute, memory) + 0.1 * fmin(compute, memory);
}
