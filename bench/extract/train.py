"""Trains the extractor's model, and prints its F1 on pages that each fold has not seen.

    train.py BUILD PAGES.jsonl.xz

It needs LightGBM and NumPy, and rewrites crawler/extract/model.inc.
"""

import importlib
import subprocess
import sys
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from labelled_pages import print_scores, unpack, words_of

# Nothing else needs these two, so the type checker may not have them.
lightgbm, numpy = map(importlib.import_module, ["lightgbm", "numpy"])

MODEL = Path(__file__).resolve().parents[2] / "crawler/extract/model.inc"
HEADER = """// Written by bench/extract/train.py. It was trained on pages of the
// Web Content Extraction Benchmark 1.0 by Murrough Foley, which is under CC BY 4.0.
"""
TREES, DEPTH, FOLDS = 200, 5, 5
RUN = 4  # words in a row, by which a block is found in the wanted text
SETTINGS = {"objective": "cross_entropy", "max_depth": DEPTH, "num_leaves": 2 ** DEPTH, "learning_rate": 0.08,
            "feature_fraction": 0.25, "bagging_fraction": 0.6, "bagging_freq": 1, "max_bin": 31,
            "min_sum_hessian_in_leaf": 8, "lambda_l2": 20, "use_missing": False, "seed": 1,
            "deterministic": True, "force_col_wise": True, "verbose": -1}


def label_blocks(blocks: list[list[str]], wanted: list[str]) -> list[float]:
    """The share of each block's words that the wanted text has. Each wanted word counts for one block."""
    starts = defaultdict(list)
    for at in range(len(wanted)):
        starts[tuple(wanted[at:at + RUN])].append(at)
    owners: list[int | None] = [None] * len(wanted)
    labels = [0.0] * len(blocks)
    places: dict[int, tuple[int, int]] = {}

    def take(block: int, first: int, end: int) -> None:
        owners[first:end] = [block] * (end - first)
        places[block] = (min(first, places.get(block, (first, end))[0]), end)

    for block in sorted(range(len(blocks)), key=lambda one: -len(blocks[one])):
        words = blocks[block]
        if len(words) < 2 * RUN:
            break
        matches = {}
        for at in range(len(words) - RUN + 1):
            free = [start for start in starts.get(tuple(words[at:at + RUN]), []) if owners[start + 1] is None]
            if free:
                matches[at] = free[0]
        labels[block] = len({at + step for at in matches for step in range(RUN)}) / len(words)
        for start in matches.values() if labels[block] > 0.6 else []:
            take(block, start, start + RUN)

    # A short block counts only next to one that was found, or else menus would match by chance.
    for step in (1, -1):
        near, distance = None, 0
        for block in range(len(blocks))[::step]:
            words, distance = blocks[block], distance + 1
            if block not in places and 0 < len(words) < 2 * RUN:
                spots = starts.get(tuple(words[:RUN]), []) if len(words) > RUN else []
                if near is not None and distance < 15:
                    edge = places[near][1] if step > 0 else places[near][0] - len(words)
                    spots = [*range(edge, edge + 8 * step, step), *spots]
                for at in spots:
                    if at >= 0 and wanted[at:at + len(words)] == words and owners[at] is None:
                        labels[block] = 1
                        take(block, at, at + len(words))
                        break
            if block in places:
                near, distance = block, 0
    return [label if label > 0.3 else 0 for label in labels]


def tree_text(root: dict[str, Any]) -> str:
    """As a complete tree, in which a leaf that came early stands for all below it."""
    level, features, thresholds = [root], [], []
    for _ in range(DEPTH):
        features += [str(node.get("split_feature", 0)) for node in level]
        thresholds += [f"{round(node.get('threshold', 0), 6):.5g}" for node in level]
        level = [node.get(side, node) for node in level for side in ("left_child", "right_child")]
    values = [f"{node['leaf_value']:.3g}" for node in level]
    return "{" + ",".join("{" + ",".join(part) + "}" for part in (features, thresholds, values)) + "},\n"


def main(build: Path, path: Path, folder: Path) -> None:
    pages = unpack(path, folder)

    def run(stage: str) -> tuple[bytes, list[str]]:
        out = subprocess.check_output([build / "extract_stages", stage, folder, folder / "scores"])
        return out, (folder / "texts").read_bytes().decode().split("\0")[:-1]

    features, texts = run("features")
    labels, weights, folds = [], [], []
    for page, text in zip(pages, texts):
        blocks, wanted = [words_of(line) for line in text.split("\n")[:-1]], words_of(page.text)
        labels += label_blocks(blocks, wanted)
        # Each page counts alike in the score, however long it is.
        weights += [min(len(words) + 2, 300) * 100 / (len(wanted) + 300) for words in blocks]
        # The pages of one site are in one fold, so that no fold learns the sites that it is scored on.
        folds += [zlib.crc32(page.host.encode()) % FOLDS] * len(blocks)

    rows = numpy.frombuffer(features, numpy.float32).reshape(len(labels), -1)
    data = lightgbm.Dataset(rows, labels, weight=weights, params=SETTINGS).construct()
    scores, fold_of = numpy.zeros(len(labels), numpy.float32), numpy.array(folds)
    for fold in range(FOLDS):
        seen = data.subset(numpy.flatnonzero(fold_of != fold))
        scores[fold_of == fold] = lightgbm.train(SETTINGS, seen, TREES).predict(rows[fold_of == fold])
    scores.tofile(folder / "scores")
    print_scores(pages, run("text")[1])

    trees = lightgbm.train(SETTINGS, data, TREES).dump_model()["tree_info"]
    MODEL.write_text(f"{HEADER}constexpr std::size_t feature_count = {rows.shape[1]};\n"
                     f"constexpr std::array<DecisionTree, {len(trees)}> trees = {{{{\n"
                     + "".join(tree_text(tree["tree_structure"]) for tree in trees) + "}};\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
