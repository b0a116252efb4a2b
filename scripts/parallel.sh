#!/usr/bin/env bash
# Shares one sweep among the GPUs of this machine with GNU parallel, then prints it as one CSV.
#
# usage: parallel.sh DEVICES FOLDER [GEMMBENCH OPTION]...
#        parallel.sh 0,1,2,3 shards -s 256:8192:256 -d f32,bf16 >sweep.csv
#
# Each device writes its shard into FOLDER. The same command again completes an interrupted sweep.

# shellcheck source=common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

if (($# < 2)) || [[ $1 != [!-]* || $2 != [!-]* ]]; then
    usage >&2
    exit 2
fi
if ! command -v parallel >/dev/null; then
    echo "${0##*/}: GNU parallel is not installed; the package is called parallel" >&2
    exit 3
fi
IFS=, read -ra devices <<<"$1"
folder=$(realpath -m -- "$2")
shift 2
split_words "$@"
mkdir -p "$folder"

# Whole, quoted command lines, so that parallel takes no {} or ::: in the options for its own.
count=${#devices[@]} shards=() commands=()
for i in "${!devices[@]}"; do
    shards[i]=$folder/shard-$i-of-$count.csv
    printf -v 'commands[i]' '%q ' "$gemmbench" "${options[@]}" --device "${devices[i]}" \
        --shard "$i/$count" --format csv --resume --output "${shards[i]}" "${arguments[@]}"
done
printf '%s\n' "${commands[@]}" |
    PARALLEL_SHELL=$BASH parallel --plain --jobs "$count" --line-buffer --joblog "$folder/jobs.log" ||
    true

# As in a single run, 3 (the machine; a shard killed by a signal too) comes before 1, then 2.
codes=$(awk 'NR > 1 { print ($7 > 3 || $8 ? 3 : $7) } END { if (NR < 2) print 3 }' "$folder/jobs.log")
for shard in "${shards[@]}"; do
    [[ ! -s $shard ]] || written+=("$shard")
done
# A shard that an earlier version finished has a header of its own.
[[ ! -v written ]] || awk 'FNR > 1 || $0 != header; FNR == 1 { header = $0 }' "${written[@]}"
for code in 3 1 2; do
    [[ $codes != *$code* ]] || exit "$code"
done
