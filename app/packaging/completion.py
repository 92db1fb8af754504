"""Completion scripts. Each finds the command from the words so far, and offers what that command takes."""

import re
from shlex import quote

from command_tree import Command, Flag

BASH = """\
# Completion of seine for bash.
_seine_paths() {
  compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "$1" -- "$now")
}

_seine_words() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$now"); }

_seine() {
  local now=$2 before=$3 path=seine word
  COMPREPLY=()
  # Bash splits --flag=value into three words.
  if [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$path $word" in @PATHS@) path+=" $word" ;; esac
  done
  case "$path,$before,$now" in
@CASES@
  esac
}

complete -F _seine seine
"""

FISH = """\
# Completion of seine for fish.
function __seine_at
    set -l path seine
    for word in (commandline -opc)[2..]
        contains -- "$path $word" @PATHS@; and set path "$path $word"
    end
    test $path = $argv[1]
end

complete -c seine -f
"""


def inner_paths(program: Command) -> list[str]:
    return [quote(command.path) for command in program.walk() if command is not program]


def summary(flag: Flag) -> str:
    return flag.help.replace(":\n", ": ").replace("\n", "; ")


def bash_words(words: list[str]) -> str:
    return f"_seine_words {quote(' '.join(words))}"


def bash_values(flags: list[Flag]) -> str:
    if any(flag.takes_file for flag in flags):
        return "_seine_paths -f"
    if any(flag.takes_directory for flag in flags):
        return "_seine_paths -d"
    choices = [choice for flag in flags for choice in flag.choices]
    return bash_words(choices) if choices else ":"


def bash(program: Command) -> str:
    cases = []
    for command in program.walk():
        path = quote(command.path)
        for flag in command.flags:
            if flag.value:
                cases += [f"{path},{name},*) {bash_values([flag])}" for name in flag.names]
        cases += [f"{path},*,-*) {bash_words([name for flag in command.flags for name in flag.names])}"]
        inner = [inner.words[-1] for inner in command.commands]
        cases += [f"{path},*) {bash_words(inner) if inner else bash_values(command.operands)}"]
    script = BASH.replace("@PATHS@", " | ".join(inner_paths(program)))
    return script.replace("@CASES@", "\n".join(f"    {case} ;;" for case in cases))


def fish(program: Command) -> str:
    lines = []
    for command in program.walk():
        start = f"complete -c seine -n \"__seine_at '{command.path}'\""
        lines += [f"{start} -a {inner.words[-1]} -d {quote(inner.summary)}" for inner in command.commands]
        if any(operand.takes_file or operand.takes_directory for operand in command.operands):
            lines += [f"{start} -F"]
        for flag in command.flags:
            words = [f"-l {name[2:]}" if name.startswith("--") else f"-s {name[1:]}" for name in flag.names]
            if flag.takes_file or flag.takes_directory:
                words += ["-rF"]
            elif flag.value:
                words += ["-x -a", quote(" ".join(flag.choices))]
            lines += [" ".join([start, *words, "-d", quote(summary(flag))])]
    return FISH.replace("@PATHS@", " ".join(inner_paths(program))) + "\n".join(lines) + "\n"


def zsh_text(text: str) -> str:
    return re.sub(r"([\[\]:\\])", r"\\\1", text)


def zsh_value(flag: Flag) -> str:
    choices = f"({' '.join(flag.choices)})" if flag.choices else " "
    action = "_files" if flag.takes_file else "_files -/" if flag.takes_directory else choices
    return f":{zsh_text(flag.value)}:{action}"


def zsh_function(command: Command) -> str:
    specs = [f"{'*' * flag.repeats}{name}{'=' * bool(flag.value)}[{zsh_text(summary(flag))}]"
             + (zsh_value(flag) if flag.value else "") for flag in command.flags for name in flag.names]
    specs += ["*" * operand.repeats + zsh_value(operand) for operand in command.operands]
    name = "_" + "_".join(command.words)
    if not command.commands:
        return f"{name}() {{\n  _arguments -S " + " \\\n    ".join(map(quote, specs)) + "\n}\n"
    listed = " \\\n    ".join(quote(f"{inner.words[-1]}:{inner.summary}") for inner in command.commands)
    return f"""\
{name}() {{
  local context state state_descr line
  local -A opt_args
  local -a inner=({listed})
  _arguments {" ".join(map(quote, specs))} ':command:->command' '*:: :->rest' && return
  case $state in
    command) _describe command inner ;;
    rest) (($+functions[{name}_$words[1]])) && {name}_$words[1] ;;
  esac
}}
"""


def zsh(program: Command) -> str:
    return "\n".join(["#compdef seine\n", *map(zsh_function, program.walk()), '_seine "$@"\n'])
