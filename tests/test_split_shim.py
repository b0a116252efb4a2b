"""Complex products, and the residues of f64, run on the CPU by tests/shim."""

import pytest

from test_shim import COMPLEX_SCALARS, all_right, case, shim, shim_command

__all__ = ["all_right", "shim", "shim_command"]  # fixtures

LIES = "LDA=161 LDB=163 LDC=43 OFFSET_A=3 OFFSET_B=1 OFFSET_C=1 STRIDE_B=0"


@pytest.mark.parametrize(("kernel", "types"), [("warp", "c64:c64"), ("mma", "c128:c128")])
def test_native_complex_kernels(all_right, kernel, types):
    all_right(
        [
            case(kernel, "35x42x52", types, "nc", "32x32x0", f"{COMPLEX_SCALARS} {LIES}", batch=2),
            case(kernel, "20x24x150", types, "cn", "32x32x0", "SLICES=2", alpha=-2, beta=3),
        ]
    )


@pytest.mark.parametrize(
    ("types", "layout", "size", "settings"),
    [
        ("c64:c64", "cc", "19x21x131", f"ARCH=80 {COMPLEX_SCALARS} {LIES}"),
        ("c128:c128", "cc", "5x21x131", f"{COMPLEX_SCALARS} {LIES}"),
        ("f64:f64", "nn", "5x21x259", ""),
    ],
)
def test_split_packs_multiplies_and_stores(all_right, types, layout, size, settings):
    (answer,) = all_right([case("split", size, types, layout, settings=settings, batch=2, beta=2)])
    assert answer.startswith("ok whole RUNG_PACK")


@pytest.mark.parametrize(
    ("types", "settings", "outcomes"),
    [
        ("c64:c64", "ARCH=80", {"40x1x150": "whole", "40x35x150": "abandoned"}),
        ("c64:c64", "THREE_M=1", {"20x1x513": "whole", "20x35x513": "abandoned"}),
        ("c128:c128", "", {"20x9x513": "abandoned"}),
    ],
)
def test_split_repairs_complex_elements(all_right, types, settings, outcomes):
    settings = f"{settings} {COMPLEX_SCALARS} ONE_FALLBACK=1 OUTLIERS=20"
    answers = all_right(
        [case("split", size, types, settings=settings, beta=2) for size in outcomes]
    )
    assert [answer.split()[1] for answer in answers] == list(outcomes.values())
