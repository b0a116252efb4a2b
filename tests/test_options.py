"""The command line: sweeps, aliases, defaults, files of cases, and the refusal of bad input."""

import itertools

import pytest

QUICK = ("--device", "cpu", "--seconds", 0)
# A GPU kernel on the CPU is skipped at once: a row of any size, for no work.
DRY = ("--device", "cpu", "-k", "naive")


def cells(run, *names):
    return [tuple(row[name] for name in names) for row in run.rows]


def refusal(run):
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1), run
    return run.stderr


def test_the_worked_example(gemmbench):
    run = gemmbench("-s", 4, "-d", "i32", "--init", "seq", "--print", "-t", 2, *QUICK, code=0)
    lines = [line.split() for line in run.stderr.splitlines()]
    assert ["90", "100", "110", "120"] in lines
    assert ["426", "484", "542", "600"] in lines
    assert cells(run, "kernel", "chosen", "status") == [("auto", "cpu", "ok")]


def test_lists_multiply_and_a_problems_cases_are_adjacent(gemmbench):
    lists = "-d f32,i8 -l nn,tn -b 1,3 -s 5,2x3x4 -k naive,tiled -t 4,2x8 --device cpu"
    expected = itertools.product(
        ["f32", "i8"], ["nn", "tn"], ["1", "3"], ["5", "4"], ["naive", "tiled"], ["4x4", "2x8"]
    )
    run = gemmbench(*lists.split())
    assert cells(run, "dtype", "layout", "batch", "k", "kernel", "tile") == list(expected)


def test_braces_vary_one_side(gemmbench):
    run = gemmbench(*DRY, "-s", "{1, 16}x7X{1k:2k:x2,5},3,{8,9}")
    expected = [*itertools.product([1, 16], [7], [1024, 2048, 5]), (3,) * 3, (8,) * 3, (9,) * 3]
    assert [tuple(map(int, sides)) for sides in cells(run, "m", "n", "k")] == expected
    assert "to vary" not in run.stderr


@pytest.mark.parametrize(
    ("typed", "meant"), [("1,16,64x9x9", "{1,16,64}x9x9"), ("9x9x1,16,64", "9x9x{1,16,64}")]
)
def test_a_list_that_was_meant_for_one_side_gets_a_notice(gemmbench, typed, meant):
    run = gemmbench(*DRY, "-s", typed)
    assert f"write '{meant}'" in run.stderr
    assert ("16", "16", "16") in cells(run, "m", "n", "k")


def test_storage_is_in_the_row_as_it_was_asked(gemmbench):
    asked = {"order": "col", "lda": "9", "ldb": "1024", "ldc": "6", "power": "sustained"}
    asked |= {"stride_a": "0", "stride_b": "5000", "stride_c": "3"}
    asked |= {"offset_a": "1", "offset_b": "2", "offset_c": "3", "epilogue": "bias-gelu"}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in asked.items()]
    row = gemmbench("-s", "3x4x5", "-b", 2, "-l", "tn", *options, *DRY).row
    asked |= {"m": "3", "n": "4", "k": "5", "layout": "tn"}
    assert {name: row[name] for name in asked} == asked


def test_folders_add_up_and_a_line_replaces_the_arguments(gemmbench, tmp_path):
    (tmp_path / "mine.cu").touch()
    (tmp_path / "my headers").mkdir()
    lines = """-s 4\n-I 'my headers' -- -s "it's" ''\n--tag -- --\n"""
    options = ("-k", "mine.cu", "--device", "cpu", "-I", ".", "--cases", "-", "--", 512, "x y")
    run = gemmbench(*options, input=lines, cwd=tmp_path)
    assert cells(run, "includes", "arguments") == [
        (".", "512 'x y'"),
        (". 'my headers'", "'-s 'it'\\''s' ''"),
        (".", ""),
    ]


def test_aliases_and_letter_case(gemmbench):
    options = "-s 4K,2X3X1m -d FP32,Half,fp8,INT8 -l NT -k Naive --init ONES --device CPU"
    run = gemmbench(*options.split())
    assert cells(run, "dtype", "out")[::2] == [
        ("f32", "f32"),
        ("f16", "f16"),
        ("e4m3", "bf16"),
        ("i8", "i32"),
    ]
    assert cells(run, "m", "n", "k")[:2] == [("4096",) * 3, ("2", "3", "1048576")]
    assert set(cells(run, "kernel", "layout", "init")) == {("naive", "nt", "ones")}


def test_a_later_option_replaces_an_earlier_one_but_macros_add_up(gemmbench):
    run = gemmbench(*DRY, "-s", "1,2", "-s", 3, "-D", "A=2", "-DAB", "-D", "A=x y")
    assert cells(run, "m", "defines") == [("3", "AB=1 A=x y")]


