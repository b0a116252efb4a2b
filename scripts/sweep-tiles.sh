#!/usr/bin/env bash
# Runs a kernel with each of its sensible tiles, or those of -t, and draws the speeds.
#
# usage: sweep-tiles.sh [GEMMBENCH OPTION]...
#        sweep-tiles.sh -k outer -s 2048
#        sweep-tiles.sh -k mine.cu -D BLOCK_SIZE=GB_TILE_M -t 8,16,32

# shellcheck source=common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

kernel=cpu
runs_on_gpu "$@" && kernel=tiled
sweep_and_draw tiles --kernel "$kernel" --tile all "$@"
