"""The plans and PTX of earlier GPUs, run on this one by --as."""

import pytest

pytestmark = pytest.mark.gpu

CASES = """\
-s 1100x1000x900 -d f32,f64 --init heavy
-s 517x643x1031 -d tf32,f16,bf16,e4m3,i8,i32 -l tn --beta 1
-s 13x2051x1999 -d f16,i8,c64 --offset-b 1
-s 7x9x11 -b 1001 -d bf16,c128
-s 300x272x384 -l nt --groups 5 --scales block
"""


@pytest.mark.parametrize("arch", ["sm_75", "sm_80", "sm_86", "sm_89"])
def test_auto_is_right_and_claims_no_speed(gemmbench, tmp_path, arch):
    (tmp_path / "cases").write_text(CASES)
    run = gemmbench("--as", arch, "--cases", tmp_path / "cases")
    if "does not run on" in run.stderr or "more shared memory" in run.stderr:
        pytest.skip(f"this GPU cannot stand in for {arch}")
    assert [row["status"] for row in run.rows] == ["ok"] * 14, run
    assert {(row["as"], row["time_us"], row["vs_cublas"]) for row in run.rows} == {(arch, "", "")}
    assert "wgmma" not in {row["chosen"] for row in run.rows}
