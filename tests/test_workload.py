"""--workload and --trace, against scripted_bench.c: a call takes 65 us, and 16.25 in cuBLAS."""

from pathlib import Path

import pytest

# Recorded from cuBLAS 13.1: four calls of a C program, and then those of PyTorch.
LOG = Path(__file__).with_name("cublaslt.log")
TABLE = "m,n,k,dtype,calls\n4096,16,1024,bf16,1200\n8,16,32,f32,1\n4k,16,1k,BF16,34\n"
PRODUCTS = ["4096 16 1024 bf16 1234", "8 16 32 f32 1"]


@pytest.fixture
def program(scripted_program):
    return scripted_program


@pytest.fixture
def workload(gemmbench):
    def run(text, *options, code=0):
        return gemmbench("--workload", "-", *options, input=text, code=code)

    return run


def cells(run, names="m n k dtype calls"):
    return [" ".join(row[name] or "-" for name in names.split()) for row in run.rows]


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeffOur model, by size\r\n\r\n" + TABLE.upper().replace(",", ";").replace("\n", "\r\n"),
        TABLE.replace(",", "\t").replace("\n", "\r"),
        TABLE.replace(",", "   "),
        "# " + TABLE + "# a remark\n,,,,\nTotal,,,,1235\n",
        "m,n,k,dtype,calls\n4.096E+03,1.60e1,1024,bf16,1234\n8,16,32\n4104,32,1056,Total:,1235\n",
        'Count,K,"Data\x20Type",N,M (tokens)\n"1,234",1024.0,torch.bfloat16,16,4 096\n,32,,16,8\n',
        "m;n;k;type;calls\n4.096;16,00;1.024;bf16;1.234\n8;16;32\n9;9;9;f32;0\n",
        "| shape | precision | calls |\n|---|---|--:|\n| 4096 x 16 x 1024 | bf16 | 1234 |\n"
        "| 8x16x32 | fp32 | 1 |\n",
        'm,n,k,dtype,calls,note\n4096,16,1024,bf16,1234,"two\n1,2,3"\nk,n,m\n32,16,8\n',
    ],
    ids=range(10),
)
def test_a_table_as_people_save_it(workload, text):
    assert cells(workload(text)) == PRODUCTS


@pytest.mark.parametrize("text", ["8,16,32\n8,16,32\n", "8 16 32\n8 16 32", "8x16x32\n8x16x32"])
def test_sizes_alone_need_no_header(workload, text):
    assert cells(workload(text)) == ["8 16 32 f32 2"]


def test_further_columns_and_the_command_line_as_their_default(workload):
    text = "layer,m,n,k,transA,trans_b,batch,beta,lda,ms\nq,8,8,8,,,,,,3\nk,8,8,8,N,T,2,,,3\n"
    run = workload(text + "up,8,8,8,true,false,3,0.5,16,9\n", "-l", "nt", "-b", 2, "-d", "f16")
    assert cells(run, "tag dtype layout batch beta lda calls") == [
        "q, k f16 nt 2 0 - 2",
        "up f16 tn 3 0.5 16 1",
    ]
    assert "ignored: ms" in run.stderr


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", [], "no product"),
        ("rows,columns,depth\n1,2,3\n", [], "columns m, n and k"),
        ("m,n,k\n1,2,3\n4,096,2,3\n", [], "line 3: it has 4 cells"),
        ("m,n,k\n1,,3\n", [], "line 2: n is missing"),
        ("m,n,k\nB*S,H,4H\n", [], "line 2: m: 'B*S'"),
        ("m,n,k\n1,2,3.5\n", [], "line 2: k: '3.5'"),
        ("m,n,k\n1,2,5.03E+04\n", [], "line 2: k: '5.03E+04'"),
        ("m;n;k\n1;2;4.000\n", [], "may be 4 or 4000"),
        ("m,n,k,M\n1,2,3,4\n", [], "earlier column"),
        ('m,n,k,name\n1,2,3,"open\n', [], "quote"),
        ("m,n,k,dtype\n1,2,3,fp4\n", [], "none of its 1 products"),
        (TABLE.encode("utf-16"), [], "UTF-8"),
        (TABLE, ["-s", 4], "--size"),
        (TABLE, ["-l", "nn,nt"], "kernels and types"),
    ],
)
def test_a_bad_table_gets_one_line(workload, text, options, cause):
    run = workload(text, *options, code=2)
    assert (run.stdout, run.stderr.count("\n")) == ("", 1)
    assert cause in run.stderr


def test_a_recorded_log(workload):
    run = workload(LOG.read_text(), "--format", "table")
    header, *lines = run.stdout.splitlines()
    problems = [line[header.index("problem") : header.index("tile")].strip() for line in lines]
    assert problems == [
        "f32 48x32x80 nt ldc 40",  # A and C by rows, and B by columns
        "f32 48x32x80 batch 3 col",
        "f16 48x32x80 col sum f16 beta 1",
        "f32 48x32x80 tn col beta 1",
        "f32 32x48x80 col",
        "f64 32x48x80 tn col",
        "f16 32x48x80 nt col",
        "bf16 32x48x80 tn col bias",
        "f32 32x48x80 col beta 1",
        "bf16 32x48x80 batch 6 col",
        "f32 32x48x80 batch 6 col stride-a 0",
        "f16 48x48x16 tn batch 6 col lda 96 stride-a 16 ldb 96 stride-b 16",
        "f32 32x48x80 col ldb 100 offset-b 1",
        "c64 32x48x80 col",
        "i8 32x48x80 tn col",
        "e4m3 32x48x80 tn col",
        "f32 32x1x80 col",
        "f32 1x48x80 col",
        "tf32 32x48x80 col",
    ]
    assert "calls: 2" in lines[4]


