"""Compressed input, HDF5, exports, joins, sorting and `describe`."""
import gzip
import shutil
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from bench import inputs
from bench.model import Bench, Finding, Measure, Workload
from bench.peers import duckdb_peer, literal, polars_peer
from bench.questions import our_means, peer_means
from bench.timing import medians, output_of, run_ours

TARGET = 2
DELAY = ("Origin", "ArrDelay")


def gzip_files(bench: Bench) -> Workload:
    plain = inputs.flights(bench, 0.3, suffix="", files=8)

    def compress(folder: Path) -> None:
        folder.mkdir()
        for part in bench.ensure(plain).iterdir():
            with open(part, "rb") as source, gzip.open(folder / f"{part.name}.gz", "wb", 6) as sink:
                shutil.copyfileobj(source, sink)

    path = bench.derived(f"{plain.name}-gzip", compress)
    files = path / "*.csv.gz"
    return Workload("gzip", "mean by 3 keys, eight gzip files", [path], our_means(path, *DELAY),
                    peer_means(literal(files), lambda: pl.scan_csv(files), *DELAY), TARGET)


def hdf5_input(bench: Bench) -> Iterator[Workload | Measure]:
    """Each side reads its own conversion of the same four columns."""
    text, columns = inputs.flights(bench), ["Year", "Origin", "Dest", "ArrDelay"]
    ours = bench.derived(f"{text.stem}.h5", lambda path: output_of(bench.command(
        ["convert", "--columns", ",".join(columns), bench.ensure(text), "-o", path])))
    theirs = bench.derived(f"{text.stem}.parquet", lambda path: pl.scan_csv(bench.ensure(text))
                           .select(columns).sink_parquet(path))
    yield Workload("hdf5-in", "mean by 3 keys from HDF5; the peers read Parquet", [ours, theirs],
                   our_means(ours, *DELAY),
                   peer_means(literal(theirs), lambda: pl.scan_parquet(theirs), *DELAY), TARGET)

    def against_csv(folder: Path) -> list[Finding]:
        def mean_of(path: Path) -> float:
            return run_ours(bench, our_means(path, *DELAY)["stats"], [path], folder / "out.h5")

        slow, fast = medians(bench.repeats, lambda: mean_of(text), lambda: mean_of(ours))
        return [Finding("mean by 3 keys from HDF5, against CSV",
                        f"{slow / fast:.1f}x as fast ({fast:.2f} s against {slow:.2f} s)",
                        "at least 3x", slow >= 3 * fast)]

    yield Measure("hdf5-against-csv", [text, ours], against_csv)


def conversions(bench: Bench) -> Iterator[Workload]:
    path = inputs.groupby(bench, 0.4)
    for name, title, ours, theirs in [
            ("hdf5-out", "CSV to HDF5; the peers write Parquet", ".h5", ".parquet"),
            ("csv-out", "CSV to CSV", ".csv", ".csv"),
            ("jsonl-out", "CSV to JSON Lines", ".jsonl", ".jsonl")]:
        yield Workload(name, title, [path], {"convert": ["convert", path]},
                       {**duckdb_peer(f"FROM {literal(path)}"),
                        **polars_peer(lambda: pl.scan_csv(path))},
                       TARGET, our_suffix=ours, peer_suffix=theirs)


def join(name: str, title: str, left: Path, right: Path, key: str, value: str) -> Workload:
    query = (f"SELECT r.region AS region, count(*) AS n, sum(l.{value} * r.amount) AS total "
             f"FROM {literal(left)} AS l JOIN {literal(right)} AS r ON l.{key} = r.id "
             "GROUP BY r.region ORDER BY r.region")
    return Workload(
        name, title, [left, right], {"sql": ["sql", query]},
        {**duckdb_peer(query),
         **polars_peer(lambda: pl.scan_csv(left).select(id=key, value=value)
                       .join(pl.scan_csv(right), on="id").group_by("region")
                       .agg(n=pl.len(), total=(pl.col("value") * pl.col("amount")).sum())
                       .sort("region"))}, TARGET)


def full_sort(bench: Bench) -> Workload:
    path = inputs.timeseries(bench, 0.4)
    query = f"SELECT * FROM {literal(path)} ORDER BY x"
    return Workload(
        "sort", "sort 8 M rows by a real", [path],
        {"convert": ["convert", "--sort", "x", path], "sql": ["sql", query]},
        {**duckdb_peer(query),
         **polars_peer(lambda: pl.scan_csv(path, try_parse_dates=True).sort("x"))}, TARGET)


def describe(name: str, title: str, path: Path, text_columns: str) -> Workload:
    """The peers find as much, but for `narrowest`. Only the counts are compared."""
    def with_polars() -> pl.LazyFrame:
        every = pl.all()
        profile = pl.scan_csv(path).select(
            count=pl.concat_list(every.count()),
            distinct=pl.concat_list(every.drop_nulls().n_unique()),
            _ranges=pl.concat_list(every.min().cast(pl.String), every.max().cast(pl.String)),
            _means=pl.concat_list(pl.selectors.numeric().mean()))
        return profile.explode("count", "distinct")

    every, numbers = "COLUMNS(*)", f"COLUMNS(* EXCLUDE ({text_columns}))"
    query = (f'SELECT unnest(list_value(*COLUMNS(\'^n_\'))) AS count, '
             f'unnest(list_value(*COLUMNS(\'^d_\'))) AS "distinct", '
             f"concat(*COLUMNS('^(lo|hi|mean)_')) AS _rest FROM ("
             f'SELECT count({every}) AS "n_\\0", count(DISTINCT {every}) AS "d_\\0", '
             f'min({every}) AS "lo_\\0", max({every}) AS "hi_\\0", avg({numbers}) AS "mean_\\0" '
             f"FROM {literal(path)})")
    return Workload(name, title, [path], {"describe": ["describe", path]},
                    {**duckdb_peer(query), **polars_peer(with_polars)}, TARGET)


def workloads(bench: Bench) -> Iterator[Workload | Measure]:
    def keyed(rows: float, seed: int) -> Path:
        return bench.generated("keyed", rows=bench.scaled(rows), seed=seed)

    yield gzip_files(bench)
    yield from hdf5_input(bench)
    yield from conversions(bench)
    yield join("join-small", "join 20 M rows to 200,000, then group", inputs.groupby(bench),
               keyed(200e3, 0), "id6", "v3")
    yield join("join-large", "join 15 M rows to 15 M, then group", keyed(15e6, 0), keyed(15e6, 1),
               "id", "amount")
    yield full_sort(bench)
    yield describe("describe", "describe 23 columns", inputs.flights(bench, 0.1),
                   "Origin, Dest, TailNum, UniqueCarrier")
    yield describe("describe-wide", "describe 500 columns",
                   bench.generated("wide", rows=bench.scaled(80e3), keys=100), "site")
