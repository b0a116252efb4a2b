"""`skinny` and `tiny` on the CPU. It has no clusters, so these plans are for sm_80."""

import itertools

import pytest

from test_shim import (
    COMPLEX_SCALARS,
    LAYOUTS,
    TENSOR_TYPES,
    TYPES,
    all_right,
    case,
    shim,
    shim_command,
)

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


@pytest.mark.parametrize("workers", [BY_THREADS, BY_WARPS])
@pytest.mark.parametrize("types", ["c64:c64", "c128:c128"])
def test_complex_products(all_right, workers, types):
    how = f"{workers} {COMPLEX_SCALARS}"
    # c64 reaches the tensor cores only from K = 64.
    size = "7x5x69" if (workers, types) == (BY_WARPS, "c64:c64") else "7x5x9"
    all_right(
        [
            case("tiny", size, types, "cn", settings=f"{how} OFFSET_A=1 LDC=6", batch=41),
            case("skinny", "19x21x203", types, "nc", "0x0x16", f"{how} SPLITS=3", beta=3),
        ]
    )


def for_all(name, *values):
    return " ".join(
        f"{name}{operand}={value}" for operand, value in zip("ABC", values, strict=True)
    )


# Of 5 products of 16x16x64 in the layout nt, whose stored lines have 64, 64 and 16 elements.
STORAGES = {
    "aligned padding": for_all("LD", 80, 96, 32),
    "small gaps": for_all("LD", 65, 66, 17),
    "wide odd gaps": for_all("LD", 101, 99, 41),
    "padded items": for_all("STRIDE_", 1025, 1100, 259),
    "heads": for_all("LD", 320, 333, 83) + " " + for_all("STRIDE_", 64, 65, 16),
    "shared and overlapping": "STRIDE_A=0 STRIDE_B=3 OFFSET_A=9",
    "misaligned": for_all("OFFSET_", 9, 11, 13),
}


@pytest.mark.parametrize(("turn", "storage"), list(enumerate(STORAGES.values())), ids=STORAGES)
def test_storage(all_right, turn, storage):
    types = itertools.islice(itertools.cycle(["f32:f32", "i8:i32", "f16:f16"]), turn, None)
    ways = [("tiny", "0x0x0", BY_THREADS), ("tiny", "0x0x0", BY_WARPS)]
    ways.append(("skinny", "16x8x32", f"{BY_WARPS} SPLITS={1 + turn % 2}"))
    all_right(
        [
            case(kernel, "16x16x64", next(types), "nt", tile, f"{how} {storage}", batch=5, beta=3)
            for kernel, tile, how in ways
        ]
    )


@pytest.mark.parametrize("beta", [0, 3])
def test_every_element_gets_the_bias_of_its_column(all_right, beta):
    how = "ARCH=80 EPILOGUE=2"
    all_right(
        [
            case("tiny", "5x7x3", "f16:f16", settings=how, batch=40, beta=beta),
            case("skinny", "19x77x16", "bf16:f32", "nn", "16x32x0", how, beta=beta),
            case("skinny", "3x21x300", tile="0x0x32", settings=f"{how} SPLITS=3", beta=beta),
        ]
    )


@pytest.mark.parametrize("layout", ["nt", "tn"])
def test_aligned_lines_of_odd_length(all_right, layout):
    padded = f"{BY_WARPS} {for_all('LD', 208, 208, 40)}"
    all_right([case("skinny", "19x37x203", "f16:f32", layout, "16x32x64", padded)])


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


@pytest.mark.parametrize("layout", ["nn", "nc", "cn", "cc"])
@pytest.mark.parametrize("outliers", [0, 5], ids=["as f16", "as tf32"])
def test_c64_halves_keep_every_sign(all_right, layout, outliers):
    how = f"{BY_WARPS} OUTLIERS={outliers}"
    (answer,) = all_right([case("skinny", "19x21x75", "c64:c64", layout, "16x16x32", how)])
    assert "HALVES=1" in answer
