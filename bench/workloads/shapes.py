"""The same kinds of question, on files of other shapes."""
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from bench import inputs
from bench.model import Bench, Workload
from bench.peers import literal
from bench.questions import our_means, peer_means, peer_word_counts

TARGET = 2
DELAY, V3 = ("Origin", "ArrDelay"), ("id3", "v3")
FLIGHT_COLUMNS = ("Year Month DayofMonth DayOfWeek DepTime CRSDepTime ArrTime CRSArrTime "
                  "UniqueCarrier FlightNum TailNum ActualElapsedTime CRSElapsedTime AirTime "
                  "ArrDelay DepDelay Origin Dest Distance TaxiIn TaxiOut Cancelled Diverted")


def mean(name: str, title: str, path: Path, columns: tuple[str, str], duckdb_options: str = "",
         **polars_options: Any) -> Workload:
    """The peers are told whatever they need to be; rankfold never is."""
    files = path if path.suffix else path / "*.csv"
    return Workload(name, title, [path], our_means(path, *columns),
                    peer_means(f"read_csv({literal(files)}{duckdb_options})",
                               lambda: pl.scan_csv(files, **polars_options), *columns), TARGET)


def foreign_text(path: Path) -> Workload:
    word = r"[\p{L}\p{M}\p{Nd}]+"
    return Workload("foreign-text", "word count: Russian, Greek, Chinese, accents, punctuation",
                    [path], {"wordcount": ["wordcount", path]},
                    peer_word_counts(path, f"regexp_extract_all(lower(line), '{word}')",
                                     pl.col("line").str.to_lowercase().str.extract_all(word)),
                    TARGET)


def workloads(bench: Bench) -> Iterator[Workload]:
    def flights(**style: Any) -> Path:
        return inputs.flights(bench, 0.3, **style)

    def groups(**style: int) -> Path:
        return inputs.groupby(bench, 0.4, **style)

    yield mean("reversed", "columns in reverse order", flights(reversed=True), DELAY)
    yield mean("wide", "500 columns", bench.generated("wide", rows=bench.scaled(250e3), keys=100),
               ("site", "m250"))
    yield mean("quoted", "all cells quoted", flights(quoted=True), DELAY,
               schema_overrides={"ArrDelay": pl.Float64})
    yield mean("crlf", "CRLF line ends", flights(crlf=True), DELAY)
    yield mean("european", "semicolons and decimal commas", flights(european=True), DELAY,
               ", delim = ';', decimal_separator = ','", separator=";", decimal_comma=True)
    yield mean("missing", "70% of numbers missing", flights(missing=70), DELAY)
    # Left to itself, DuckDB sniffs every file, which takes far longer than reading it.
    types = {name: "DOUBLE" if name == "ArrDelay" else "VARCHAR" for name in FLIGHT_COLUMNS.split()}
    yield mean("small-files", "10,000 small files", flights(suffix="", files=bench.scaled(10e3)),
               DELAY, f", auto_detect = false, header = true, columns = {types}")
    yield mean("long-keys", "200,000 keys of 70 bytes", groups(long_keys=True), V3)
    yield mean("foreign-keys", "200,000 keys beyond ASCII", groups(foreign=True), V3)
    yield mean("sorted-keys", "200,000 keys, sorted", groups(sorted=True), V3)
    yield mean("skewed-keys", "one key with 90% of the rows", groups(skewed=True), V3)
    yield foreign_text(inputs.text(bench, 0.2, foreign=True))
