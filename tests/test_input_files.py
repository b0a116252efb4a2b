"""--input-a and --input-b. The files are written by hand, so that the tests need no NumPy."""

import itertools
import math
import struct

import pytest

QUICK = ["-k", "cpu", "--seconds", 0, "--cache", "warm"]
CODES = {"f8": "d", "f4": "f", "f2": "e", "i8": "q", "i4": "i", "i2": "h", "i1": "b", "u1": "B"}
CODES |= {"u2": "H", "b1": "?", "V2": "H", "c8": "ff", "c16": "dd"}


def npy(shape, value=lambda *_: 1, kind="<f4", fortran=False, version=1):
    """The bytes of a file whose element at each index is value(*index)."""
    header = repr({"descr": kind, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    indices = list(itertools.product(*map(range, shape)))
    if fortran:
        indices.sort(key=lambda index: index[::-1])
    code = (">" if kind[0] == ">" else "<") + CODES.get(kind[1:], "d")
    values = [value(*index) for index in indices]
    elements = [(number.real, number.imag) if kind[1] == "c" else (number,) for number in values]
    return b"".join(
        [
            b"\x93NUMPY" + bytes([version, 0]),
            struct.pack("<H" if version == 1 else "<I", len(header)),
            header,
            *(struct.pack(code, *parts) for parts in elements),
        ]
    )


@pytest.fixture
def files(tmp_path):
    """files(a=BYTES, b=BYTES): the options that name them."""

    def write(**contents):
        for name, content in contents.items():
            (tmp_path / f"{name}.npy").write_bytes(content)
        return [word for n in contents for word in (f"--input-{n}", tmp_path / f"{n}.npy")]

    return write


def printed_c(result, rows):
    return [line.split() for line in result.stderr.splitlines()[-rows:]]


@pytest.mark.parametrize(
    ("kind", "fortran", "version", "dtype"),
    [
        ("<f4", False, 1, "f32"),
        (">f8", True, 2, "f64"),
        ("<f2", True, 3, "f16"),
        (">i4", False, 1, "i32"),
        ("|i1", False, 1, "i8"),
        ("|u1", True, 1, "u8"),
    ],
)
def test_files_give_size_type_and_values(gemmbench, files, kind, fortran, version, dtype):
    a = npy((2, 3), lambda i, k: 3 * i + k + 1, kind, fortran, version)
    b = npy((3, 4), lambda k, j: k + 2 * j, kind)
    result = gemmbench(*QUICK, *files(a=a, b=b), "--print", code=0)
    said = [result.row[column] for column in ("status", "dtype", "m", "n", "k", "layout")]
    assert said == ["ok", dtype, "2", "4", "3", "tn" if fortran else "nn"]
    assert printed_c(result, 2) == [["8", "20", "32", "44"], ["17", "47", "77", "107"]]


@pytest.mark.parametrize(
    ("kind", "options", "dtype"),
    [("<c8", "", "c64"), (">c16", "-l cc", "c128"), ("<c16", "-d c64 -l nc --order col", "c64")],
)
def test_complex_files(gemmbench, files, kind, options, dtype):
    a = npy((2, 2), lambda i, k: complex(i + 1, k - 2), kind, fortran=True)
    b = npy((2, 1), lambda k, _: complex(3, k + 1), kind)
    result = gemmbench(*QUICK, *files(a=a, b=b), *options.split(), "--print", code=0)
    assert (result.row["status"], result.row["dtype"]) == ("ok", dtype)
    assert printed_c(result, 2) == [["10-6i"], ["16-3i"]]


def test_a_real_file_beside_a_complex_one(gemmbench, files):
    options = files(a=npy((1, 2), lambda _, k: k + 2), b=npy((2, 1), lambda *_: 1 - 2j, "<c8"))
    assert printed_c(gemmbench(*QUICK, *options, "-d", "c128", "--print"), 1) == [["5-10i"]]


@pytest.mark.parametrize(("shape", "c"), [((3, 2, 1), "2 6 6"), ((2, 1), "2 2 2")])
def test_a_b_for_each_group_or_one_for_all(gemmbench, files, shape, c):
    b = npy(shape, lambda *index: index[0] + 1 if len(index) == 3 else 1, "<f2")
    options = files(a=npy((3, 2), kind="<f2"), b=b)
    result = gemmbench(*QUICK, *options, "--groups", "1+0+2", "--print", code=0)
    assert result.stderr.split()[-3:] == c.split()


@pytest.mark.parametrize("fortran", [False, True])
@pytest.mark.parametrize("storage", ["", "--order col --lda 9 -l tt", "--lda 20 --stride-a 4"])
def test_a_batch_and_a_shared_matrix(gemmbench, files, fortran, storage):
    a = npy((4, 2, 3), lambda item, i, k: 10 * item + 3 * i + k + 1, fortran=fortran)
    result = gemmbench(*QUICK, *files(a=a, b=npy((3, 1))), *storage.split(), "--print", code=0)
    assert (result.row["status"], result.row["batch"]) == ("ok", "4")
    assert printed_c(result, 2) == [["6"], ["15"]]


@pytest.mark.parametrize(
    ("kind", "stored", "dtype", "value"),
    [
        ("<f8", 1 + 2**-7 + 2**-12, "bf16", "1.0078"),
        ("<i8", -5, "f32", "-5"),
        (">u2", 40000, "f64", "40000"),
        ("|b1", True, "i8", "1"),
        ("<f4", 2.6, "i32", "3"),
        ("<f4", -300.0, "i8", "-128"),
        ("<f4", 1e6, "f16", "inf"),
        ("<V2", 0xC040, "bf16", "-3"),
    ],
)
def test_conversion(gemmbench, files, kind, stored, dtype, value):
    options = files(a=npy((1, 1), lambda *_: stored, kind), b=npy((1, 1)))
    result = gemmbench(*QUICK, *options, "-d", dtype, "--print", code=0)
    assert printed_c(result, 1) == [[value]]
    assert ("beyond the range" in result.stderr) == (value in ("-128", "inf"))


def test_one_file_beside_a_pattern(all_ok, files):
    all_ok(*QUICK, *files(b=npy((5, 7))), "-s", "3x7x5", "-d", "f32,tf32,bf16,e4m3,i8")


HOSTILE = {
    "constant": lambda i, k: 0.1,
    "absorbed": lambda i, k: 1 if k == 0 else 2e-4,
    "cancelling": lambda i, k: (k % 7 + 0.3) * (1 if k < 2000 else -1) ** i,
    "sixty decades": lambda i, k: 10.0 ** (k % 31 - 15),
    "overflowing on the way": lambda i, k: 1e19 * (1 if k < 2000 else -1) ** i,
    "not finite": lambda i, k: [1, math.inf, math.nan][i] if k == 5 else 0.5,
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_plain_sum_is_right_on_any_data(all_ok, files, name):
    value = HOSTILE[name]
    options = files(a=npy((3, 4000), value), b=npy((4000, 2), lambda k, j: value(j, k)))
    all_ok(*QUICK, *options, "-d", "f32,f64,bf16")


GOOD = npy((3, 3))
REFUSALS = [
    (GOOD[:-1], "", "is truncated: its shape needs 36 bytes of data, and it has 35"),
    (GOOD[:20], "", "ends within its header"),
    (GOOD[:4], "", "ends within its header"),
    (b"", "", "is empty"),
    (b"1,2\n3,4\n", "", "not a .npy file"),
    (b"PK\3\4" + GOOD, "", "zip archive"),
    (GOOD.replace(b"NUMPY\1", b"NUMPY\4"), "", "version 4"),
    (GOOD.replace(b"shape", b"sharp"), "", "damaged header"),
    (npy((3,)), "", "1-D array"),
    (npy((1, 1, 3, 3)), "", "4-D array"),
    (npy((0, 3)), "", "a side of 0"),
    (npy((3, 3), kind="<c8"), "-d f32", "only with --dtype c64 or c128"),
    (GOOD.replace(b"'<f4', ", b"'<c32',"), "", "complex numbers of extended precision"),
    (npy((3, 3), kind="|O"), "", "Python objects"),
    (npy((3, 3), kind="<i8"), "", "holds int64, which no kernel takes; give --dtype"),
    (npy((3, 3), kind="<f8"), "", "give --dtype to convert both"),
    (npy((3, 3), kind="<V2"), "-d f16", "only with --dtype bf16"),
    (npy((3, 4)), "", "as many columns as B has rows"),
    (GOOD, "-s 4", "is 3x3, but the options make A 4x4"),
    (npy((2, 3, 3)), "-b 5", "is 2x3x3, but the options make A 5x3x3"),
    (npy((2, 3)), "--op add", "matrices of one size"),
]


@pytest.mark.parametrize(("a", "options", "cause"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_a_bad_file_gets_one_line(gemmbench, files, a, options, cause):
    result = gemmbench(*QUICK, *files(a=a, b=GOOD), *options.split(), code=2)
    (line,) = result.stderr.splitlines()
    assert "a.npy" in line
    assert cause in line
