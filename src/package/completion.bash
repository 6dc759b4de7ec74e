# shellcheck shell=bash
# Completion for spillway. Flags and their choices come from its --help.
_spillway() {
    local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} help words
    # Bash breaks --flag=VALUE and NAME=PATH at the sign.
    if [[ $word == = ]]; then
        word=
    elif [[ $flag == = ]]; then
        flag=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    help=$("$1" --help 2>/dev/null)
    if [[ $word == -* ]]; then
        words=$(grep -oE -- '--[a-z][a-z-]+' <<<"$help" | sort -u)
    elif [[ $flag == --* && $help =~ "$flag "([a-z]+(\|[a-z]+)+) ]]; then
        words=${BASH_REMATCH[1]//|/ }
    else
        COMPREPLY=()
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _spillway spillway
