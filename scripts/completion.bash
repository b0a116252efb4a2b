# shellcheck shell=bash
# Bash completion for gemmbench. Options, kernels, types and data come from the program itself.

# The names in one section of --list.
_gemmbench_listed() {
    "$1" --list 2>/dev/null | awk -v option="$2" '/^[^ ]/ { on = index($0, option) } on && /^ / { print $1 }'
}

_gemmbench() {
    local program=${1/#\~/$HOME} word=$2 option=$3 words='' files='' lead='' match
    # Bash splits --option=value at the equals sign.
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    case $option in
    -k | --kernel) words="all $(_gemmbench_listed "$program" --kernel)" files='\.(cuh?|cc?|cpp|cxx|h|hpp|so|py)$' ;;
    -d | --dtype) words=$(_gemmbench_listed "$program" --dtype) ;;
    --init) words=$(_gemmbench_listed "$program" --init) ;;
    -t | --tile) words='all best' ;;
    -l | --layout) words='nn nt tn tt nc cn tc ct cc' ;;
    --scales) words='none row block' ;;
    --as) words='sm_75 sm_80 sm_86 sm_89' ;;
    --sum) words='f32 f16' ;;
    --out) words='f32 fold8' ;;
    --op) words='gemm add' ;;
    --device) words='cpu' ;;
    --verify) words='auto cpu off' ;;
    --cache) words='cold warm' ;;
    --epilogue) words='none bias bias-relu bias-gelu' ;;
    --order) words='row col' ;;
    --power) words='burst sustained' ;;
    --grid) words='cols rows flat' ;;
    --format) words='csv table json' ;;
    -o | --output | --cases | --workload) files=. ;;
    --input-a | --input-b) files='\.npy$' ;;
    -I | --include) files=/$ ;; # folders alone
    *) [[ $word == -* ]] && words=$("$program" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p') ;;
    esac

    # Only the last item of a list is completed.
    [[ $words && $word == *,* ]] && lead=${word%,*},
    word=${word#"$lead"}
    COMPREPLY=()
    while IFS= read -r match; do
        COMPREPLY+=("$lead$match")
    done < <(compgen -W "$words" -- "$word")
    [[ $files ]] || return 0
    compopt -o filenames 2>/dev/null
    while IFS= read -r match; do
        if [[ -d $match || $match =~ $files ]]; then
            COMPREPLY+=("$lead$match")
        fi
    done < <(compgen -f -- "$word")
}

complete -F _gemmbench gemmbench