def test_with_no_gpu_the_cpu_runs_its_default_size(gemmbench):
    run = gemmbench("-k", "all", "--seconds", 0, "--op", "add", code=0)
    assert cells(run, "kernel", "m", "n", "status") == [("cpu", "512", "512", "ok")]
    assert run.stderr.count("no GPU") == 1


def test_a_gpu_kernel_with_no_gpu_is_the_machines_failure_and_the_rest_runs(gemmbench):
    run = gemmbench("-s", 8, "-k", "tiled,cpu", "--seconds", 0, code=3)
    assert cells(run, "status") == [("skipped",), ("ok",)]
    assert "GPU 0 is not available" in run.stderr


def test_skips_fail_a_run_only_when_nothing_ran(gemmbench):
    assert "needs a GPU" in gemmbench("-s", 8, *DRY, code=2).stderr
    gemmbench("-s", 8, "-k", "naive,cpu", *QUICK, code=0)


def test_a_problem_beyond_memory_costs_one_row(gemmbench):
    run = gemmbench("-s", "2000000000,8", *QUICK, code=3)
    assert cells(run, "status") == [("skipped",), ("ok",)]
    assert "free" in run.rows[0]["detail"]


def test_tile_all_and_best(gemmbench):
    tiles = [row["tile"] for row in gemmbench("-s", 16, "-t", "all", *QUICK, code=0).rows]
    assert len(set(tiles)) == len(tiles) > 1
    assert gemmbench("-s", 16, "-t", "best", *QUICK, code=0).row["tile"] in tiles


