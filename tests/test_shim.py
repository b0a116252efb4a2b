"""The kernels' real source, run through their real plans on the CPU by tests/shim."""

import itertools
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYOUTS = ["nn", "nt", "tn", "tt"]
TENSOR_TYPES = ["f64:f64", "tf32:tf32", "f16:f32", "bf16:bf16", "e4m3:bf16", "i8:i32", "u8:fold8"]
TYPES = ["f32:f32", "i32:i32", "f16:f16", *TENSOR_TYPES]


def case(kernel, size, types="f32:f32", layout="nn", tile="0x0x0", settings="", **more):
    """A line for tests/shim/run.c."""
    batch, alpha, beta = more.get("batch", 1), more.get("alpha", 1), more.get("beta", 0)
    words = [kernel, more.get("op", "gemm"), *types.split(":"), layout, size, batch, alpha, beta]
    return " ".join(map(str, [*words, tile, *settings.split()])) + "\n"


@pytest.fixture
def shim_command(sanitized, tmp_path):
    if not shutil.which("c++"):
        pytest.skip("the shim needs a C++ compiler")
    return [sanitized / "tests/shim/run", tmp_path]


@pytest.fixture
def shim(shim_command, run):
    """shim(cases): an answer for each."""

    def answers(cases):
        lines = run(*shim_command, input="".join(cases), cwd=ROOT, code=0).stdout.splitlines()
        assert len(lines) == len(cases)
        return lines

    return answers


@pytest.fixture
def all_right(shim):
    def check(cases):
        answers = shim(cases)
        failures = [pair for pair in zip(cases, answers, strict=True) if pair[1][:3] != "ok "]
        assert not failures
        return answers

    return check


@pytest.mark.lengthy
@pytest.mark.parametrize("kernel", ["naive", "coalesced", "tiled", "outer", "warp"])
def test_portable_rungs(all_right, kernel):
    pairs = [("f32:f32", layout) for layout in LAYOUTS] + list(
        zip(TYPES[1:], itertools.cycle(LAYOUTS))
    )
    sizes = ["1x1x1", "1x259x3", "131x35x17", "33x131x65"]
    all_right([case(kernel, size, *pair, "32x32x0") for pair in pairs for size in sizes])
    all_right([case(kernel, "131x261x19", batch=2, alpha=-2, beta=3)])


COMPLEX_SCALARS = "ALPHA_IMAG=2 BETA_IMAG=-1"


def test_the_plainest_rung_takes_every_kind_of_product(all_right):
    all_right(
        [
            case("coalesced", "33x35x17", "c64:c64", "cn", settings=COMPLEX_SCALARS, batch=2),
            case("coalesced", "33x35x17", "c128:c128", "tc", beta=3),
            case("coalesced", "70x35x17", "i8:i32", settings="GROUPS=5", beta=3),
            case("coalesced", "9x131x260", "e4m3:f32", "nt", settings="SCALING=1 GROUPS=3"),
            case("coalesced", "9x131x260", "e4m3:f32", "tn", settings="SCALING=2 GROUPS=3"),
        ]
    )


@pytest.mark.parametrize(
    ("kernel", "tiles"),
    [
        ("naive", ["1x1x0", "3x7x0"]),
        ("coalesced", ["5x200x0"]),
        ("tiled", ["2x2x0", "7x3x5", "8x32x100"]),
        ("outer", ["1x1x1", "35x50x3", "128x256x8"]),
        ("warp", ["16x32x8", "48x96x24", "128x128x0", "128x256x0"]),
    ],
)
def test_any_tile_that_fits(all_right, kernel, tiles):
    all_right([case(kernel, "132x68x44", tile=tile) for tile in tiles])


@pytest.mark.parametrize("types", TENSOR_TYPES)
def test_mma_in_every_layout_and_alignment(all_right, types):
    cases = [case("mma", "48x80x144", types, layout, "32x64x0") for layout in LAYOUTS]
    cases += [
        case("mma", "67x35x261", types, layout, "48x32x0", "PACK=0", batch=2)
        for layout in ("nt", "tn")
    ]
    all_right(
        [
            *cases,
            case("mma", "1x1x1", types, settings="PACK=0"),
            case("mma", "140x72x36", types, "nn", "128x128x0", "PACK=0"),
        ]
    )


