"""Decides which rows of two result files measure the same thing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from results import COUNTS, SETTINGS, Row, grouped, varying

# Rows pair up only if they agree in these, and in their shape.
CASE_COLUMNS = ("kernel", *SETTINGS)
# These may change from one file to the other, but rows of one file that differ in them stay apart.
VARIANT_COLUMNS = (
    *("tile", "block", "grid", "smem", "args", "includes", "tag", "seed", "verify", "seconds"),
    *("device", "power", "input_a", "input_b", "calls", "part"),
)
Pair = tuple[list[Row], list[Row]]  # the old and the new runs of one case; either may be empty


def setting(row: Row, column: str) -> str:
    """A row of format 1 has no power state, and is nearest to the default."""
    return row[column] or ("burst" if column == "power" else "")


def cases(rows: Sequence[Row], columns: Sequence[str]) -> dict[tuple[str, ...], list[Row]]:
    return grouped(rows, lambda row: tuple(setting(row, name) for name in (*columns, *COUNTS)))


def by_source(runs: Sequence[Row]) -> dict[str, list[Row]]:
    """From the source that was run longest ago to the latest."""
    latest_first = grouped(reversed(runs), lambda row: row["source_hash"])
    return {source: rows[::-1] for source, rows in reversed(latest_first.items())}


def pair_sources(old: Sequence[Row], new: Sequence[Row]) -> Iterator[Pair]:
    """After an edit, --resume adds rows. The latest source stands for the file; an earlier one is
    compared only where both files hold it as an earlier one."""
    before, after = by_source(old), by_source(new)
    latest = (before.popitem()[1] if before else [], after.popitem()[1] if after else [])
    yield from ((before[source], after[source]) for source in before if source in after)
    yield latest


def pair_variants(
    old: Sequence[Row], new: Sequence[Row], loose: Sequence[str], ignored: Sequence[str]
) -> list[Pair]:
    # What changes only along with the source, such as an inferred block, is part of the edit. That
    # cannot be said of a kernel's name, or of tags that both files use to tell rows apart.
    columns = [
        name
        for name in loose
        if any(
            varying(side, [name], [] if name == "kernel" else ["source_hash"])
            for side in (old, new)
        )
        or (name == "tag" and varying(old, [name]) and varying(new, [name]))
    ]
    before, after = (
        grouped(side, lambda row: tuple(row[c] for c in columns)) for side in (old, new)
    )
    lost, added = list(before.keys() - after.keys()), list(after.keys() - before.keys())
    if len(lost) == len(added) == 1 and all(
        name in ignored for name, was, now in zip(columns, lost[0], added[0]) if was != now
    ):
        after[lost[0]] = after.pop(added[0])
    return [(before.get(key, []), after.get(key, [])) for key in {**before, **after}]


def shared_columns(rows: Sequence[Row], ignored: Sequence[str]) -> list[str]:
    """Those of CASE_COLUMNS that count, which takes every row to have them."""
    return [c for c in CASE_COLUMNS if c not in ignored and all(c in row.cells for row in rows)]


def pair_up(old: Sequence[Row], new: Sequence[Row], ignored: Sequence[str]) -> Iterator[Pair]:
    strict = shared_columns([*old, *new], ignored)
    loose = [*(name for name in CASE_COLUMNS if name not in strict), *VARIANT_COLUMNS]

    old_cases, new_cases = cases(old, strict), cases(new, strict)
    for key in {**old_cases, **new_cases}:
        for pair in pair_variants(old_cases.get(key, []), new_cases.get(key, []), loose, ignored):
            yield from pair_sources(*pair)


def pair_edits(rows: Sequence[Row]) -> Iterator[Pair]:
    """Within one file: each case's latest source, and the one before it."""
    for runs in cases(rows, CASE_COLUMNS).values():
        for variant, _ in pair_variants(runs, [], VARIANT_COLUMNS, []):
            *earlier, latest = by_source(variant).values()
            if earlier:
                yield earlier[-1], latest
