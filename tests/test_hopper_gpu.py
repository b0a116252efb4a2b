"""cuBLAS under the checker, and `wgmma` and `split`, on a GPU."""

import pytest

pytestmark = pytest.mark.gpu

WGMMA_TYPES = "tf32,f16,bf16,e4m3,i8,u8"
LAYOUTS = "nn,nt,tn,tt"
AWKWARD = "1x1x1,1x4097x3,127x129x65,1000x999x1001,272x144x528"


def cases_of(tmp_path, lines):
    path = tmp_path / "cases"
    path.write_text("".join(f"{line}\n" for line in lines))
    return "--cases", path


def test_cublas_passes_in_every_type(all_ok):
    sweep = ["-k", "cublas", "-l", "nt", "-d", "f64,f32,tf32,f16,bf16,e4m3,i8"]
    all_ok(*sweep, "-s", "64x48x16,2048x2048x2048,256x256x16384")


def test_cublas_ignores_the_environment(gemmbench):
    options = ["-k", "cublas", "-s", 1024, "--seconds", 0]
    row = gemmbench(*options, env={"NVIDIA_TF32_OVERRIDE": 1}, code=0).row
    assert float(row["rms_error"]) < 1e-6


@pytest.mark.parametrize(("kernel", "types"), [("wgmma", WGMMA_TYPES), ("split", "f32,f64,i32")])
def test_every_type_and_layout(all_ok, kernel, types):
    all_ok("-k", kernel, "-d", types, "-l", LAYOUTS, "-s", AWKWARD)


def test_scales_batches_and_outputs(all_ok):
    sweep = ["-s", "267x135x329,264x248x280", "-b", 3]
    all_ok("-k", "wgmma", *sweep, "-d", "bf16,i8", "--alpha", -3, "--beta", 2)
    all_ok("-k", "split", *sweep, "-d", "f32,f64,i32", "--alpha", -3, "--beta", 2)
    all_ok("-k", "wgmma", *sweep, "-d", "f16,e4m3", "--out", "f32")
    all_ok("-k", "wgmma", *sweep, "-d", "u8", "--out", "fold8", "-t", "64x48,128x128")


def test_every_cluster_with_whole_and_shared_tiles(all_ok, tmp_path):
    cases = cases_of(
        tmp_path,
        [
            f"-D CLUSTER_M={m} -D CLUSTER_N={n} -D STREAM_K={ways}"
            for m, n in [(1, 1), (2, 1), (1, 2), (2, 2), (4, 1), (1, 4), (4, 2), (2, 4)]
            for ways in (0, 1)
        ],
    )
    all_ok("-k", "wgmma", "-d", "bf16", "-s", "1600x1608x640", "-t", 128, *cases)


@pytest.mark.parametrize("scales", [(), ("--alpha", -3, "--beta", 2)])
def test_an_operand_across_k_goes_through_registers(all_ok, tmp_path, scales):
    lines = ["-l tt -D SWAP=0 -t 256x48", "-l nn -D SWAP=1 -t 176x128", "-l tn -D SWAP=1 -t 128"]
    sweep = ["-k", "wgmma", "-s", "272x144x528,2000x2096x400", "-b", 2, "-D", "PACK=0", *scales]
    all_ok(*sweep, "-d", "tf32,e4m3,i8", *cases_of(tmp_path, lines))
    if not scales:
        all_ok(*sweep, "-d", "u8", "--out", "fold8", *cases_of(tmp_path, lines))


def test_c_comes_as_a_transpose(all_ok):
    sweep = ["-k", "wgmma", "-D", "SWAP=1", "-s", "267x136x329,3001x3000x72", "-l", LAYOUTS]
    all_ok(*sweep, "-d", "f16", "-t", "208x128,48x192")


@pytest.mark.parametrize("uncut", [1, 2])
def test_split_cuts_an_operand_as_it_multiplies(all_ok, tmp_path, uncut):
    tiles = ["64x48", "128x176", "192x96", "256x96"]
    lines = [f"-t {'x'.join(tile.split('x')[:: 1 if uncut == 1 else -1])}" for tile in tiles]
    sweep = ["-k", "split", "-D", f"UNCUT={uncut}", "-s", "268x148x300,1008x1040x2084", "-b", 2]
    all_ok(*sweep, "-l", "nn,tt", "--beta", 2, *cases_of(tmp_path, lines))
    rows = all_ok(
        *sweep, *cases_of(tmp_path, ["--init outliers", "--init nonfinite", "--init heavy"])
    )
    assert [row["chosen"] for row in rows] == ["warp"] * 4 + [""] * 2


def test_every_listed_tile_with_a_misaligned_c(all_ok):
    all_ok("-k", "wgmma", "-d", "bf16", "-l", "nt", "-s", "3001x3003x320", "-t", "all")


