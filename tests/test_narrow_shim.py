"""`skinny` and `tiny` on the CPU. It has no clusters, so these plans are for sm_80."""

import itertools

import pytest

from test_shim import LAYOUTS, TENSOR_TYPES, TYPES, all_right, case, shim, shim_command

__all__ = ["all_right", "shim", "shim_command"]  # fixtures

BY_THREADS, BY_WARPS = "ARCH=80 TENSOR=0", "ARCH=80 TENSOR=1"


@pytest.mark.parametrize("types", ["f32:f32", *TENSOR_TYPES])
def test_skinny_on_tensor_cores(all_right, types):
    shapes = itertools.product(["19x37x203", "16x48x160"], ["nt", "tn"])
    all_right(
        [case("skinny", size, types, layout, "16x32x64", BY_WARPS) for size, layout in shapes]
    )


def test_skinny_on_ordinary_cores(all_right):
    sizes = itertools.cycle(["1x259x3", "3x70x1030", "130x4x64", "1x1x1", "2x1x4099"])
    cases = zip(sizes, TYPES, itertools.cycle(LAYOUTS))
    all_right([case("skinny", *shape, settings=BY_THREADS, batch=2) for shape in cases])


@pytest.mark.parametrize("workers", [BY_THREADS, BY_WARPS])
def test_a_second_kernel_gathers_split_sums(all_right, workers):
    shape = ("9x21x1301", "f16:f16", "nn", "0x0x32", f"{workers} SPLITS=11")
    (answer,) = all_right([case("skinny", *shape, batch=2, alpha=-2, beta=3)])
    assert "SPLITS=11 CLUSTER=1" in answer


@pytest.mark.parametrize(("workers", "types"), [(BY_THREADS, TYPES), (BY_WARPS, TENSOR_TYPES)])
def test_tiny(all_right, workers, types):
    sizes = itertools.cycle(["3x5x7", "8x8x8", "17x9x33", "1x1x70", "16x16x32"])
    cases = zip(sizes, types, itertools.cycle(LAYOUTS))
    all_right([case("tiny", *shape, settings=workers, batch=131) for shape in cases])
    all_right([case("tiny", "7x3x66", settings=workers, batch=9, alpha=-2, beta=3)])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (case("skinny", "8x8x100", tile="8x8x6"), "a multiple of 4"),
        (case("skinny", "999x999x8", tile="512x512x0"), "registers and shared memory"),
        (case("skinny", "8x8x2000000000", tile="8x8x2000000000"), "registers and shared memory"),
        (case("skinny", "8x8x8", "i32:i32", settings="TENSOR=1"), "tensor cores"),
        (case("tiny", "128x128x128"), "196608 bytes"),
        (case("tiny", "8x8x8", tile="4x4x0"), "a whole matrix"),
    ],
)
def test_refusals_give_their_reason(shim, line, reason):
    (answer,) = shim([line])
    assert answer.startswith("skipped")
    assert reason in answer
