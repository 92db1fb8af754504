"""A command's manual page, in roff."""

import re

from command_tree import Command, Flag

ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": r"\(ga"})
FILES = {
    "share/doc/seine": "The full documentation. Start with README.md.",
    "share/seine/configs": "Example files for --config, and configuration for Prometheus and Grafana.",
}


def text(plain: str) -> str:
    """Lines break where a sentence ends or a choice begins; the other breaks were for a terminal."""
    escaped = re.sub(r"^\.", r"\\&.", plain.translate(ESCAPES), flags=re.MULTILINE)
    return re.sub(r"(?<=\.)\n|\n(?=\w+: )", "\n.br\n", escaped)


def bold(plain: str) -> str:
    return rf"\fB{text(plain)}\fR"


def value(flag: Flag) -> str:
    return rf"\fI{text(flag.value)}\fR" + ("..." if flag.repeats else "")


def page_name(command: Command) -> str:
    return "-".join(command.words)


def synopsis(command: Command) -> str:
    if command.commands:
        return rf"{bold(command.path)} \fICOMMAND\fR ..."
    operands = [value(one) if one.required else f"[{value(one)}]" for one in command.operands]
    return " ".join([bold(command.path), r"[\fIOPTION\fR...]", *operands])


def entry(flag: Flag) -> list[str]:
    names = ", ".join(map(bold, flag.names))
    default = f" (default: {flag.default})" if flag.default else ""
    return [".TP", f"{names} {value(flag)}" if flag.value else names, text(flag.help + default)]


def options(flags: list[Flag]) -> list[str]:
    lines = [".SH OPTIONS"]
    # The first group is CLI11's own, with --help.
    for number, group in enumerate(dict.fromkeys(flag.group for flag in flags)):
        lines += [f'.SS "{text(group)}"'] if number > 0 else []
        lines += [line for flag in flags if flag.group == group for line in entry(flag)]
    return lines


def man_page(command: Command, version: str) -> str:
    name = text(page_name(command))
    lines = [f'.TH "{name.upper()}" 1 "" "seine {version}" "User Commands"', ".nh", ".ad l",
             ".SH NAME", rf"{name} \- {text(command.summary)}", ".SH SYNOPSIS", synopsis(command)]
    if command.commands:
        lines += [".SH COMMANDS"]
        for inner in command.commands:
            lines += [".TP", f"{bold(page_name(inner))}(1)", text(inner.summary)]
    if command.operands:
        lines += [".SH ARGUMENTS"]
        for operand in command.operands:
            lines += [".TP", value(operand), text(operand.help)]
    lines += options(command.flags)
    if command.footer:
        lines += [".SH NOTES", text(command.footer)]
    if len(command.words) > 1:
        lines += [".SH SEE ALSO", f"{bold('-'.join(command.words[:-1]))}(1)"]
    else:
        lines += [".SH FILES", "These paths are relative to the installation prefix, such as /usr."]
        for path, about in FILES.items():
            lines += [".TP", rf"\fI{path}\fR", text(about)]
    return "\n".join(lines) + "\n"
