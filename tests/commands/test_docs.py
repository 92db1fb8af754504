"""The manual's links lead somewhere, and its reference has the flags that the program has."""

import re
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", TOP / "CONTRIBUTING.md",
         *sorted((TOP / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_and_anchor_resolves():
    broken = [f"{page.relative_to(TOP)}: {file.name}#{anchor}"
              for page in PAGES for file, anchor in links(page)
              if not file.exists() or anchor and anchor not in anchors(file)]
    assert not broken, "\n".join(broken)


def test_the_readme_links_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links(PAGES[0])} == set()


def test_the_sources_that_pages_name_exist():
    tops = "app|base|bench|crawler|frontier|server|storage|tests"
    named = {name for page in PAGES for name in re.findall(rf"`((?:{tops})/[\w/.]*)`", page.read_text())}
    assert named and {name for name in named if not (TOP / name).exists()} == set()


def test_the_pages_that_sources_name_exist():
    folders = ["app", "base", "configs", "crawler", "filters", "frontier", "server", "storage"]
    sources = [file for folder in folders for file in (TOP / folder).rglob("*") if file.is_file()]
    named = set(re.findall(r"docs/[\w/-]+\.md", " ".join(file.read_text("latin-1") for file in sources)))
    assert named and {page for page in named if not (TOP / page).exists()} == set()


def flags_by_help(seine, *command):
    """Each command that has no subcommands, with its flags."""
    text = seine(*command, "--help").stdout.decode()
    subcommands = re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)
    for name in subcommands:
        yield from flags_by_help(seine, *command, name)
    if not subcommands:
        flags = re.findall(r"^ {2,10}(?:-\w, *)?(--[\w-]+)", text, re.MULTILINE)
        yield " ".join(command), set(flags) - {"--help"}


def test_the_reference_has_each_commands_flags_and_no_others(seine):
    """The opening names the commands. A heading names those that take the flags in its first columns."""
    reference = prose(TOP / "docs/reference/flags.md")
    opening, *sections = re.split(r"^## ", reference, flags=re.MULTILINE)
    documented = {name: set() for name in re.findall(r"`seine ([a-z]+(?: [a-z]+)?)", opening)}
    for section in sections:
        first_column = " ".join(re.findall(r"^\|([^|]*)", section, re.MULTILINE))
        for name in re.findall(r"`(.*?)`", section.splitlines()[0]):
            documented[name] |= set(re.findall(r"`(--[\w-]+)", first_column))
    assert documented == dict(flags_by_help(seine))
