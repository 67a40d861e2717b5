# shellcheck shell=bash
# Completes vicprof and victor-profiler. Commands, options and choices are read from the program's
# own help, so they are always those of the installed version.

# _vicprof_choices HELP OPTION prints the values that the help lists for an option.
_vicprof_choices() {
    case $2 in
    --format) "$program" export --help | sed -n '/^Formats:/,/^$/s/^  \([a-z]*\).*/\1/p' ;;
    -s | --robot) printf '%s\n' local ;;
    *) sed -n "s/^  \(-., \)\?$2=\([a-z]*|[a-z|]*\) .*/\2/p" <<<"$1" | tr '|' '\n' ;;
    esac
}

_vicprof_candidates() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=() help
    if [[ ${program##*/} == vicprof ]]; then
        if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
            "$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p'
            printf '%s\n' --help --version
            return
        fi
        command=("${COMP_WORDS[1]}")
    fi
    # What follows -- is the launched command's own.
    [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " != *' -- '* ]] || return
    help=$("$program" "${command[@]}" --help-all) || return
    # The shell splits --format=svg at the sign.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $word == -* ]]; then
        sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help"
    elif [[ $previous =~ ^-[a-z-]+$ ]]; then
        _vicprof_choices "$help" "$previous"
    elif ((COMP_CWORD == 2)); then
        sed -n '2s/.* \([a-z]*|[a-z|]*\)$/\1/p' <<<"$help" | tr '|' '\n'
    fi
}

_vicprof() {
    mapfile -t COMPREPLY < <(compgen -W "$(_vicprof_candidates "$@" 2>/dev/null)" -- "$2")
}

# Where nothing fits, the shell offers file names.
complete -o default -F _vicprof vicprof victor-profiler
