#!/usr/bin/env bash
# Runs kernels over a range of sizes, and draws their speeds beside cuBLAS and the peak.
#
# usage: sweep-sizes.sh [GEMMBENCH OPTION]...
#        sweep-sizes.sh -k tiled,warp,auto -s 128:8192:x2

# shellcheck source=common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

sizes=64:512:64
runs_on_gpu "$@" && sizes=256:8192:256
sweep_and_draw sizes --size "$sizes" "$@"
