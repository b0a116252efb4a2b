"""What a launcher may say of a problem before it is launched."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.gpu

GIBIBYTE = 1 << 30


def test_it_gives_reasons_asks_for_workspace_and_claims_kinds(gemmbench, tmp_path):
    source = (Path(__file__).parents[1] / "examples/launcher.cu").read_text()
    source = source.replace("return call->batch *", f"return {GIBIBYTE} + call->batch *")
    source = source.replace("(float *)call->workspace", f"(float *)call->workspace + {GIBIBYTE}/4")
    (tmp_path / "hungry.cu").write_text(source)
    options = ("-d", "f32,f64,c64", "-s", "100x60x70", "--order", "col", "--seconds", 0)
    single, double, complex_ = gemmbench("-k", tmp_path / "hungry.cu", *options, code=0).rows
    assert single["status"] == "ok"
    assert double["detail"].endswith("it multiplies f32 only")
    assert "GEMMBENCH_COMPLEX" in complex_["detail"]
