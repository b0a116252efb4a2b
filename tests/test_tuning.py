"""--tune and --where: the configurations, how their names reach a kernel, and the contest."""

import csv
import shlex

import pytest

# Such rows are skipped, but show what each configuration came to.
UNRUN = ("-k", "naive", "--device", "cpu", "-s", "100x200x300")
# Right where STEP divides K. WASTE only costs time.
LOOPS = """
template <typename T, int STEP> T dot(const T *a, const T *b, int N, int K) {
    static_assert(STEP != 5, "not five");
    T sum = 0;
    for (int k = 0; k < K / STEP * STEP; k++) sum += a[k] * b[k * N];
    return sum;
}
template <int STEP, int UNUSED = 0>
void product(const float *A, const float *B, float *C, int M, int N, int K) {
    if (WASTE) usleep(WASTE);
    for (int i = 0; i < M * N; i++) C[i] = dot<float, STEP>(A + i / N * K, B + i % N, N, K);
}
"""


def tuned(rows):
    return sorted(row["tune"] for row in rows)


def by_tune(rows):
    return {row["tune"]: row for row in rows}


def winner_command(run):
    assert run.stderr.splitlines()[-2] == "To repeat the winner:", run
    return shlex.split(run.stderr.splitlines()[-1])


@pytest.fixture
def loops(tmp_path):
    path = tmp_path / "it's.cpp"
    path.write_text("\ufeff#include <unistd.h>" + LOOPS, newline="\r\n")
    return path


@pytest.fixture
def contest(run, scripted_program):
    """Tunes a scripted kernel, which is the faster the nearer its tile is to 64."""
    options = ("-k", "tiled", "-s", 256, "--tile", "T")
    return lambda *more, code=0: run(scripted_program, *options, *more, code=code)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("T=4:16:x2", "4 8 16"),
        (" T = 0:6:3, 1k", "0 3 6 1024"),
        ("T=-1,float,std::byte,0.5,True", "-1 float std::byte 0.5 True"),
        ("T=8,4:16:x2,08", "8 4 16"),
    ],
)
def test_values(gemmbench, text, values):
    rows = gemmbench("--tune", "T=1", "--tune", text, *UNRUN).rows
    assert tuned(rows) == sorted(f"T={value}" for value in values.split())
    assert [row["defines"] for row in rows] == [row["tune"] for row in rows]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("T*2+1 == 7", [3]),
        ("2+T*2 == 8 || 7-T-1 == 0", [3, 6]),
        ("7/T == 2 or 7//T == 7", [1, 3]),
        ("1 < T <= 3", [2, 3]),
        ("not T > 1 and !T == 0", [1]),
        ("1<<T == 8 || T>>1 == 3 || -T == -1", [1, 3, 6]),
        ("12 % T == 0 && T > 3", [4, 6]),
        ("T == 0 || 6/T == 6", [0, 1]),
        ("(T < 2 ? 1 : T < 4 ? 0 : T-4) != 0", [0, 1, 5, 6]),
        ("min(T, 3, 4) == max(T-1, 2)", [2, 4]),
        ("M*T == N || M*T == K || 1k == 256*T", [2, 3, 4]),
    ],
)
def test_where(gemmbench, where, kept):
    rows = gemmbench("--where", where, "--tune", "T=0:6:1", *UNRUN).rows
    assert tuned(rows) == [f"T={value}" for value in kept]
    assert rows[0]["where"] == where


def test_constraints_add_up(gemmbench):
    wheres = ("--where", "T<2 || T>4", "--where", "T%2")
    assert tuned(gemmbench("--tune", "T=0:6:1", *wheres, *UNRUN).rows) == ["T=1", "T=5"]


@pytest.mark.parametrize(
    ("formula", "tile"),
    [
        ("size", "4x4"),
        ("sizexsize_x", "4x16"),
        ("size_xxsizex2", "16x4x2"),
        ("2xsize", "2x4"),
        ("size_x/size x (M+size-1)/size", "4x25"),
    ],
)
def test_a_side_may_be_an_expression(gemmbench, formula, tile):
    row = gemmbench("-t", formula, "--tune", "size=4", "--tune", "size_x=16", *UNRUN).row
    assert row["tile"] == tile


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--tune 8,16", "does not start with a name"),
        ("--tune A=1,B=2", "two names"),
        ("--tune A=", "an item is empty"),
        ("--tune A=$(x)", "neither a number nor a word"),
        ("--tune A=0:8:x2", "not a whole number from 1"),
        ("--tune A=1:2000:1 --tune B=1:2000:1", "more than 1000000 combinations"),
        ("--tune A=1:400:1 --tune B=1:400:1", "more than 100000 cases"),
        ("--where 1", "it needs --tune"),
        ("--tune A=1 --where AB>1", "'AB' is not M, N, K or a name"),
        ("--tune A=1 --where A=1", "an operator is missing before '=1'"),
        ("--tune A=1 --where (A>", "a value is missing at the end"),
        ("--tune A=1 --where min(A", "a closing bracket is missing"),
        ("--tune A=1 --where " + "(" * 600, "limit"),
        ("--tune A=1,half --where A", "half is not a number"),
        ("--tune A=1,2 --where A>2", "none of the 2 configurations"),
        ("--tune A=1 --tile AxB", "--tile: 'B' is not"),
        ("--tune A=1 --tile AxAxAxA", "--tile: an operator is missing"),
        ("--tune A=1 --smem A", "it needs -k FILE"),
        ("--tile A", "--tile: 'A' is not a whole number"),
        ("--tune A=1 --explain", "cannot go with --explain"),
        ("--tune A=1 --workload -", "cannot go with a workload"),
    ],
)
def test_refusals(gemmbench, options, complaint):
    assert complaint in gemmbench(*options.split(), "--device", "cpu", code=2).stderr