def test_complex_and_unknown_types_in_a_log(workload):
    (line,) = (line for line in LOG.read_text().splitlines(True) if "CCCMatmul" in line)
    square = line.replace("cols=80", "cols=32").replace("rows=80", "rows=32")
    adjoints = [square.replace("smCount", f"transa=OP_{op} smCount") for op in "CTC"]
    run = workload("".join(adjoints) + line.replace("C_32F", "C_8I"))
    assert cells(run, "dtype layout calls") == ["c64 cn 2", "c64 tn 1"]
    assert "C_8I 32x48x80: no kernel takes these types (calls: 1)" in run.stderr


def test_scales_in_a_log(workload):
    (line,) = (line for line in LOG.read_text().splitlines(True) if "E4M3" in line)
    modes = [("OUTER_VEC", "OUTER_VEC"), ("BLK128x128", "VEC128"), ("VEC128", "VEC128")]
    ends = [f" aScaleMode={a}_32F bScaleMode={b}_32F] algo" for a, b in modes]
    run = workload("".join(line.replace("] algo", end) for end in ends))
    assert cells(run, "m n layout order scales") == [
        "48 32 nt row row",
        "48 32 nt row block",
        "32 48 tn col -",
    ]
    assert run.rows[2]["detail"].endswith("timed without scaling")


def test_complex_grouped_and_scaled_products_in_a_table(workload):
    rows = ["c64,C,,", "c64,T,,", ",,,row", "bf16,,2,", "bf16,,3+5,", "bf16,,3+5,", "bf16,,5+3,"]
    run = workload("m,n,k,dtype,transa,groups,scales\n" + "".join(f"8,8,8,{r}\n" for r in rows))
    assert cells(run, "dtype layout groups scales calls") == [
        "c64 cn - - 1",
        "c64 tn - - 1",
        "e4m3 nn - row 1",
        "bf16 nn 2 - 1",
        "bf16 nn 3+5 - 2",
        "bf16 nn 5+3 - 1",
    ]


def test_what_a_row_leaves_out_is_said(workload):
    (line,) = (line for line in LOG.read_text().splitlines(True) if "EPILOGUE" in line)
    run = workload(line.replace("EPILOGUE_BIAS", "EPILOGUE_DGELU") * 3 + line)
    assert cells(run, "epilogue calls") == ["- 3", "bias 1"]
    assert run.rows[0]["detail"].endswith("timed without EPILOGUE_DGELU")
    assert "3 of the calls had something that neither time includes" in run.stderr


def test_a_log_among_other_output_and_cut_short(workload):
    line = LOG.read_text().splitlines(True)[4]
    again = line.replace("[Trace]", "[Api]")
    run = workload(f"epoch 1\n{again}loss 0.3\r{line}m,n,k\n1,2,3\n{line}{line[:300]}")
    assert cells(run) == ["32 48 80 f32 2"]
    assert "cut short (calls: 1)" in run.stderr


def test_the_summary_adds_up_and_lists_what_cannot_run(workload):
    said = workload(TABLE + "5,6,7,fp4,9\n").stderr
    assert "1235 calls of 2 products, cuBLAS takes 20.07 ms in total and auto takes 80.28" in said
    assert "0.25 times as fast" in said
    assert "99.9% 20.05 80.21 1234 bf16 4096x16x1024" in " ".join(said.split())
    assert "5x6x7: no kernel takes the type 'fp4' (calls: 9)" in said


def test_a_product_that_fails_is_in_no_total(workload):
    said = workload("m,n,k,tag\n1,1,1,wrong\n2,2,2,\n", code=1).stderr
    assert "For 1 call of 1 product," in said
    assert "f32 1x1x1, wrong (calls: 1): wrong" in said


def test_each_kernel_and_type_has_a_total(workload):
    said = workload("1,2,3\n", "-k", "auto,warp", "-d", "f32,f64").stderr
    assert said.count("For 1 call") == 4
    assert "warp in f64 takes" in said


def test_the_totals_include_resumed_rows(workload, tmp_path):
    path = tmp_path / "rows.csv"
    whole = workload(TABLE, "-o", path).stderr
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:2]))
    assert workload(TABLE, "-o", path, "--resume").stderr.endswith(whole)


def test_trace_takes_the_logs_of_all_the_commands_processes(gemmbench, workload):
    script = 'echo noise; for i in 1 2; do cp "$0" "${CUBLASLT_LOG_FILE%\\%i}$i"; done; exit 7'
    run = gemmbench("--trace", "--", "sh", "-c", script, LOG, code=0)
    assert cells(run) == cells(workload(LOG.read_text() * 2))
    assert "noise" in run.stderr
    assert "exit code 7" in run.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [([], "needs a command"), (["--", "./absent"], "No such file"), (["--", "true"], "no product")],
)
def test_a_trace_of_nothing_is_refused(gemmbench, command, cause):
    assert cause in gemmbench("--trace", *command, code=2).stderr
