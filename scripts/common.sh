# shellcheck shell=bash
# Sourced by the shell scripts beside it, before anything else.
set -euo pipefail

scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
gemmbench=${GEMMBENCH:-$scripts/../gemmbench}

# A script's opening comment is its help.
usage() {
    sed -n '1d; /^#/!q; s/^# \?//p' "$0"
}

if [[ ${1-} == -h || ${1-} == --help ]]; then
    usage
    exit
fi

# Sets `options` to the words before --, and `arguments` to the rest: a script's own options must go
# between the two.
split_words() {
    options=()
    while (($#)) && [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    arguments=("$@")
}

# Whether gemmbench would use a GPU with these options. Ends the script if it refuses them.
runs_on_gpu() {
    local info
    split_words "$@"
    info=$("$gemmbench" "${options[@]}" --info 2>&1) || {
        local status=$?
        echo "$info" >&2
        exit "$status"
    }
    [[ $info == *$'\narchitecture '* ]]
}

# sweep_and_draw NAME OPTION...: runs gemmbench into a new CSV under results/, or the one that -o
# names, and draws it. A sweep with a failing kernel is drawn too, and keeps its exit code.
sweep_and_draw() {
    local csv option previous='' status=0
    csv=results/$1-$(date +%Y%m%d-%H%M%S)-$$.csv
    shift
    split_words "$@"
    for option in "${options[@]}"; do
        case $previous in -o | --output) csv=$option ;; esac
        case $option in --output=*) csv=${option#*=} ;; -o?*) csv=${option#-o} ;; esac
        previous=$option
    done
    mkdir -p -- "$(dirname -- "$csv")"
    "$gemmbench" --output "$csv" "${options[@]}" --format csv "${arguments[@]}" || status=$?
    ((status != 2)) && [[ -s $csv ]] || exit "$status"
    echo "$csv"
    "$scripts/plot.py" -- "$csv" || exit $((status ? status : $?))
    exit "$status"
}
