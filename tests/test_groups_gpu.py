"""Grouped and scaled products on the tensor cores."""

import pytest

from test_hopper_gpu import cases_of

pytestmark = pytest.mark.gpu


def test_groups_on_either_side_of_the_instruction(all_ok, tmp_path):
    lines = [
        "-D SWAP=1 -t 112x128 -D CLUSTER_M=2",
        "-D SWAP=1 -t 48x64 -D CLUSTER_M=1 --beta 1",
        "-D SWAP=0 -t 128x128 -D CLUSTER_N=4 --beta 2",
    ]
    # The first has too few tiles for the GPU, so they are shared along K.
    shapes = ["-s 300x200x4104 --groups 3+0+200+1+96+0", "-s 9000x1040x136 --groups 70"]
    cases = cases_of(tmp_path, (f"{line} {shape}" for line in lines for shape in shapes))
    all_ok("-k", "wgmma", "-d", "bf16", "-l", "nt", *cases)


def test_groups_in_awkward_storage(all_ok, tmp_path):
    lines = [
        "-k wgmma,mma -d f16 -s 301x203x333 -l tn",
        "-k wgmma -d i8 -s 301x208x336 -l nt -D SWAP=1 -t 32x128",
        "-k wgmma -d u8 -s 301x208x336 -l nn -D SWAP=1 -t 32x128 -D PACK=0 --ldc 212",
    ]
    all_ok("--groups", 7, "--alpha", 3, "--beta", 2, *cases_of(tmp_path, lines))


def test_a_few_rows_among_many_groups(all_ok, tmp_path):
    lines = [
        "-d bf16 -s 8x1000x4104 -l nt --groups 256",
        "-d f16 -s 3x203x2 -l tn --groups 1024 --beta 2",
        "-d i8 -s 37x35x9001 -l tt --groups 0+30+0+7+0 --ldc 40 --offset-b 3",
    ]
    all_ok("-k", "skinny,mma,auto", *cases_of(tmp_path, lines))


def test_scales(all_ok, tmp_path):
    lines = [
        "--scales block -l nt -D SWAP=0 -t 128x176",
        "--scales block -l tt -D SWAP=0 -t 256x96 -D PACK=0 --beta 2",
        "--scales block -l nt -D SWAP=1 -t 48x192 --groups 9",
        "--scales row -l nn -D SWAP=1 -t 48x256 -D PACK=0 --groups 9 --out f32",
        "--scales row -l nt -D SWAP=0 --epilogue bias",
        "--scales block -l nt -k mma --groups 3",
    ]
    all_ok("-k", "wgmma", "-d", "e4m3", "-s", "1008x1040x1200", *cases_of(tmp_path, lines))
