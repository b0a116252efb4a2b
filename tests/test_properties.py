"""Seeded property tests of the size, range and cases parsers, and of the round trip of texts."""

import json
import shlex

import pytest

hypothesis = pytest.importorskip("hypothesis")
given, st = hypothesis.given, hypothesis.strategies

seeded = hypothesis.settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(hypothesis.HealthCheck),
)

# A GPU kernel on the CPU is skipped at once: a row of any size, for no work.
DRY = ("--device", "cpu", "-k", "naive")
SIDE_LIMIT = 2_000_000_000
sides = st.integers(1, SIDE_LIMIT)


def texts(banned):
    plain = st.characters(codec="utf-8", exclude_characters=banned)
    awkward = st.sampled_from([mark for mark in ",;\"'\\=+-@#$ \t\r\n" if mark not in banned])
    return st.lists(plain | awkward, max_size=12).map("".join)


@st.composite
def size_items(draw):
    """An item of --size, and the (m, n, k) that it stands for."""
    kind = draw(st.sampled_from(["sides", "kilo", "step", "factor"]))
    first = draw(sides)
    if kind == "sides":
        shape = (first, draw(sides), draw(sides))
        return draw(st.sampled_from("xX")).join(map(str, shape)), [shape]
    if kind == "kilo":
        kilo = max(first // 1024, 1)
        return f"{kilo}k", [(kilo * 1024,) * 3]
    last = draw(st.integers(first, SIDE_LIMIT))
    if kind == "step":
        step = draw(st.integers((last - first) // 20 + 1, SIDE_LIMIT))
        return f"{first}:{last}:{step}", [(side,) * 3 for side in range(first, last + 1, step)]
    factor = draw(st.integers(2, SIDE_LIMIT))
    powers = [first * factor**power for power in range(32)]
    return f"{first}:{last}:x{factor}", [(side,) * 3 for side in powers if side <= last]


def shapes(run):
    return [(int(row["m"]), int(row["n"]), int(row["k"])) for row in run.rows]


@seeded
@given(st.lists(size_items(), min_size=1, max_size=8))
def test_sizes_and_ranges(gemmbench, items):
    run = gemmbench(*DRY, "-s", ",".join(text for text, _ in items))
    assert shapes(run) == [shape for _, expected in items for shape in expected]


@seeded
@given(st.text("0129xk:,-. {}", max_size=9))
def test_any_size_gives_valid_rows_or_one_line(gemmbench, text):
    run = gemmbench(*DRY, "-s", text, code=2)
    (line,) = (line for line in run.stderr.splitlines() if "to vary one side" not in line)
    assert bool(run.rows) != ("--size" in line)
    assert all(1 <= side <= SIDE_LIMIT for shape in shapes(run) for side in shape)


@seeded
@given(st.lists(texts("\0\r\n"), min_size=1, max_size=10), st.sampled_from(["\n", "\r\n"]))
def test_cases_read_words_as_a_shell_quotes_them(gemmbench, tags, ending):
    lines = [f"--tag {shlex.quote(tag)} # a comment's quote{ending}" for tag in tags]
    run = gemmbench(*DRY, "--cases", "-", "--format", "json", input=ending.join(lines))
    assert [json.loads(line)["tag"] for line in run.stdout.split("\n")[:-1]] == tags


@seeded
@given(st.lists(st.sampled_from(["-s", "-t", "--tag", "4", *"'\"\\# \r\n\0\xff"]), max_size=12))
def test_any_cases_give_rows_or_one_line(gemmbench, pieces):
    run = gemmbench(*DRY, "--cases", "-", input="".join(pieces).encode("latin-1"), code=2)
    assert run.stderr.count("\n") == 1
    assert bool(run.rows) != ("--cases" in run.stderr)


@seeded
@given(texts("\0"))
@hypothesis.example('=HYPERLINK("a","b")\r\n')
def test_a_tag_stays_text_in_csv_and_json(gemmbench, tag):
    row = gemmbench(*DRY, "--tag", tag).row
    assert not row["tag"].startswith(tuple("=+-@\t\r"))
    assert (row["tag"].removeprefix("'"), row["format"]) == (tag, "3")
    assert json.loads(gemmbench(*DRY, "--tag", tag, "--format", "json").stdout)["tag"] == tag
