"""The reader that the scripts share."""

import json

import pytest

from result_files import as_csv, row
from results import InputError, read_results, varying

ROWS = [
    row(tag='a, "b";\nc'),
    row(1024, kernel="my kernel.cu", gflops=2.5),
    row(status="wrong", fault="race"),
]
CLEAN = as_csv(ROWS)


def with_decimal_commas(cells):
    return {k: str(v).replace(".", ",") if isinstance(v, float) else v for k, v in cells.items()}


FROM_SPREADSHEET = "\ufeff" + as_csv(
    [with_decimal_commas(each) for each in ROWS], delimiter=";", lineterminator="\r\n"
)
HEADER, BODY = CLEAN.split("\n", 1)
HEADER_IN_WORDS = HEADER.title().replace("_", " ")


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read_results([tmp_path / "a.csv"], ["gflops"])

    return read


def test_cells_and_figures(read):
    first, second, third = read(CLEAN)
    assert first["tag"] == 'a, "b";\nc'
    assert (second.problem.m, second.figure("gflops")) == (1024, 2.5)
    assert (second.timed, third.timed) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        FROM_SPREADSHEET,
        as_csv(ROWS, delimiter="\t"),
        as_csv(ROWS, quoting=1),
        as_csv([with_decimal_commas(each) for each in ROWS]),
        as_csv([dict(reversed(each.items())) for each in ROWS]),
        f"Sweep of Monday, second try\n\n{HEADER_IN_WORDS}\n,,,\n# slow, hot\n{BODY}\n",
        "".join(json.dumps({k: None if v == "" else v for k, v in r.items()}) + "\n" for r in ROWS),
    ],
    ids=["spreadsheet", "tabs", "quoted", "quoted commas", "reordered", "titled", "json"],
)
def test_other_forms_read_the_same(read, text):
    assert read(text) == read(CLEAN)


def test_runs_joined_by_cat(read):
    assert read(CLEAN + FROM_SPREADSHEET + CLEAN) == read(CLEAN) * 3


def test_the_guard_against_formulas_is_taken_off(read):
    assert read(as_csv([row(tag="'=1+1")]))[0]["tag"] == "=1+1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no results"),
        (HEADER + "\n", "no results"),
        (as_csv([row(gflops="1,000")]), "line 2: .*thousands separators"),
        (as_csv([row(), row(gflops="fast")]), "line 3: gflops is 'fast'"),
        (as_csv([row(m=1.5)]), "m is '1.5', not a whole number"),
        (as_csv([row(m=0)]), "m is '0', not a positive number"),
        (as_csv([row(status="fine")]), "'fine' is not a status"),
        (as_csv([row()])[:-30], "line 2: 17 cells under a header of 25"),
        (CLEAN.replace(",gflops,", ",speed,"), "no column called gflops"),
        (CLEAN.replace(",gbps,", ",gflops,"), "two columns are called gflops"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_utf16_is_told_to_be_utf8(read):
    with pytest.raises(InputError, match="UTF-8"):
        read(CLEAN, "utf-16")


def test_a_column_that_follows_another_does_not_vary(read):
    rows = read(as_csv([row(dtype="f32", tile="8"), row(dtype="f64", tile="16")]))
    assert varying(rows, ["kernel", "dtype", "tile"]) == ["dtype"]
