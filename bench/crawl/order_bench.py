"""How much of a site's top tenth by PageRank each --order fetches in the first tenth of its crawl.

    python3 bench/crawl/order_bench.py build [FOLDER...]

Each folder is a site with an index.html. By default they are the manuals of Python and of the JDK.
"""

import json
import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from contest import nginx
from race import JDK_PAGES, static_server

sys.path.append(str(Path(__file__).parents[1]))
from servers import free_port  # noqa: E402

PYTHON_PAGES = "/usr/share/doc/python3.11/html"
DAMPING = 0.85


class Links(HTMLParser):
    def __init__(self, url: str, page: str) -> None:
        super().__init__()
        self._url = url
        self.targets: set[str] = set()
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (link := dict(attrs).get("href")):
            self.targets.add(urldefrag(urljoin(self._url, link)).url)


def crawl(build: Path, seed: str, order: str) -> list[str]:
    """The HTML pages, in the order of their requests."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([
            build / "seine", "crawl", seed, "--dir", folder, "--order", order, "--quiet", "--no-warc",
            "--proxy", "", "--delay", "0"], check=True, stdout=subprocess.DEVNULL)
        lines = map(json.loads, Path(folder, "crawl.jsonl").read_text().splitlines())
        return [line["url"] for line in lines if line.get("status") == 200 and line["url"].endswith(".html")]


def page_ranks(root: str, pages: list[str]) -> dict[str, float]:
    known = set(pages)
    links = {url: Links(url, Path(root + unquote(urlsplit(url).path)).read_text()).targets & known - {url}
             for url in pages}
    ranks = dict.fromkeys(pages, 1 / len(pages))
    for _ in range(50):
        passed_on = DAMPING * sum(ranks[url] for url in pages if links[url])
        before, ranks = ranks, dict.fromkeys(pages, (1 - passed_on) / len(pages))
        for url, targets in links.items():
            for target in targets:
                ranks[target] += DAMPING * before[url] / len(targets)
    return ranks


def main() -> None:
    print("| Site | Pages | breadth | importance |")
    for root in sys.argv[2:] or [PYTHON_PAGES, JDK_PAGES]:
        if not Path(root, "index.html").is_file():
            sys.exit(f"There is no index.html in {root}. Install python3.11-doc and openjdk-17-doc.")
        place = f"127.0.0.1:{free_port()}"
        with tempfile.TemporaryDirectory() as folder, nginx(Path(folder), static_server(root, [place])):
            orders = [crawl(Path(sys.argv[1]), f"http://{place}/index.html", order)
                      for order in ("breadth", "importance")]
        if set(orders[0]) != set(orders[1]):
            sys.exit("The two orders have fetched different pages.")
        ranks = page_ranks(root, orders[0])
        tenth = len(ranks) // 10
        top = set(sorted(ranks, key=ranks.__getitem__)[-tenth:])
        shares = " | ".join(f"{len(top.intersection(order[:tenth])) / tenth:.0%}" for order in orders)
        print(f"| {root} | {len(ranks):,} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