@pytest.mark.parametrize(("kernel", "types"), [("warp", "i32:i32"), ("mma", "bf16:f32")])
def test_slices_of_k_are_joined(all_right, kernel, types):
    # With one block to each of four SMs, nine tiles are two whole waves and one to be sliced.
    sizes = ["20x24x400", "96x88x392", "96x88x328"]
    settings = "SLICES=3 RESIDENT_BLOCKS=1"
    answers = all_right(
        [case(kernel, size, types, "nn", "32x32x0", settings, beta=1) for size in sizes]
    )
    assert all("SLICED=1" in answer for answer in answers)


@pytest.mark.parametrize("types", ["f16:f32", "i8:i32", "f64:f64"])
def test_mma_on_packed_copies(all_right, types):
    cases = [
        case("mma", "19x21x75", types, way, settings="PACK=1", batch=3) for way in ("nn", "tt")
    ]
    assert all("PADDED=1" in answer for answer in all_right(cases))


# For 35x42x52 in any layout: padding, with lines that start aligned or not; misaligned bases;
# items side by side, shared and overlapping.
STORAGES = [
    "LDA=64 LDB=64 LDC=48",
    "LDA=53 LDB=57 LDC=43 OFFSET_A=9 OFFSET_B=11 OFFSET_C=3",
    "LDA=160 LDB=192 LDC=128 STRIDE_A=52 STRIDE_B=64 STRIDE_C=42",
    "STRIDE_A=5 STRIDE_B=0 STRIDE_C=1500 OFFSET_B=8",
]


@pytest.mark.parametrize(
    ("kernel", "types", "settings"),
    [
        ("naive", "f32:f32", ""),
        ("tiled", "f16:f16", ""),
        ("outer", "i8:i32", ""),
        ("warp", "f32:f32", ""),
        ("mma", "bf16:bf16", "PACK=0"),
        ("mma", "e4m3:f32", "PACK=0"),
        ("mma", "f16:f32", "PACK=1"),
        ("mma", "f64:f64", "PACK=0"),
    ],
)
def test_operands_may_lie_anywhere(all_right, kernel, types, settings):
    all_right(
        [
            case(kernel, "35x42x52", types, way, "32x32x0", f"{settings} {lies}", batch=3, beta=2)
            for way, lies in zip(["tn", "nt", "nn", "tt"], STORAGES, strict=True)
        ]
    )


def test_add_and_split_take_operands_that_lie_anywhere(all_right):
    cases = [case("add", "35x42x1", settings=lies, op="add", batch=3) for lies in STORAGES]
    cases.append(case("add", "35x42x1", settings="OFFSET_A=2 OFFSET_C=4", op="add"))
    lies = "ARCH=80 LDA=301 LDB=303 LDC=23 OFFSET_A=3 OFFSET_B=2 STRIDE_B=0"
    all_right([*cases, case("split", "19x21x259", "f32:f32", "nt", settings=lies, batch=2)])


@pytest.mark.parametrize(
    ("kernel", "types", "settings"),
    [
        ("coalesced", "f32:f32", "EPILOGUE=1"),
        ("outer", "f64:f64", "EPILOGUE=2"),
        ("warp", "f32:f32", "EPILOGUE=2 SLICES=2"),
        ("mma", "f16:f16", "EPILOGUE=1"),
    ],
)
def test_epilogues(all_right, kernel, types, settings):
    all_right([case(kernel, "35x42x52", types, tile="32x32x0", settings=settings, beta=2)])


@pytest.mark.lengthy
def test_split_without_wgmma(all_right):
    variants = [("0x0x0", "ARCH=80"), ("64x64x64", "ARCH=89 SLICES=2"), ("0x0x0", "ARCH=75")]
    answers = all_right(
        [
            case("split", "68x36x300", "f32:f32", "nn", *variant, batch=3, beta=2)
            for variant in variants
        ]
    )
    assert all("RUNG_MMA_HALVES" in answer and "GATED=3" in answer for answer in answers)


