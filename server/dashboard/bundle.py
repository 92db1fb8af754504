"""bundle.py CHART_JS OUTPUT: joins page/ and Chart.js into one page, and writes it as C++ constants."""

import base64
import hashlib
import re
import sys
from pathlib import Path

PAGE = Path(__file__).parent / "page"
IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\S+)";\n', re.MULTILINE)


def joined_modules(name: str, taken: set[str]) -> str:
    """A module after those that it imports. They share one scope, so their names must differ."""
    if name in taken:
        return ""
    taken.add(name)
    text = (PAGE / name).read_text(encoding="utf-8")
    imported = "".join(joined_modules(other, taken) for other in IMPORT.findall(text))
    return imported + re.sub(r"^export ", "", IMPORT.sub("", text), flags=re.MULTILINE)


def policy_source(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def whole_page(chart_js: Path) -> str:
    parts = {
        "style": (PAGE / "style.css").read_text(encoding="utf-8"),
        "library": re.sub(r"//# sourceMappingURL=\S*", "", chart_js.read_text(encoding="utf-8")),
        "script": joined_modules("main.js", set()),
    }
    for name, text in parts.items():
        if re.search(r"</script|</style|<!--", text, re.IGNORECASE):
            sys.exit(f"bundle.py: the dashboard's {name} has markup in it, so it cannot stand inside a page")
    # The browser runs these two scripts and no other, and loads nothing from elsewhere.
    parts["policy"] = (
        f"default-src 'none'; script-src {policy_source(parts['library'])} {policy_source(parts['script'])}; "
        f"style-src {policy_source(parts['style'])}; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'")
    template = (PAGE / "index.html").read_text(encoding="utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda mark: parts.get(mark[1], mark[0]), template)


def constant(name: str, text: str) -> str:
    return f'constexpr std::string_view {name}{{R"page({text})page", {len(text.encode())}}};\n'


def main() -> None:
    before, after = whole_page(Path(sys.argv[1])).split("{{figures}}")
    code = constant("page_before_figures", before) + constant("page_after_figures", after)
    output = Path(sys.argv[2])
    # Left alone if it is the same, so that nothing is compiled again.
    if not output.exists() or output.read_text(encoding="utf-8") != code:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(code, encoding="utf-8")


if __name__ == "__main__":
    main()
