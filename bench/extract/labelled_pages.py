"""Pages with their main text, as JSON Lines with `url`, `html`, `text` and `type`, plain or in xz."""

import json
import lzma
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit


@dataclass
class LabelledPage:
    host: str
    kind: str
    text: str


def unpack(path: Path, folder: Path, every: int = 1) -> list[LabelledPage]:
    """Writes the pages to the folder, as 0.html, 1.html and so on."""
    pages = []
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as lines:
        for number, page in enumerate(map(json.loads, islice(lines, 0, None, every))):
            (folder / f"{number}.html").write_bytes(page["html"].encode("utf-8", "replace"))
            pages.append(LabelledPage(urlsplit(page["url"]).netloc, page["type"], page["text"]))
    return pages


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def f1_score(found: str, wanted: str) -> float:
    counts = Counter(words_of(found)), Counter(words_of(wanted))
    total = counts[0].total() + counts[1].total()
    return 2 * (counts[0] & counts[1]).total() / total if total else 1.0


def print_scores(pages: list[LabelledPage], texts: list[str]) -> None:
    scores = [(page.kind, f1_score(text, page.text)) for page, text in zip(pages, texts)]
    for kind in [*sorted({page.kind for page in pages}), "all"]:
        chosen = [score for its_kind, score in scores if kind in (its_kind, "all")]
        print(f"{kind:14} {len(chosen):5} pages  F1 {sum(chosen) / len(chosen):.3f}", flush=True)
