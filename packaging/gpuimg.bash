# shellcheck shell=bash
# Completion for bash. Commands, options and operations come from gpuimg itself, so none goes stale.

_gpuimg_values() {
    case $1 in
    --device) echo auto cpu cuda ;;
    --reads) echo texture global ;;
    --shard) echo slurm ;;
    --threads | -j | --memory | --size | --dataset | --atol | --rtol | --ulp | --max-bad) ;;
    *) return 1 ;;
    esac
}

_gpuimg() {
    local program=${1/#\~/$HOME} typed=$2 before=$3 commands command='' word words
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
    commands=$("$program" --help 2>/dev/null | awk '/^  [a-z]/ { printf "%s ", $1 }')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $command && " $commands" == *" $word "* ]] && command=$word
    done

    if words=$(_gpuimg_values "$before"); then
        :
    elif [[ $typed == -* ]]; then
        words=$("$program" ${command:+"$command"} --help | sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p')
    elif [[ -z $command && $before != --scratch ]]; then
        words=$commands
    elif [[ $command == ops || $command == bench ]]; then
        words=$("$program" ops | cut -d ' ' -f 1)
    else
        COMPREPLY=()
        compopt -o default 2>/dev/null
        return 0
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -F _gpuimg gpuimg
