#compdef spry spry-opt
# Completion for spry and spry-opt in zsh. Commands and options come from the program's own --help.

local -a command choices
if [[ $service == spry ]]; then
    if ((CURRENT == 2)); then
        choices=($($words[1] --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'))
        compadd -- $choices --help --version
        return
    fi
    command=($words[2])
    local dashes=$words[(ie)--]
    if [[ $command == vulkan ]] && ((dashes < CURRENT)); then
        shift $dashes words
        ((CURRENT -= dashes))
        _normal
        return
    fi
fi
if [[ $PREFIX == -* ]]; then
    choices=($($words[1] $command --help 2>/dev/null | grep -E '^  -' | grep -oE ' --?[[:alpha:]][[:alnum:]-]*'))
    compadd -- $choices
else
    _files
fi
