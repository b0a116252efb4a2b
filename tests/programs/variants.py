"""All the programs of the tests.

`python3 -m tests.programs.variants FOLDER` writes them out, with a manifest for verdicts.py.
"""

import csv
import sys
from pathlib import Path

from .edits import (
    ACCUMULATES,
    CAPTURED,
    COPY_C,
    OWN,
    Variant,
    before,
    plain,
)
from .right import RIGHT
from .wrong import WRONG

VARIANTS = RIGHT | WRONG
# These need more of CUDA than the simulator has.
GPU_VARIANTS = {
    "against_cublas": plain(
        before("#include <cstdio>", "#include <cublas_v2.h>\n"),
        before(
            "printf",
            "cublasHandle_t h; cublasCreate(&h); real one = 1, zero = 0; cublasSgemm(h, "
            "CUBLAS_OP_N, CUBLAS_OP_N, N, M, K, &one, d_b, N, d_a, K, &zero, d_c, N);" + COPY_C,
        ),
        cells=OWN + " parts=1",
    ),
    "captured": plain(CAPTURED, cells=OWN),
    "captured_never_cleared": plain(CAPTURED, ACCUMULATES, verdict="reads-c"),
    "registered": plain(
        {
            "cudaMalloc(&d_c, c_bytes);": "cudaHostRegister(c, c_bytes, "
            "cudaHostRegisterMapped); cudaHostGetDevicePointer(&d_c, c, 0);",
            COPY_C: "cudaDeviceSynchronize();",
        },
        cells=OWN,
    ),
    "managed_variables": Variant(
        "variables",
        {
            "__device__": "__managed__",
            "cudaMemcpyToSymbol(left, host, sizeof host);": "left[1][1] = 1;",
            "cudaMemcpyFromSymbol(host, result, sizeof host);": "cudaDeviceSynchronize();",
        },
        "ok",
        "m=48",
    ),
    "device_pointer_on_host": plain({"(double)c[0]": "(double)d_c[0]"}, verdict="transfer"),
    "wild_index": plain(
        {"c[row * n + col]": "c[(size_t)row * n * 100000000 + col]"},
        verdict="out-of-bounds",
        says=".cu:15",
    ),
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "manifest.csv").open("w", newline="") as manifest:
        writer = csv.writer(manifest)
        writer.writerow(["file", "status", "fault"])
        for name, variant in (VARIANTS | GPU_VARIANTS).items():
            file = variant.write(folder / f"{name}.cu")
            writer.writerow([file.name, variant.status, variant.verdict])
