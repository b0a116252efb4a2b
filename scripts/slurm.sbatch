#!/usr/bin/env bash
# Shares one sweep among the tasks of a Slurm array, each with a GPU of its own.
#
# usage: sbatch [--array=0-15] slurm.sbatch FOLDER [GEMMBENCH OPTION]...
#
# Each task writes its shard into FOLDER. The same command again completes an interrupted sweep.
# Slurm runs a copy of this file, so gemmbench must be on the PATH or named by $GEMMBENCH.
#SBATCH --job-name=gemmbench
#SBATCH --array=0-3
#SBATCH --gpus=1
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --requeue
set -euo pipefail

count=${SLURM_ARRAY_TASK_COUNT:?submit this script with sbatch}
if (($# < 1)) || [[ $1 != [!-]* ]] || ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != count)); then
    echo 'usage: sbatch [--array=FIRST-LAST] slurm.sbatch FOLDER [GEMMBENCH OPTION]...' >&2
    exit 2
fi
folder=$1 shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))
shift
mkdir -p "$folder"
options=()
while (($#)) && [[ $1 != -- ]]; do # what follows is for the user's program
    options+=("$1")
    shift
done

# Naming the device makes a task that got no GPU fail, where it would otherwise time the CPU.
exec "${GEMMBENCH:-gemmbench}" --device 0 "${options[@]}" --shard "$shard/$count" --format csv \
    --resume --output "$folder/shard-$shard-of-$count.csv" "$@"
