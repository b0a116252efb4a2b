"""scripts/scoreboard.py and scripts/hunt.py."""

import math
import re
import shlex

import pytest

from boards import BOARDS, read_goals
from result_files import line_with, row, script, write
from results import read_results


def goal_rows(*groups):
    goals = [goal for goal in read_goals() if goal.group in groups]
    return [row(**goal.case.problem._asdict()) for goal in goals]


@pytest.fixture
def report(run, tmp_path):
    def report(name, rows, *options, code):
        result = run(
            *script(name), "--report", write(tmp_path / "a.csv", rows), *options, code=code
        )
        return result.stdout + result.stderr

    return report


@pytest.mark.parametrize("board", BOARDS)
def test_every_problem_has_one_goal(board):
    goals = read_goals(board)
    assert len({str(goal) for goal in goals}) == len(goals)
    assert all(math.isnan(goal.ratio) != math.isnan(goal.gflops) for goal in goals)


def test_means_are_geometric_and_leave_out_rows_judged_by_speed(report):
    rows = goal_rows("dense", "beyond")
    for i in range(10):
        rows[i]["vs_cublas"] = 8 if i % 2 else 0.5
    rows[10]["gflops"] = 36000
    text = report("scoreboard.py", rows, code=0)
    assert line_with(text, "all ") == ["all", "10/10", "2.000x", "1.000x", "0.50x", "200%", "50%"]
    assert "50%" in line_with(text, "beyond  i32 nn 1024x")


def test_rows_that_are_wrong_unchecked_or_missing_do_not_score(report):
    rows = goal_rows("dense")[1:]
    rows[0] |= {"status": "wrong", "fault": "race"}
    rows[1] |= {"status": "unchecked", "vs_cublas": 100}
    text = report("scoreboard.py", rows, code=1)
    assert line_with(text, "all ")[1:3] == ["7/10", "1.250x"]
    assert "missing" in text
    assert "wrong race" in text


def test_scoreboard_runs_a_group_and_passes_options_on(run, program, tmp_path):
    # With the GPUs hidden the case is skipped; it must not fall back to the CPU.
    options = ["-g", "f32", "--shard", "0/100", "--tag", "passed on"]
    result = run(*script("scoreboard.py"), *options, cwd=tmp_path, code=3)
    (saved,) = read_results(list(tmp_path.glob("results/scoreboard-*.csv")))
    assert (str(saved.problem), saved["tag"]) == ("f32 nn 1024x1024x1024", "passed on")
    assert "skipped" in line_with(result.stdout, "f32    f32 nn 1024x")


@pytest.mark.parametrize("board", BOARDS)
def test_each_case_of_a_dry_run_scores_for_its_own_goal(run, scripted_program, tmp_path, board):
    options = ("--board", board, "--power", "sustained", "--dry-run")
    cases = run(*script("scoreboard.py"), *options, code=0).stdout
    run(scripted_program, "--cases", "-", "-o", tmp_path / "a.csv", input=cases, code=0)
    rows = read_results([tmp_path / "a.csv"])
    assert [[row for row in rows if goal.takes(row)] for goal in read_goals(board)] == [
        [each] for each in rows
    ]
    text = run(*script("scoreboard.py"), "--report", tmp_path / "a.csv", code=0).stdout
    assert "Power state: sustained." in text
    assert line_with(text, "all ")[1] == {"scoreboard": "59/59", "workloads": "38/38"}[board]


def test_power_states_are_not_pooled(report):
    rows = [each | {"power": "burst"} for each in goal_rows("dense")]
    rows += [each | {"power": "sustained", "vs_cublas": 2} for each in rows]
    assert "both power states" in report("scoreboard.py", rows, code=2)
    text = report("scoreboard.py", rows, "--power", "sustained", code=0)
    assert line_with(text, "all ")[2] == "2.000x"


def test_only_undisturbed_rows_of_the_latest_source_score(report):
    old = [each | {"source_hash": "aa", "disturbed": ""} for each in goal_rows("dense")]
    new = [each | {"source_hash": "bb", "vs_cublas": 2} for each in old]
    new[0] |= {"disturbed": "shared", "vs_cublas": 9}
    assert line_with(report("scoreboard.py", old + new, code=1), "all ")[1:3] == ["9/10", "2.000x"]


