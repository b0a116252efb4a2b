"""`skinny` and `tiny` on a GPU."""

import pytest

pytestmark = pytest.mark.gpu

EVERYTHING = ["-d", "f64,f32,tf32,f16,bf16,e4m3,i32,i8,u8", "-l", "nn,nt,tn,tt"]


@pytest.mark.parametrize("size", ["35x1001x2051", "16x272x1040"])
def test_skinny_in_every_type_and_layout(all_ok, size):
    all_ok("-k", "skinny", "-s", size, *EVERYTHING)


@pytest.mark.parametrize("size", ["3x5x7", "16x16x32"])
def test_tiny_in_every_type_and_layout(all_ok, size):
    all_ok("-k", "tiny", "-s", size, "-b", 1001, *EVERYTHING)


@pytest.mark.parametrize("splits", [3, 37])
def test_every_way_to_split_k(all_ok, splits):
    sweep = ["-k", "skinny", "-s", "19x35x20001", "-b", 2, "-D", f"SPLITS={splits}"]
    all_ok(*sweep, "-d", "f64,f32,bf16,i8", "--alpha", -3, "--beta", 2)
    all_ok(*sweep, "-d", "u8", "--out", "fold8")


@pytest.mark.parametrize("kernel", ["skinny", "tiny"])
def test_scales_and_outputs(all_ok, kernel):
    sweep = ["-k", kernel, "-s", "13x21x67", "-b", 5]
    all_ok(*sweep, "-d", "f64,f16,i8", "--alpha", -3, "--beta", 2)
    all_ok(*sweep, "-d", "f16,bf16,e4m3", "--out", "f32")
    all_ok(*sweep, "-d", "u8", "--out", "fold8")


@pytest.mark.parametrize("kernel", ["skinny", "tiny"])
@pytest.mark.parametrize(
    "product",
    [
        "-d f32 -s 32x32x64,33x31x130",
        "-d c64 -s 32x32x64 -l nc",
        "-d c64 -s 33x31x101 -l cn",
    ],
)
def test_halves_are_right_on_any_data(all_ok, kernel, product):
    inits = ("positive", "wide", "heavy", "huge", "subnormal", "nonfinite")
    cases = "".join(f"--init {init}\n" for init in inits)
    sweep = ["-k", kernel, *product.split(), "-b", 9, "-D", "TENSOR=1", "--cases", "-"]
    rows = all_ok(*sweep, input=cases)
    assert {row["products"] for row in rows} == {"12xf16" if "c64" in product else "3xf16"}


# Powers of two. Each pair spans too much for f16 halves, and reaches an end of tf32 halves.
@pytest.mark.parametrize(
    ("a_span", "b_span"),
    [((-102, -60), (-60, -30)), ((-126, -80), (60, 100)), ((-100, 100), (-20, 10))],
    ids=["subnormal products", "subnormal rests", "sixty decades"],
)
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_halves_at_the_ends_of_the_range(all_ok, tmp_path, a_span, b_span, dtype):
    numpy = pytest.importorskip("numpy")
    random = numpy.random.default_rng(1)
    # In f32 numbers. `tiny` has room for c64 with half the M and N.
    a_shape = (32, 128) if dtype == "complex64" else (64, 64)
    for name, span, shape in (("a.npy", a_span, a_shape), ("b.npy", b_span, (64, 64))):
        values = random.uniform(1, 2, shape) * 2.0 ** random.integers(*span, shape)
        numpy.save(tmp_path / name, values.astype("float32").view(dtype))
    files = ["--input-a", tmp_path / "a.npy", "--input-b", tmp_path / "b.npy"]
    all_ok("-k", "skinny,tiny", "-D", "TENSOR=1", *files)


@pytest.mark.parametrize(
    "storage",
    [
        "--lda 80 --ldb 73 --ldc 19",
        "--lda 512 --ldb 515 --ldc 119 --stride-a 64 --stride-b 65 --stride-c 17",
        "--stride-a 0 --stride-c 300 --offset-a 1 --offset-b 3 --offset-c 5",
    ],
)
def test_storage_with_an_epilogue(all_ok, storage):
    sweep = ["-s", "16x17x64", "-l", "nt", "-b", 7, "--beta", 2, *storage.split()]
    all_ok("-k", "skinny,tiny", "-d", "f32,bf16", "--epilogue", "bias-gelu", *sweep)


def test_complex_products(all_ok):
    scalars = ["--alpha", "1+2i", "--beta", "0.5-1i"]
    all_ok("-k", "skinny", "-d", "c64,c128", "-s", "35x301x2051", "-l", "nn,cc", *scalars)
    all_ok("-k", "tiny", "-d", "c64,c128", "-s", "8x8x8,17x9x33", "-l", "nc", "-b", 1001)


def test_long_sides(all_ok):
    all_ok("-k", "skinny", "-d", "f16", "-s", "3000000x3x2,3x3000000x2,2x3x3000000", "-l", "nn,tt")
    all_ok("-k", "tiny", "-d", "i8", "-s", 2, "-b", 3000000)


def test_every_listed_tile(all_ok):
    rows = all_ok("-k", "skinny", "-d", "bf16", "-t", "all", "-s", "150x520x136")
    assert len({row["tile"] for row in rows}) > 3
