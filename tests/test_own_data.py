"""--input-a and --input-b, as the command line takes them."""

import struct
from pathlib import Path

import pytest

QUICK = ("--device", "cpu", "--seconds", 0)
BOTH = ("--input-a", "a.npy", "--input-b", "b.npy")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, *shape, kind="f4", fortran=False, value=1):
    header = f"{{'descr': '<{kind}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    elements = struct.pack({"f2": "<e", "f4": "<f"}.get(kind, "<d"), value)
    for side in shape:
        elements *= side
    Path(name).write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + elements)


def cells(row, names):
    return " ".join(row[name] for name in names.split())


def test_the_files_give_size_type_layout_and_batch(gemmbench):
    save("a.npy", 2, 3, 5, kind="f2")
    save("b.npy", 5, 4, kind="f2", fortran=True)
    row = gemmbench(*BOTH, "--out", "f32", *QUICK, code=0).row
    assert cells(row, "m n k batch dtype out layout stride_b") == "3 4 5 2 f16 f32 nt 0"
    assert cells(row, "input_a input_b status") == "a.npy b.npy ok"


def test_one_file_leaves_the_third_side_at_its_default(gemmbench):
    save("b.npy", 5, 4)
    rows = gemmbench("--input-b", "b.npy", "-d", "f64,bf16", *QUICK, code=0).rows
    assert [cells(row, "m n k dtype") for row in rows] == ["512 4 5 f64", "512 4 5 bf16"]


def test_a_case_is_known_by_its_data_and_not_by_its_files_name(gemmbench):
    for name, value in [("a.npy", 1), ("same.npy", 1), ("other.npy", 2)]:
        save(name, 4, 4, value=value)
    lines = [f"--input-a {name}.npy" for name in ("a", "same", "other")]
    lines += ["--input-b a.npy", "-b 1"]
    rows = gemmbench("-s", 4, "--cases", "-", *QUICK, input="\n".join(lines), code=0).rows
    first, same, *others = (row["case_id"] for row in rows)
    assert first == same
    assert len({first, *others}) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--input-a absent.npy", "No such file"),
        ("--input-a /dev/zero", "/dev/zero"),
        ("--input-a cut.npy", "cut.npy"),
        ("--input-a complex.npy -d f32", "complex"),
        ("--input-a a.npy --input-b a.npy", "as many columns"),
        ("--input-a a.npy --input-b b.npy", "--dtype"),
        ("--input-a a.npy -s 4", "3x5"),
        ("--input-a a.npy --lda 4", "lda is 4"),
    ],
)
def test_a_bad_file_gets_one_line(gemmbench, options, cause):
    save("a.npy", 3, 5)
    save("b.npy", 5, 4, kind="f8")
    save("complex.npy", 3, 5, kind="c8")
    Path("cut.npy").write_bytes(Path("a.npy").read_bytes()[:-1])
    run = gemmbench(*options.split(), *QUICK, code=2)
    assert (run.stdout, run.stderr.count("\n")) == ("", 1)
    assert cause in run.stderr
