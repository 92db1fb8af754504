"""The program's commands and flags, from the JSON that describe_commands prints."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass
class Flag:
    """A flag, or an operand such as DIR."""

    names: list[str]
    value: str  # such as SECONDS; empty for a switch
    choices: list[str]
    repeats: bool
    required: bool
    default: str
    group: str
    help: str

    @property
    def takes_file(self) -> bool:
        return self.value in ("FILE", "INPUT")

    @property
    def takes_directory(self) -> bool:
        return self.value == "DIR"


@dataclass
class Command:
    words: list[str]  # such as seine, filter, build
    summary: str
    footer: str
    flags: list[Flag]
    operands: list[Flag]
    commands: list["Command"]

    @property
    def path(self) -> str:
        return " ".join(self.words)

    def walk(self) -> Iterator["Command"]:
        yield self
        for command in self.commands:
            yield from command.walk()


def is_operand(flag: dict[str, Any]) -> bool:
    return not flag["names"][0].startswith("-")


def read_flag(flag: dict[str, Any]) -> Flag:
    # CLI11 writes a check after the type: TEXT:{maybe,no}, or N:INT in [1 - 100].
    value, *check = re.split(r":(?=\{|\w+ in )", flag["type"])
    # The choices are the check's, or else the help gives each a line of its own.
    listed = re.fullmatch(r"\{(.*)\}", "".join(check))
    explained = re.findall(r"^([a-z]+): ", flag["help"], re.MULTILINE)
    choices = listed[1].split(",") if listed else explained if len(explained) > 1 else []
    if is_operand(flag):
        value = flag["names"][0]
    elif choices:
        value = "|".join(choices)
    return Flag(flag["names"], (value or "VALUE") if flag["takes_value"] else "", choices, flag["repeats"],
                flag["required"], flag["default"] if flag["takes_value"] else "", flag["group"], flag["help"])


def read_command(command: dict[str, Any], above: list[str]) -> Command:
    words = [*above, command["name"]]
    return Command(words, command["summary"].rstrip("."), command["footer"].strip(),
                   [read_flag(flag) for flag in command["flags"] if not is_operand(flag)],
                   [read_flag(flag) for flag in command["flags"] if is_operand(flag)],
                   [read_command(inner, words) for inner in command["commands"]])