def test_the_hunt_draws_what_programs_ask_for(run, scripted_program):
    cases = run(*script("hunt.py"), "--dry-run", code=0).stdout
    rows = run(scripted_program, "--cases", "-", input=cases, code=0).rows
    assert len(rows) == 200
    assert {each["beta"] for each in rows} == {"0", "0.5", "1"}
    assert {each["scales"] for each in rows} == {"", "row", "block"}
    assert any(each["groups"] for each in rows)
    assert any("c" in each["layout"] for each in rows)
    assert {each["init"] for each in rows} == {"uniform", "relu", "heavy", "triangular"}
    assert {each["epilogue"] for each in rows} == {"", "bias", "bias-relu", "bias-gelu"}
    assert 25 < sum(bool(each["lda"]) for each in rows) < 75
    lengths = ("m", "n", "k", "lda", "ldb", "ldc")
    assert sum(all(int(each[name] or 0) % 16 == 0 for name in lengths) for each in rows) == 100
    assert "--" not in run(*script("hunt.py"), "--dry-run", "--plain", code=0).stdout


def test_an_old_file_is_neither_overwritten_nor_reported(run, program, tmp_path):
    old = write(tmp_path / "old.csv", goal_rows("dense"))
    result = run(*script("scoreboard.py"), "-o", old, code=2)
    assert "--resume" in result.stderr
    assert not result.stdout


def test_the_draw_is_seeded_varied_and_capped(run):
    def draw(*options):
        return run(*script("hunt.py"), "--dry-run", "--max-flops", 1e9, *options, code=0).stdout

    assert draw() == draw("--seed", 1) != draw("--seed", 2)
    cases = [shlex.split(line)[1:8:2] for line in draw().splitlines()]
    sizes = [[*map(int, size.split("x")), int(batch)] for size, _, _, batch in cases]
    assert len(cases) == 200
    assert all(2 * math.prod(size) <= 1e9 for size in sizes)
    assert len({case[1] for case in cases}) == 11
    assert {case[2].replace("c", "t") for case in cases} == {"nn", "nt", "tn", "tt"}
    assert not re.search("--groups|--scales|-d c", draw("--kind", "real"))
    assert (min(size[0] for size in sizes), max(size[0] for size in sizes) > 8192) == (1, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sides 9:1", "LOW <= HIGH"),
        ("--sides 9000", "fits --max-flops"),
        ("-d f31", "not a list of f64"),
        ("-n 0", "--count takes"),
    ],
)
def test_a_hunt_that_cannot_be_drawn_is_refused(run, options, message):
    assert message in run(*script("hunt.py"), *options.split(), code=2).stderr


def test_hunt_reports_failures_holes_and_the_best_tile(report):
    rows = [row(size, vs_cublas=ratio) for size, ratio in ((1, 2), (2, 0.5), (3, 0.95), (4, 1))]
    rows += [row(5, status="timeout"), row(2, gflops=2001, vs_cublas=9, tag="best-tile")]
    text = report("hunt.py", rows, code=1)
    assert "timeout" in line_with(text, "-s 5x5x5")
    assert text.split("slowest against cuBLAS")[1].splitlines()[1].startswith("-s 2x2x2")
    assert "3 of 4 (75.0%) at 0.95x or better" in text
    assert "2 of 4 (50.0%) at 0.97x or better" in text
    assert "lowest is 0.50x: -s 2x2x2" in text
    assert "--tile best: 50.0%" in text


def test_hunt_on_the_cpu(run, program, tmp_path):
    options = [
        "-n",
        "12",
        "--sides",
        "1:40",
        "-b",
        "1:3",
        "--seconds",
        "0",
        "--device",
        "cpu",
        "--best",
    ]
    assert "24 of 24 rows are ok" in run(*script("hunt.py"), *options, cwd=tmp_path, code=0).stdout


def test_the_hunt_can_draw_aligned_sides(run):
    lines = run(
        *script("hunt.py"), "--dry-run", "-n", 20, "--multiple", 16, code=0
    ).stdout.splitlines()
    sides = [int(side) for line in lines for side in line.split()[1].split("x")]
    assert len(sides) == 60
    assert {side % 16 for side in sides} == {0}
