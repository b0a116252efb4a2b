"""The ladder from `naive` to `mma`, and `add`, on a GPU."""

import itertools

import pytest

pytestmark = pytest.mark.gpu

RUNGS = ["naive", "coalesced", "tiled", "outer", "warp", "mma"]
TENSOR_TYPES = ["f64", "tf32", "f16", "bf16", "e4m3", "i8", "u8"]
TYPES = ["f32", "i32", *TENSOR_TYPES]
LAYOUTS = ["nn", "nt", "tn", "tt"]


@pytest.fixture
def cases_ok(all_ok, tmp_path):
    """all_ok for lines of options."""

    def check(*lines):
        cases = tmp_path / "cases"
        cases.write_text("\n".join(lines))
        return all_ok("--cases", cases)

    return check


def in_turn(kernel, types, sizes):
    """Every type in every layout, with the sizes taken in turn."""
    pairs = zip(itertools.product(types, LAYOUTS), itertools.cycle(sizes))
    return [f"{kernel} -d {dtype} -l {layout} -s {size}" for (dtype, layout), size in pairs]


def test_every_type_and_layout(cases_ok):
    sizes = ["127x129x65", "1x4097x3", "272x144x528", "1x1x1", "302x199x401"]
    lines = [in_turn(f"-k {k}", TENSOR_TYPES if k == "mma" else TYPES, sizes) for k in RUNGS]
    cases_ok(*itertools.chain(*lines))


def test_scales_batches_and_outputs(cases_ok):
    options = ["-d i8 --alpha -3 --beta 2", "-d bf16 --out f32 --beta 1", "-d u8 --out fold8"]
    cases_ok(*(f"-k {','.join(RUNGS)} -s 67x35x129 -b 3 {option}" for option in options))


def test_more_tiles_than_a_grid_has_rows(cases_ok):
    sizes = ["3000000x3x2", "3x3000000x2", "3 -b 70000"]
    cases_ok(*(f"-k tiled,mma -d f16 -t 32 -s {size}" for size in sizes))


def test_every_listed_tile(cases_ok):
    rows = cases_ok("-k outer,warp -t all -s 300x520x136", "-k mma -d f16 -t all -s 304x520x136")
    assert len({row["tile"] for row in rows}) > 10


def test_slices_of_k(cases_ok):
    sweep = "-t 128 -s 100x100x5000,2200x2200x300 -D SLICES=5"
    cases_ok(f"-k warp {sweep}", f"-k mma -d f64,i8 {sweep}")


def test_mma_on_misaligned_rows(cases_ok):
    cases_ok(*(f"-k mma -d tf32,f16,i8 -s 127x129x265 -D PACK={pack}" for pack in (0, 1)))


def test_split_without_wgmma(cases_ok):
    options = ["-s 127x129x257 --beta 2", "-s 64x64x20000 -l tt", "-s 300 --init nonfinite"]
    rows = cases_ok(*(f"-k split -D WGMMA=0 {option}" for option in options))
    assert [row["chosen"] == "warp" for row in rows] == [False, False, True]


def test_a_tuned_kernel_gives_its_forecast(all_ok):
    rows = all_ok("-k", "auto,tiled", "-s", 512)
    assert [bool(row["predicted_us"]) for row in rows] == [True, False]


def test_add(cases_ok):
    lines = in_turn("--op add -b 3", ["f64", "bf16", "i8"], ["127x129", "1x4097", "1000x999"])
    assert {row["chosen"] for row in cases_ok(*lines)} == {"add"}
    cases_ok("--op add -k naive,coalesced,add -t 16 -l tn -s 127x129")
