# Completion for spry and spry-opt in bash. Commands and options come from the program's own --help.

_spry() {
    local program=$1 word=$2 choices=
    if [[ $program == *spry-opt ]]; then
        [[ $word == -* ]] && choices=$("$program" --help | grep -oE '^  -[[:alnum:]-]+=?')
    elif ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
    elif [[ ${COMP_WORDS[1]} == vulkan && ${COMP_WORDS[COMP_CWORD - 1]} == -- ]]; then
        choices=$(compgen -c -- "$word")
    elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -E '^  -' | grep -oE ' --?[[:alpha:]][[:alnum:]-]*=?')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
    if [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}

complete -o default -F _spry spry spry-opt
