"""`clean`, against the same steps in Python on a process pool."""
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import polars as pl

from bench import inputs
from bench.model import Bench, Peer, Workload
from bench.peers import cores

WORD = re.compile(r"[^\W\d_]+")
REPEATS = re.compile(r"(\w)\1{3,}")
STOP_WORD_COUNT = 180  # as many as NLTK has for English


def clean(stop_words: frozenset[str], text: str) -> str:
    words = WORD.findall(REPEATS.sub(r"\1", text.lower()))
    return " ".join([word for word in words if len(word) > 1 and word not in stop_words])


def workloads(bench: Bench) -> Iterator[Workload]:
    path = inputs.reviews(bench, 0.25)

    def list_commonest(output: Path) -> None:
        sample = " ".join(pl.scan_csv(bench.ensure(path)).head(1000).collect()["text"]).lower()
        commonest = Counter(WORD.findall(sample)).most_common(STOP_WORD_COUNT)
        output.write_text("".join(f"{word}\n" for word, _ in commonest))

    stop_file = bench.derived(f"{path.stem}-stop-words.txt", list_commonest)

    def with_pool(pool: Any, output: Path) -> None:
        table = pl.read_csv(path, try_parse_dates=True)
        cleaner = partial(clean, frozenset(stop_file.read_text().split()))
        cleaned = pool.map(cleaner, table["text"].to_list(), chunksize=2000)
        table.with_columns(clean=pl.Series(cleaned)).write_parquet(output)

    yield Workload("clean", "clean 500,000 reviews", [path, stop_file],
                   {"clean": ["clean", "--column", "text", "--stop-words", stop_file, path]},
                   {"Python": Peer(with_pool, lambda: Pool(cores()))}, target=20)