@pytest.mark.parametrize(
    ("options", "named", "cause"),
    [
        ("-s 0", "--size", "MxNxK"),
        ("-s -4", "--size", "whole number"),
        ("-s 2.5", "--size", "whole number"),
        ("-s 2000000001", "--size", "2000000000"),
        ("-s 18446744073709551617", "--size", "whole number"),
        ("-s 4,096", "--size", "comma"),
        ("-s 4,,8", "--size", "empty"),
        ("-s 4x", "--size", "lacks a number"),
        ("-s 1x2x3x4", "--size", "three sides"),
        ("-s 4x4", "--size", "--op add"),
        ("-s 4x4x4 --op add", "--size", "no K"),
        ("-s 8:4:1", "--size", "backward"),
        ("-s 4:8", "--size", "no step"),
        ("-s 4:8:0", "--size", "from 1"),
        ("-s 4:8:x1", "--size", "from 2"),
        ("-s 1:2000000000:1", "--size", "100000"),
        ("-s 1:50001:1 -l nn,nt", "--size", "100002 cases"),
        ("-s {1,2x3x4", "--size", "closing brace"),
        ("-s {}x3x4", "--size", "empty"),
        ("-s {1,{2}}x3x4", "--size", "whole number"),
        ("-s 4x4x1k:8k:x2", "--size", "needs braces"),
        ("-s {1:1k:1}x{1:1k:1}x1", "--size", "100000"),
        ("-s 1x8x8 16x8x8", "'16x8x8'", "quote braces"),
        ("-s", "--size", "missing"),
        ("-s 8x4x6 --lda 5", "lda is 5", "row of A has 6"),
        ("-s 8x4x6 --lda 7 --order col", "lda is 7", "column of A has 8"),
        ("--ldb 100 --device cpu", "ldb is 100", "default --size of 512"),
        ("--ldc 0", "--ldc", "from 1"),
        ("-s 4 -b 2 --stride-c 0", "stride of 0", "items of C"),
        ("--stride-a -1", "--stride-a", "from 0"),
        ("--offset-b 256", "--offset-b", "to 255"),
        ("--order fortran", "--order", "row, col"),
        ("--epilogue relu", "--epilogue", "bias-relu"),
        ("--epilogue bias -d i8", "--epilogue", "i8 takes none"),
        ("--epilogue bias --op add", "--epilogue", "add takes none"),
        ("--power max", "--power", "burst, sustained"),
        ("-I absent", "--include", "No such file"),
        ("-I /dev/null", "--include", "not a folder"),
        ("-I .", "--include", "FILE.cu"),
        ("-- 512", "what follows --", "FILE.cu"),
        ("-- " + "x" * 2048, "after --", "limit"),
        ("-k fastest", "--kernel", "cublas"),
        ("-k absent.cu", "--kernel", "No such file"),
        ("-t 0", "--tile", "best"),
        ("-d f128", "--dtype", "bf16"),
        ("-d fold8", "--dtype", "--out fold8"),
        ("-d e4m3 --op add", "--dtype", "e4m3"),
        ("-d f16 --out f64", "--out", "f16 or f32"),
        ("--out rows.csv", "--out", "--output"),
        ("--op add --out f32", "--out", "add"),
        ("-l nx", "--layout", "nn, nt"),
        ("-b 0", "--batch", "from 1"),
        ("--alpha 0", "--alpha", "no product"),
        ("--alpha nan", "--alpha", "finite"),
        ("--alpha 1e39", "--alpha", "range of f32"),
        ("--alpha 1e-50", "--alpha", "range of f32"),
        ("--alpha 2 --op add", "--alpha", "add"),
        ("--beta 0,5", "--beta", "finite"),
        ("--beta 0.5 -d i8", "--beta", "whole number"),
        ("--beta 3e9 -d i32", "--beta", "fits in i32"),
        ("--beta 1 -d u8 --out fold8", "--beta", "fold8"),
        ("--init exact", "--init", "uniform"),
        ("--seconds -1", "--seconds", "from 0"),
        ("--timeout 0", "--timeout", "from 0.001"),
        ("--device tpu", "--device", "cpu"),
        ("--shard 2/2", "--shard", "N-1"),
        ("--format xml", "--format", "json"),
        ("--block 16x16", "--block", "FILE.cu"),
        ("--grid diagonal", "--grid", "cols"),
        ("-D 1A", "--define", "NAME=VALUE"),
        ("-D A=" + "x" * 600, "--define", "limit"),
        ("--tag " + "x" * 256, "--tag", "255 bytes"),
        ("--print=yes", "--print", "no value"),
        ("--resume", "--resume", "--output"),
        ("--cases absent.txt", "--cases", "No such file"),
        ("--cases .", "--cases", "directory"),
        ("--cases /dev/zero", "--cases", "zero byte"),
        ("--cases /dev/null", "--cases", "no case"),
        ("--calibrate -s 64", "--calibrate", "--size"),
        ("--calibrate --device cpu", "--calibrate", "needs a GPU"),
        ("--neutral", "--neutral", "--calibrate"),
        ("--sizes=4", "--sizes", "--help"),
        ("-s 4 8", "'8'", "no option"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_input_gets_one_line(gemmbench, options, named, cause):
    message = refusal(gemmbench(*options.split()))
    assert named in message
    assert cause in message


def test_a_line_break_in_a_value_stays_on_the_one_line(gemmbench):
    assert "--dtype" in refusal(gemmbench("-d", "f32\nf16"))


def test_kernel_files_may_hold_commas_and_entries_may_hold_colons(gemmbench, tmp_path):
    for name in ["a, b.cu", "c.cu", "d.so"]:
        (tmp_path / name).touch()
    kernels = ["naive", "a, b.cu", "c.cu:ns::mm<float,16>", "d.so", "tiled"]
    run = gemmbench("-k", ",".join(kernels), "--device", "cpu", cwd=tmp_path)
    assert [row["kernel"] for row in run.rows] == kernels


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_cases_as_editors_save_them(gemmbench, start, ending):
    lines = ["# sizes", "", "-s 1,2 # both", "  \t", "-s 3 -d i8 --tag 'a # b' -D X=2", "-b 7"]
    defaults = (*DRY, "-s", 9, "-D", "X=1")
    run = gemmbench("--cases", "-", *defaults, input=start + ending.join(lines))
    assert cells(run, "m", "dtype", "batch", "tag", "defines") == [
        ("1", "f32", "1", "", "X=1"),
        ("2", "f32", "1", "", "X=1"),
        ("3", "i8", "1", "a # b", "X=2"),
        ("9", "f32", "7", "", "X=1"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-s 0", "--size"),
        ("--tag 'open", "quote"),
        ("-o rows.csv", "whole run"),
        ("-d i8 --alpha 0.5", "--alpha"),
        ("-s 1:100000:1", "100001 cases"),
        ("x" * 70000, "longer"),
    ],
    ids=lambda text: text[:24],
)
def test_an_error_in_cases_names_its_line_before_anything_runs(gemmbench, line, cause):
    message = refusal(gemmbench("--cases", "-", input=f"-s 4\r\n\r\n{line}\r\n"))
    assert "line 3" in message
    assert cause in message


def test_info_and_list(gemmbench):
    assert "threads" in gemmbench("--info", code=0).stdout
    assert "GPU 0" in gemmbench("--info", "--device", 0, code=3).stderr
    assert {"cpu", "cublas", "bf16", "uniform"} <= set(gemmbench("--list", code=0).stdout.split())


def test_bad_args_are_a_usage_error(gemmbench, tmp_path):
    (tmp_path / "mine.cu").touch()
    run = gemmbench("-k", "mine.cu", "--args", "A B C width", cwd=tmp_path, code=2)
    assert '--args: "width" is not a number or one of' in run.stderr