def test_a_launch_that_comes_to_nothing_is_skipped(contest):
    rows = by_tune(contest("--tune", "T=0,1,8", "--tile", "4/T").rows)
    assert [rows[f"T={t}"]["status"] for t in (0, 1, 8)] == ["skipped", "ok", "skipped"]
    assert "divides by zero" in rows["T=0"]["detail"]
    assert "comes to 0" in rows["T=8"]["detail"]


def test_the_launch_follows_the_names(run, scripted_program, tmp_path):
    (tmp_path / "k.cu").write_text("")
    launch = ("--block", "T/2xT", "--grid", "N/T", "--smem", "T*T*4", "--tile", "T")
    options = ("-k", "k.cu:f<T, 2*T>", "--tune", "T=32", "-s", 256, *launch)
    result = run(scripted_program, *options, cwd=tmp_path, code=0)
    assert [result.row[name] for name in ("block", "grid", "smem")] == ["16x32", "8x1", "4096"]
    assert winner_command(result)[1:3] == ["-k", "k.cu:f<32, 2*32>"]


def test_only_the_fastest_have_a_final(contest):
    result = contest("--tune", "T=4:160:4")
    assert len(result.rows) == len(by_tune(result.rows)) == 40
    finals = [row for row in result.rows if row["round"] == "final"]
    assert tuned(finals) == ["T=56", "T=60", "T=64", "T=68", "T=72"]
    assert {(row["round"], row["seconds"]) for row in result.rows} == {
        ("heat", "0"),
        ("final", "0.25"),
    }
    assert winner_command(result)[1:] == ["-k", "tiled", "-s", "256x256x256", "--tile", "64x64"]


def test_heats_that_prove_unreliable_bring_more_finals(contest):
    result = contest("--tune", "T=57:71:1", "--tag", "misleading-heats")
    assert winner_command(result)[-1] == "64x64"


def test_a_leader_that_fails_its_final_does_not_win(contest):
    result = contest("--tune", "T=32,64,128", "--tag", "wrong-in-final-at-64", code=1)
    assert by_tune(result.rows)["T=64"]["status"] == "wrong"
    assert winner_command(result)[-1] == "32x32"


def test_each_problem_has_its_own_contest(contest):
    result = contest("--tune", "T=16,64", "-s", "16,64", "--where", "T<=M")
    commands = [line.split() for line in result.stderr.splitlines() if " -k " in line]
    assert [(words[4], words[6]) for words in commands] == [
        ("16x16x16", "16x16"),
        ("64x64x64", "64x64"),
    ]


def test_a_resumed_search_runs_only_what_is_new_and_ranks_all(contest, tmp_path):
    path = tmp_path / "rows.csv"
    contest("--tune", "T=32,64", "-o", path)
    result = contest("--tune", "T=16:128:x2", "--where", "T>0", "-o", path, "--resume")
    with path.open() as file:
        assert tuned(csv.DictReader(file)) == ["T=128", "T=16", "T=32", "T=64"]
    assert ": 4 ok" in result.stderr
    assert winner_command(result)[-1] == "64x64"


def test_the_command_asks_for_the_same_case(run, contest, scripted_program):
    options = shlex.split(
        "-d c64 -l cn -b 2 --alpha 1-2i --beta 0.5 --order col --lda 300 --stride-b 0 --offset-c 1 "
        "--init normal --seed 7 --cache warm --seconds 0.5 --timeout 9 --device 1 -D 'X=a b'"
    )
    again = run(*winner_command(contest("--tune", "T=64", *options)), code=0).row
    plain = run(scripted_program, "-k", "tiled", "-s", 256, "-t", 64, *options).row
    assert again["case_id"] == plain["case_id"]


