"""Questions that several groups ask, of rankfold and of the peers."""
from collections.abc import Callable
from pathlib import Path

import polars as pl

from bench.model import Arguments, Peer
from bench.peers import duckdb_peer, literal, polars_peer


def mean_query(source: str, key: str, value: str) -> str:
    return f"SELECT {key}, avg({value}) AS mean FROM {source} GROUP BY {key} ORDER BY {key}"


def our_means(path: Path, key: str, value: str) -> dict[str, Arguments]:
    return {"stats": ["stats", "--by", key, "--of", value, path],
            "sql": ["sql", mean_query(literal(path), key, value)]}


def peer_means(source: str, scan: Callable[[], pl.LazyFrame], key: str,
               value: str) -> dict[str, Peer]:
    """`source` is what DuckDB selects from, and `scan` what Polars does."""
    return {**duckdb_peer(mean_query(source, key, value)),
            **polars_peer(lambda: scan().group_by(key).agg(mean=pl.mean(value)).sort(key))}


def peer_word_counts(path: Path, sql_words: str, polars_words: pl.Expr) -> dict[str, Peer]:
    """Each expression turns the column `line` into a list of words."""
    lines = (f"read_csv({literal(path)}, columns = {{'line': 'VARCHAR'}}, header = false, "
             "delim = '\t', quote = '', auto_detect = false)")
    words = f"(SELECT unnest({sql_words}) AS word FROM {lines})"
    return {**duckdb_peer(f"SELECT word, count(*) AS count FROM {words} "
                          "GROUP BY word ORDER BY word"),
            **polars_peer(lambda: pl.scan_csv(path, has_header=False, separator="\t",
                                              quote_char=None, schema={"line": pl.String})
                          .select(word=polars_words).explode("word")
                          .group_by("word").agg(count=pl.len()).sort("word"))}
