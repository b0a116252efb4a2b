"""A sweep on a real GPU, whose faults are sticky and whose hangs outlast any call."""

import pytest

pytestmark = pytest.mark.gpu

KERNELS = """
__global__ void crashes(const float *a, const float *b, float *c, int m, int n, int k) {
    __trap();
}
__global__ void hangs(const float *a, const float *b, float *c, int m, int n, int k) {
    for (;;)
        *(volatile float *)c = 0;
}
"""


def test_a_crash_and_a_hang_cost_a_row_each(gemmbench, tmp_path):
    (tmp_path / "bad.cu").write_text(KERNELS)
    kernels = "tiled,bad.cu:crashes,tiled,bad.cu:hangs,tiled"
    run = gemmbench("-s", 64, "-k", kernels, "--seconds", 0, cwd=tmp_path, code=1)
    assert [row["status"] for row in run.rows] == ["ok", "crashed", "ok", "timeout", "ok"]
    assert [bool(row["gflops"]) for row in run.rows] == [True, False, True, False, True]
