"""scripts/plot.py, on made-up results. The pictures are SVG, so their texts can be read back."""

import sys
from xml.etree import ElementTree

import pytest

import plot
from boards import read_goals
from result_files import FORMAT_1, row, script, write
from results import InputError, read_results

pytest.importorskip("matplotlib", reason="the plots need matplotlib")

TIMES = "\N{MULTIPLICATION SIGN}"
LADDER = [
    row(kernel="naive", gflops=12.34, vs_cublas=0.0154),
    row(kernel="warp", gflops=1500),
    row(kernel="mine.cu", status="wrong", fault="race"),
]
SIZES = [row(size, kernel=kernel) for size in (64, 128, 256, 512) for kernel in ("tiled", "warp")]
TILES = [row(tile=f"{m}x{n}x8", gflops=m + n) for m in (32, 64, 128) for n in (32, 64, 128)]
TUNED = [
    row(tune=f"BM={m} TM={t} K=8", gflops=m + t, round="final" if m > 99 else "heat")
    for m in (32, 128)
    for t in (4, 8)
]
WORKLOADS = read_goals("workloads")
RATED = sum(goal.ratio > 0 for goal in WORKLOADS)
SHAPES = [row(m=1, n=4096), row(m=4096, n=1), row(chosen="tiny", batch=9)]


@pytest.fixture
def draw(tmp_path, monkeypatch):
    def draw(rows, *options):
        files = [str(write(tmp_path / "a.csv", rows)), "-o", str(tmp_path / "a.svg")]
        monkeypatch.setattr(sys, "argv", ["plot.py", *files, *options])
        assert plot.main() == 0
        texts = ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text")
        return {" ".join(text.text.split()) for text in texts if text.text}

    return draw


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        (LADDER, ["Speed by kernel", "1.50", f"1.25{TIMES}", "wrong race", "peak 2.00"]),
        ([row(tile=side) for side in (8, 16, 32)], ["Speed of auto", "auto, tile 16"]),
        (TILES[::4] + TILES[1:2], ["Speed of auto", "auto, tile 32x64x8"]),
        ([row(dtype="f32"), row(dtype="i8")], ["Speed of auto", "f32", "i8"]),
        (SIZES, ["Speed against size", "M = N = K", "tiled", "warp", "cuBLAS", "peak"]),
        ([*SIZES, row(1024, kernel="warp", status="crashed")], ["warp: failed"]),
        ([row(m=m) for m in (1, 2, 4)], ["M (N = 512, K = 512)"]),
        ([row(batch=batch) for batch in (1, 8)], ["Speed against batch"]),
        ([row(size, op="add", k=1) for size in (64, 128)], ["GB/s", "M = N"]),
        ([*TILES, row(tile="256x256", status="skipped")], ["tile M", "192", "skipped"]),
        ([each | {"m": m} for each in TILES for m in (8, 9)], ["Speed of auto by tile", "size"]),
        ([row(lda=""), row(lda=520)], ["no lda given", "lda 520"]),
        ([row(order="row"), row(order="col")], ["order row", "order col"]),
        ([row(source_hash=digit * 16) for digit in "ab"], ["auto, source bbbbbbbb"]),
        ([row(size, lda=size + 8) for size in (64, 128)], ["Speed against size"]),
        (
            [each | {"power": power} for each in SIZES for power in ("burst", "sustained")],
            ["Speed against size", "power burst", "power sustained"],
        ),
        (
            [row(gflops=500, disturbed=""), row(gflops=100, disturbed="shared")],
            ["500", "gemmbench rows: 2 ok; 1 with a disturbed timing"],
        ),
        (
            [each.cells for each in read_results([FORMAT_1 / "gpu.csv"])],
            ["naive", "split", "f64", "bf16"],
        ),
        (
            [row(64, calls=10), row(128, calls=1000), row(8, calls=1, status="wrong")],
            ["Where the time goes", "cuBLAS: 339 ms in all", "auto: 271 ms in all", "wrong"],
        ),
        ([row(size, calls=1) for size in range(1, 100)], ["80 more products"]),
        (
            [row(**goal.case.cells) for goal in WORKLOADS],
            [f"Workloads: 1.25{TIMES} cuBLAS in geometric mean over {RATED} problems"],
        ),
        (TUNED, ["Tuning auto", "BM=128 TM=8", "BM=32 TM=4 (rough)", "BM", "TM", "136"]),
        (TUNED[:1], ["BM=32 TM=4 K=8 (rough)"]),
        (
            [*TUNED, row(64, tune="T=1", status="wrong"), row(32, tune="T=1", status="skipped")],
            ["wrong", TIMES.join(["64"] * 3)],
        ),
        (SHAPES, ["Roofline", "tiny", "100 GB/s"]),
        (
            [row(**goal.case.problem._asdict()) for goal in read_goals()],
            [f"Scoreboard: 1.25{TIMES} cuBLAS in geometric mean over 59 problems"],
        ),
    ],
)
def test_the_picture_suits_what_varies(draw, rows, texts):
    assert set(texts) <= draw(rows)


def test_options(draw):
    texts = draw(SIZES, "--picture", "roofline", "--where", "kernel=warp", "--title", "Mine")
    assert {"Mine", "operations per byte", "warp"} <= texts
    assert "tiled" not in texts


@pytest.mark.parametrize("rows", [LADDER, SIZES])
def test_names_stay_text(draw, rows):
    name = '_$\\frac$ <a> & "b",\n.cu'
    assert " ".join(name.split()) in draw([each | {"kernel": name} for each in rows[:1]] + rows)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([row(status="wrong")], [], "no row has a speed"),
        (LADDER, ["--where", "colour=red"], "no column called colour"),
        (LADDER, ["--where", "dtype=f64"], "leaves no row"),
        (LADDER, ["-o", "a.csv"], "does not end in"),
        (LADDER, ["--picture", "scoreboard"], "none of the rows"),
        (SHAPES, ["--picture", "sizes"], "not one rising series"),
        ([row(tag=tag) for tag in range(500)], [], "500 bars"),
    ],
)
def test_refusals(draw, rows, options, message):
    with pytest.raises(InputError, match=message):
        draw(rows, *options)


def test_the_default_is_a_png_beside_the_results(run, tmp_path):
    result = run(*script("plot.py"), write(tmp_path / "a.csv", LADDER), code=0)
    assert result.stdout == f"{tmp_path / 'a.png'}\n"
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
