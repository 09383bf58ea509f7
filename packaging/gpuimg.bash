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

# In a one-line command: what gpuimg says may come next, and files. bash splits KEY=VALUE in three.
_gpuimg_line() {
    local program=$1 typed=$2 key='' line=() word i
    for ((i = 1; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = || ${COMP_WORDS[i - 1]} == = ]]; then line[-1]+=$word; else line+=("$word"); fi
    done
    [[ ${line[-1]} == *=* ]] && key=${line[-1]%%=*}=
    word=${line[-1]}
    unset 'line[-1]'
    [[ $typed == = ]] && typed=''
    mapfile -t COMPREPLY < <(
        compgen -W "$("$program" "${line[@]}" --complete 2>/dev/null)" -- "$word" |
            if [[ $key ]]; then sed -n 's/^[^=]*=\(.\)/\1/p'; else grep -v '=.'; fi
    )
    if [[ -z $key || ${#COMPREPLY[@]} == 0 ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$typed")
    fi
    if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *= ]]; then
        compopt -o nospace 2>/dev/null
    else
        compopt -o filenames 2>/dev/null
    fi
    return 0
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
    elif [[ $command == apply || $command == convert || $command == stats ]]; then
        _gpuimg_line "$program" "$typed"
        return 0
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
