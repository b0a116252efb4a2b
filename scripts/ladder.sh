#!/usr/bin/env bash
# Runs every kernel on one problem, and draws them as bars beside cuBLAS and the peak.
#
# usage: ladder.sh [GEMMBENCH OPTION]...
#        ladder.sh -d bf16 -s 8192

# shellcheck source=common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

sweep_and_draw ladder --kernel all "$@"