def test_a_setting_that_nothing_reads_is_named(gemmbench):
    result = gemmbench("-k", "tiled", "-s", "8,9", "-D", "STAGGES=3", "--seconds", 0, code=0)
    assert result.stderr.count("STAGGES has no effect") == 1


def test_a_list_is_no_setting(gemmbench):
    result = gemmbench("-k", "warp", "-s", "64", "-D", "STAGES=2,3", "--seconds", 0, code=0)
    assert "a setting takes one whole number" in result.stderr


@pytest.mark.parametrize("beta", [0, 2])
def test_split_on_hostile_data(all_ok, tmp_path, beta):
    falls_back = ["outliers", "huge", "subnormal", "nonfinite"]
    holds = ["gaps", "zeros", "seq", "relu", "heavy", "triangular"]
    cases = cases_of(tmp_path, (f"--init {init}" for init in [*falls_back, *holds]))
    sweep = ["-k", "split", "-d", "f32,f64", "-s", "300x260x1100", "--beta", beta]
    for row in all_ok(*sweep, *cases):
        native = "mma" if row["dtype"] == "f64" else "warp"
        # A triangle's short rows are too uneven for f64's certificate.
        is_too_uneven = (row["dtype"], row["init"]) == ("f64", "triangular")
        assert row["chosen"] == (native if row["init"] in falls_back or is_too_uneven else "")


@pytest.mark.parametrize("settings", [(), ("-D", "WGMMA=0"), ("-D", "UNCUT=2")])
def test_split_repairs_a_few_hard_rows(all_ok, tmp_path, settings):
    numpy = pytest.importorskip("numpy")
    random = numpy.random.default_rng(1)
    for dtype in ["float32"] + ["float64"] * (not settings):
        a, b = random.standard_normal((1000, 1504)), random.standard_normal((1504, 900))
        # Huge elements that meet zeros: in all of one row of C, and in single elements.
        a[333, 7], b[7] = 1e15, 0
        b[9, 555], a[:, 9] = 1e15, 0
        a[701, 11], b[11, ::200] = 1e12, 0
        for name, matrix in [("a", a), ("b", b)]:
            numpy.save(tmp_path / name, matrix.astype(dtype))
        files = ["--input-a", tmp_path / "a.npy", "--input-b", tmp_path / "b.npy"]
        (row,) = all_ok("-k", "split", *files, "--beta", 2, *settings)
        assert row["chosen"] == ""


@pytest.mark.parametrize("types", ["f16,bf16,tf32,i8", "e4m3"])
def test_the_cache_adds_to_c_when_beta_is_one(all_ok, types):
    sweep = ["-k", "wgmma", "-d", types, "-l", "nt,tn", "-s", "272x144x528,2000x2096x400"]
    all_ok(*sweep, "--beta", 1, "--alpha", 3, "-b", 2, "-D", "ADD_TO_C=1")


def test_the_old_c_comes_through_the_ring(all_ok, tmp_path):
    # In the first, a stage is wanted again at once, while the tensor cores hold its readers up.
    lines = [
        "-d tf32 -s 8192x6144x256 -t 128 -D PING_PONG=1",
        "-d bf16 -t 128x192 -D PING_PONG=1 -D STREAM_K=0",
        "-d bf16 -t 208x128 -D SWAP=1",
    ]
    sweep = ["-k", "wgmma", "-l", "nt", "-s", "2000x2096x400", "--alpha", 3, "--beta", 2]
    all_ok(*sweep, *cases_of(tmp_path, lines))


def test_ping_pong(all_ok, tmp_path):
    lines = [f"-t {tile} -D STREAM_K={ways}" for tile in ("64x256", "128x192") for ways in (0, 1)]
    sweep = ["-k", "wgmma", "-d", "bf16", "-s", "3000x3008x328", "-D", "PING_PONG=1"]
    all_ok(*sweep, *cases_of(tmp_path, lines))


@pytest.mark.parametrize("epilogue", ["bias", "bias-relu", "bias-gelu"])
def test_epilogues(all_ok, tmp_path, epilogue):
    lines = ["-k wgmma,mma -d bf16", "-k wgmma -d f16 -D SWAP=1", "-k split -d f32,f64 --beta 2"]
    all_ok("-s", "1000x1208x328", "--epilogue", epilogue, *cases_of(tmp_path, lines))


def test_split_is_as_accurate_as_cublas(all_ok, tmp_path):
    cases = cases_of(tmp_path, ["--init uniform", "--init normal", "--init positive"])
    sweep = ["-k", "split", "-d", "f32,f64", "-s", "2048x2048x256,2048x2048x2048"]
    for row in all_ok(*sweep, *cases):
        assert row["chosen"] == ""
        assert row["products"] in ("3xf16", "14xi8", "15xi8")
        margin = 1.5 if row["dtype"] == "f64" else 1
        assert float(row["rms_error"]) <= margin * float(row["cublas_rms_error"])
