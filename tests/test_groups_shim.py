"""Grouped and scaled products, run on the CPU by tests/shim."""

from test_shim import all_right, case, shim, shim_command

__all__ = ["all_right", "shim", "shim_command"]


def test_groups(all_right):
    sliced = "GROUPS=2 SLICES=2 RESIDENT_BLOCKS=4"
    answers = all_right(
        [
            case("mma", "40x24x400", "bf16:f32", "nt", "32x32x0", sliced),
            case("mma", "144x48x48", "f16:f32", "tn", "32x32x0", "GROUPS=7", beta=3),
            case("mma", "5x48x48", "f16:f32", "tn", "32x32x0", "GROUPS=40 LDA=8", beta=3),
            case("mma", "99x35x67", "i8:i32", "nt", "48x32x0", "GROUPS=5 PACK=0"),
            case("mma", "99x35x67", "u8:i32", "tn", "16x32x0", "GROUPS=5 PACK=1"),
        ]
    )
    assert "SLICED=1" in answers[0]


def test_skinny_gives_each_row_its_own_b(all_right):
    all_right(
        [
            case("skinny", "1x203x2", "f16:f32", "tn", settings="GROUPS=27", beta=3),
            case("skinny", "7x35x131", "bf16:f32", "tt", settings="GROUPS=70 LDA=9 LDC=37"),
            case("skinny", "9x48x400", "i8:i32", "nt", settings="GROUPS=3 SPLITS=4 ARCH=80"),
            case("skinny", "5x33x67", "u8:i32", "nn", settings="GROUPS=1", alpha=-2),
        ]
    )


def test_scales(all_right):
    all_right(
        [
            case("mma", "35x272x272", "e4m3:f32", "nt", "32x96x64", "SCALING=2 SLICES=3"),
            case("mma", "48x144x272", "e4m3:f32", "tn", "32x64x128", "SCALING=2 GROUPS=3", beta=3),
            case("mma", "48x80x144", "e4m3:f32", "tn", "32x64x0", "SCALING=1 GROUPS=3", alpha=-2),
        ]
    )
