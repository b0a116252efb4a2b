"""The CPU's kernel through the whole pipeline."""

import pytest

TYPES = "f64,f32,tf32,f16,bf16,e4m3,i32,i8,u8,c64,c128"
INITS = (
    "uniform normal positive wide ints seq ones zeros outliers huge subnormal gaps nonfinite "
    "relu heavy triangular"
)
QUICK = ["-k", "cpu", "--seconds", 0, "--cache", "warm"]


def test_worked_example(gemmbench):
    result = gemmbench(*QUICK, "-s", 4, "-d", "i32", "--init", "seq", "--print", "-t", 2, code=0)
    c = [line.split() for line in result.stderr.splitlines()[-4:]]
    assert c[0] == ["90", "100", "110", "120"]
    assert c[3] == ["426", "484", "542", "600"]


def test_every_type_and_layout(all_ok):
    sweep = ["-d", TYPES, "-l", "nn,nt,tn,tt", "-s", "1x1x1,13x21x35", "-t", 8, "-b", 2]
    all_ok(*QUICK, *sweep)


@pytest.mark.parametrize("init", INITS.split())
def test_every_kind_of_data(all_ok, init):
    sweep = ["-d", TYPES, "-s", "9x11x300", "--init", init, "--alpha", -1, "--beta", 3]
    all_ok(*QUICK, *sweep)


STORAGES = [
    "--lda 40 --ldb 37 --ldc 22 --offset-a 1 --offset-b 3 --offset-c 5",
    "--lda 110 --ldb 120 --ldc 64 --stride-a 36 --stride-b 35 --stride-c 21",
    "--stride-a 0 --stride-b 1000 --stride-c 300",
    "--ldb 36 --stride-b 0",
]


@pytest.mark.parametrize("storage", STORAGES)
def test_padded_interleaved_and_shared_operands(all_ok, storage):
    sweep = ["-d", "f64,bf16,i8", "-l", "nn,nt,tn,tt", "-s", "13x21x35", "-t", 8, "-b", 3]
    for order in ("row", "col"):
        all_ok(*QUICK, *sweep, "--order", order, "--beta", 2, *storage.split())


def test_storage_does_not_change_the_product(gemmbench):
    plain = [*QUICK, "-s", "3x4x5", "-d", "i32", "--init", "seq", "--print"]
    stored = gemmbench(*plain, "--order", "col", "--lda", 7, "--ldc", 9, "--offset-b", 1, code=0)
    assert stored.stderr == gemmbench(*plain, code=0).stderr


@pytest.mark.parametrize(
    ("options", "c"),
    [
        ("--epilogue bias", "-6 -8 -14 -20"),
        ("--epilogue bias --order col", "-6 -9 -13 -20"),
        ("--epilogue bias-relu --alpha -0.125", "0.125 0.75 0 0"),
        ("--epilogue bias-gelu --alpha -0.125", "0.068717 0.57996 -0.16705 -0.17004"),
    ],
)
def test_epilogues(gemmbench, options, c):
    """A B is 7 10 over 15 22, and the bias is 1 2."""
    result = gemmbench(*QUICK, "-s", 2, "--init", "seq", "--alpha", -1, *options.split(), "--print")
    assert result.row["status"] == "ok"
    assert result.stderr.split()[-4:] == c.split()


@pytest.mark.parametrize(
    ("options", "c"),
    [
        # A and B are 1+2i 3+4i over 5+6i 7+8i, and so is C beforehand.
        ("-d c64 -s 2", "-12+42i -16+62i -20+98i -24+150i"),
        ("-d c128 -s 2 -l cc --alpha 1+2i --beta 0+1i", "-98+19i -144+33i -222+63i -332+109i"),
        # A is 1 2 over 3 4 over 5 6. The first B is 1 over 2, and the third is 5 over 6.
        ("-d i8 -s 3x1x2 --groups 1+0+2", "5 39 61"),
        # The rows' scales are 1 2 1.
        ("-s 3x1x2 --scales row", "5 22 17"),
    ],
)
def test_worked_examples_of_other_kinds(gemmbench, options, c):
    result = gemmbench(*QUICK, *options.split(), "--init", "seq", "--print", code=0)
    assert result.stderr.split()[-len(c.split()) :] == c.split()


@pytest.mark.parametrize("storage", ["-l tn --lda 9 --ldb 133 --offset-b 3", "-l nt --stride-b 0"])
def test_groups_and_scales(all_ok, storage):
    sweep = ["-s", "5x130x130", "-t", "3x128x50", "--beta", 2, *storage.split()]
    all_ok(*QUICK, *sweep, "-d", "bf16,i8", "--groups", "0+2+0+3+0")
    for scales in ("row", "block"):
        all_ok(*QUICK, *sweep, "--scales", scales, "--groups", 3)


def test_other_outputs_and_addition(all_ok):
    for options in (
        ["-d", "f16,e4m3", "--out", "f32"],
        ["-d", "u8", "--out", "fold8"],
        ["-d", "f64,bf16,i8", "--op", "add", "-l", "nn,tn"],
    ):
        all_ok(*QUICK, "-s", 17, *options)


def test_a_problem_too_large_is_refused_and_the_rest_run(gemmbench):
    too_large, small = gemmbench(*QUICK, "-s", "2000000,8", code=3).rows
    assert too_large["status"] == "skipped"
    assert "bytes" in too_large["detail"]
    assert small["status"] == "ok"


def test_a_long_positive_sum(all_ok):
    all_ok(*QUICK, "-s", "2x2x700000", "--init", "positive")