@pytest.mark.parametrize(
    ("size", "gap", "outcome"),
    [
        ("100x70x128", 1, "fell-back"),
        ("100x1x128", 50, "whole"),
        ("100x1x300", 50, "whole"),
        ("100x70x300", 50, "abandoned"),
        ("100x70x300", 1, "fell-back"),
    ],
)
def test_split_repairs_what_cutting_loses(all_right, size, gap, outcome):
    settings = f"ARCH=80 OUTLIERS={gap}"
    (answer,) = all_right([case("split", size, tile="32x32x0", settings=settings, beta=2)])
    assert answer.split()[1] == outcome


def test_plans_for_turing(all_right):
    pairs = [("warp", "f32:f32"), ("warp", "f64:f64"), ("mma", "f16:f16")]
    all_right(
        [case(kernel, "68x36x100", types, settings="ARCH=75 PACK=0") for kernel, types in pairs]
    )


@pytest.mark.parametrize("kernel", ["add", "naive", "coalesced"])
def test_add(all_right, kernel):
    pairs = zip(["f64:f64", "i8:i32", "bf16:bf16", "f32:f32", "u8:fold8"], itertools.cycle(LAYOUTS))
    sizes = ["1x1x1", "67x131x1"]
    all_right([case(kernel, size, *pair, op="add", batch=3) for pair in pairs for size in sizes])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (case("tiled", "8x8x8", tile="48x48x0"), "48x48 is 2304 threads; the limit is 1024"),
        (case("tiled", "8x8x8", tile="32x32x4000"), "bytes of shared memory"),
        (case("tiled", "90000x90000x1", tile="1x1x0"), "8100000000 blocks"),
        (case("outer", "8x8x8", tile="256x256x0"), "bytes of registers"),
        (case("outer", "8x8x8", tile="37x41x0"), "1517 threads of 1x1"),
        (case("warp", "8x8x8", tile="24x32x0"), "16x32 at a time"),
        (case("warp", "8x8x8", tile="256x256x0"), "registers"),
        (case("warp", "8x8x8", tile="128x128x2000000000"), "the limit is 4096"),
        (case("mma", "8x8x8", "f16:f16", tile="64x64x48"), "32 of K at a time"),
        (case("mma", "8x8x8", "f16:f16", tile="128x128x1024"), "bytes of shared memory"),
        (case("mma", "8x8x8"), "tensor cores have no f32"),
        (case("mma", "8x8x8", "bf16:bf16", settings="ARCH=75"), "needs sm_80"),
        (case("split", "8x8x8", "f64:f64", settings="ARCH=80"), "only f32"),
        (case("add", "8x8x8"), "--op add"),
    ],
)
def test_refusals_give_their_reason(shim, line, reason):
    (answer,) = shim([line])
    assert answer.startswith("skipped")
    assert reason in answer


@pytest.mark.parametrize(
    ("kernel", "file", "right", "faulty", "report"),
    [
        ("tiled", "tiled.cuh", "__syncthreads(); // nobody overwrites", "//", "wrong row"),
        ("tiled", "plain_tile.cuh", "row >= rows", "row > rows", "heap-buffer-overflow"),
        ("warp", "pipeline/pipeline.cuh", "copies<STAGES - 2>", "copies<STAGES - 1>", "wrong row"),
    ],
)
def test_the_shim_catches_faults(shim_command, tmp_path, kernel, file, right, faulty, report):
    for folder in ("lib", "tests/shim"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "kernels.cu", tmp_path)
    source = tmp_path / "lib/kernels" / file
    source.write_text(source.read_text().replace(right, faulty))
    result = subprocess.run(
        shim_command, input=case(kernel, "40x40x70"), cwd=tmp_path, capture_output=True, text=True
    )
    assert report in result.stdout + result.stderr
