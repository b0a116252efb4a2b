"""Complex products, and the residues of f64, run on the CPU by tests/shim."""

import pytest
from test_shim import all_right, case, shim, shim_command  # noqa: F401

SCALARS = "ALPHA_IMAG=3 BETA_IMAG=-1"
LIES = "LDA=161 LDB=163 LDC=43 OFFSET_A=3 OFFSET_B=1 OFFSET_C=1 STRIDE_B=0"


@pytest.mark.parametrize(("kernel", "types"), [("warp", "c64:c64"), ("mma", "c128:c128")])
def test_native_complex_kernels(all_right, kernel, types):
    all_right(
        [
            case(kernel, "35x42x52", types, "nc", "32x32x0", f"{SCALARS} {LIES}", batch=2),
            case(kernel, "20x24x150", types, "cn", "32x32x0", "SLICES=2", alpha=-2, beta=3),
        ]
    )


@pytest.mark.parametrize(
    ("types", "settings"), [("c64:c64", "ARCH=80"), ("c128:c128", ""), ("f64:f64", "")]
)
def test_split_from_any_layout(all_right, types, settings):
    if types == "f64:f64":
        cases = [case("split", "9x21x259", types, "nn", beta=2, batch=2)]
    else:
        cases = [
            case(
                "split", "19x21x131", types, "cc", settings=f"{settings} {SCALARS} {LIES}", batch=2
            ),
            case("split", "5x18x516", types, "nn", settings=settings, alpha=2),
        ]
    assert all(answer.startswith("ok whole RUNG_PACK") for answer in all_right(cases))


@pytest.mark.parametrize(
    ("types", "settings", "size", "gap", "outcome"),
    [
        ("c64:c64", "ARCH=80", "100x1x150", 50, "whole"),
        ("c64:c64", "ARCH=80", "100x35x150", 50, "abandoned"),
        ("c64:c64", "ARCH=80", "100x35x150", 1, "fell-back"),
        ("c64:c64", "THREE_M=1", "100x1x513", 50, "whole"),
        ("c64:c64", "THREE_M=1", "100x35x513", 50, "abandoned"),
        ("c128:c128", "", "20x9x600", 10, "abandoned"),
        ("c128:c128", "", "20x9x600", 1, "fell-back"),
    ],
)
def test_split_repairs_complex_elements(all_right, types, settings, size, gap, outcome):
    settings = f"{settings} OUTLIERS={gap} {SCALARS}"
    (answer,) = all_right([case("split", size, types, settings=settings, beta=2)])
    assert answer.split()[1] == outcome