def test_a_template_is_tuned_by_its_parameters_names(run, gemmbench, loops):
    names = ("--tune", "WASTE=0,200000", "--tune", "STEP=2,3,5,7", "--where", "!WASTE || STEP==2")
    result = gemmbench("-k", loops, "-s", 16, "--seconds", 0.01, *names, code=1)
    rows = {tune.removeprefix("WASTE="): row for tune, row in by_tune(result.rows).items()}
    assert {tune: row["status"] for tune, row in rows.items()} == {
        **{"0 STEP=2": "ok", "0 STEP=3": "wrong", "0 STEP=5": "skipped", "0 STEP=7": "wrong"},
        "200000 STEP=2": "skipped",
    }
    assert "not five" in rows["0 STEP=5"]["detail"]
    assert "static_assert" not in result.stderr
    assert rows["200000 STEP=2"]["detail"].startswith("dropped")
    # Only the first failure is diagnosed.
    assert (rows["0 STEP=3"]["fault"], rows["0 STEP=7"]["fault"]) == ("k-range", "")
    command = winner_command(result)
    assert command[1:5] == ["-k", f"{loops}:product<2>", "-D", "WASTE=0"]
    assert run(*command, code=0).row["status"] == "ok"


@pytest.mark.parametrize(
    "own", ["#define STEP 3", "static const int ONE = 1, STEP = 3;", "constexpr unsigned STEP=3;"]
)
def test_a_value_that_the_file_gives_itself_is_overridden(gemmbench, tmp_path, own):
    path = tmp_path / "own.cpp"
    path.write_text(f"""{own}
        void product(const double *A, const double *B, double *C, int M, int N, int K) {{
            const bool is_two = true and STEP == 2;
            for (int i = 0; i < M * N; i++) {{
                C[i] = 0;
                for (int k = 0; is_two && k < K; k++) C[i] += A[i / N * K + k] * B[k * N + i % N];
            }}
        }}""")
    result = gemmbench("-k", path, "-s", 16, "--seconds", 0, "--tune", "STEP=2", code=0)
    assert "at f64 16x16x16: 1 ok" in result.stderr


@pytest.mark.parametrize("lead", ["\ufeff", "#pragma once\r\n#define OPEN(x) \\\r\n  {\r\n"])
def test_a_template_is_found_whatever_comes_before_it(gemmbench, tmp_path, lead):
    path = tmp_path / "k.cuh"
    path.write_text(lead + "template <int T> __global__ void f(float *a, float *b, float *c) {}")
    assert gemmbench("-k", path, "--tune", "T=1", "--device", "cpu").row["kernel"] == f"{path}:f<T>"


def test_a_template_with_other_parameters_must_be_named(gemmbench, loops):
    complaint = gemmbench("-k", loops, "--tune", "UNUSED=1", code=2).stderr
    assert "product<?,UNUSED>" in complaint


def test_where_nothing_compiles_the_compiler_is_heard_once(gemmbench, loops):
    result = gemmbench("-k", loops, "-s", 16, "--tune", "STEP=2", "--tune", "WAIST=0", code=2)
    assert "seems to take WAIST" in result.stderr
    assert result.stderr.count("if (WASTE) usleep") == 1
    assert "No configuration could be ranked" in result.stderr


@pytest.mark.gpu
def test_on_a_gpu_no_faulty_configuration_wins(run, gemmbench, pytestconfig, tmp_path):
    text = (pytestconfig.rootpath / "examples/register_tiled.cu").read_text()
    head, _, tail = text.rpartition("__syncthreads();")
    (tmp_path / "k.cu").write_text(f"{head}if (SYNC) __syncthreads();{tail}")
    names = ("BM=64,512", "BN=64", "BK=8", "TM=4,6", "TN=4", "SYNC=1,0")
    options = [word for name in names for word in ("--tune", name)]
    options += ["--where", "SYNC || BM*TM==256", "--block", "BM/TM*(BN/TN)", "--tile", "BMxBN"]
    result = gemmbench("-k", tmp_path / "k.cu", "-s", 512, "--seconds", 0.02, *options, code=1)
    statuses = sorted(row["status"] for row in result.rows)
    assert statuses == ["ok", "skipped", "skipped", "skipped", "wrong"], result
    assert "SYNC=1" in winner_command(result)
    assert run(*winner_command(result), code=0).row["status"] == "ok"


@pytest.mark.gpu
def test_a_built_in_kernel_takes_settings_and_a_tile(all_ok):
    rows = all_ok("-k", "warp", "-s", 512, "--tune", "STAGES=2,3", "--tune", "T=64", "-t", "T")
    assert sorted(row["defines"] for row in rows) == ["STAGES=2", "STAGES=3"]
    assert all(row["tile"].startswith("64x64") for row in rows)
