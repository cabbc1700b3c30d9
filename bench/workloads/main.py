"""The eight headline workloads, each through a bundled job or a plugin and through `sql`."""
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from bench import inputs
from bench.model import Bench, Peer, Workload
from bench.peers import dask_peer, duckdb_peer, literal, polars_peer, spark_peer
from bench.questions import mean_query, our_means, peer_means, peer_word_counts


def spark_csv(path: Path, types: dict[str, str], query: str) -> dict[str, Peer]:
    """With a schema, which saves Spark a pass. Columns that `types` leaves out are text."""
    def read(reader: Any) -> Any:
        with open(path) as file:
            names = file.readline().strip().split(",")
        schema = ", ".join(f"{name} {types.get(name, 'STRING')}" for name in names)
        return reader.csv(str(path), schema=schema, header=True)

    return spark_peer(read, query)


def flights_mean(bench: Bench) -> Workload:
    path, columns = inputs.flights(bench), ("Origin", "ArrDelay")
    return Workload(
        "flights-mean", "mean by 3 keys", [path], our_means(path, *columns),
        {**peer_means(literal(path), lambda: pl.scan_csv(path), *columns),
         **dask_peer(lambda dask: dask.dataframe.read_csv(path, usecols=columns)
                     .groupby("Origin").ArrDelay.mean().compute().to_frame("mean")),
         **spark_csv(path, {"ArrDelay": "DOUBLE"}, mean_query("input", *columns))}, target=4)


def flights_quantiles(bench: Bench) -> Workload:
    path, levels = inputs.flights(bench), {"p10": 0.1, "p50": 0.5, "p90": 0.9}
    each = ", ".join(f"quantile_cont(ArrDelay, {q}) AS {name}" for name, q in levels.items())
    grouped = f"FROM {literal(path)} GROUP BY Origin"
    return Workload(
        "flights-quantiles", "exact quantiles by 3 keys", [path],
        {"plugin": [bench.plugin("quantiles"), path],
         "sql": ["sql", f"SELECT Origin, {each} {grouped}"]},
        {**duckdb_peer("SELECT Origin, q[1] AS p10, q[2] AS p50, q[3] AS p90 FROM (SELECT Origin, "
                       f"quantile_cont(ArrDelay, [0.1, 0.5, 0.9]) AS q {grouped}) ORDER BY Origin"),
         **polars_peer(lambda: pl.scan_csv(path).group_by("Origin").agg(
             pl.col("ArrDelay").quantile(q, "linear").alias(name) for name, q in levels.items())
             .sort("Origin"))}, target=4)


def deviations(bench: Bench) -> Workload:
    path = inputs.timeseries(bench)
    query = (f"SELECT name, stddev_samp(x) AS std_x, stddev_samp(y) AS std_y FROM {literal(path)} "
             "WHERE x > 0 GROUP BY name ORDER BY name")
    return Workload(
        "deviations", "filter, two standard deviations by 26 keys", [path],
        {"plugin": [bench.plugin("deviations"), path], "sql": ["sql", query]},
        {**duckdb_peer(query),
         **polars_peer(lambda: pl.scan_csv(path).filter(pl.col("x") > 0).group_by("name")
                       .agg(std_x=pl.std("x"), std_y=pl.std("y")).sort("name")),
         **dask_peer(lambda dask: dask.dataframe.read_csv(path, usecols=["name", "x", "y"])
                     .query("x > 0").groupby("name").std().compute().add_prefix("std_"))},
        target=2.5)


def many_keys(bench: Bench) -> Workload:
    path = inputs.groupby(bench)
    select, grouped = "SELECT id3, sum(v1) AS v1, avg(v3) AS v3", "GROUP BY id3 ORDER BY id3"
    query = f"{select} FROM {literal(path)} {grouped}"
    return Workload(
        "many-keys", "sum and mean by 200,000 keys", [path],
        {"plugin": [bench.plugin("sum_and_mean"), path], "sql": ["sql", query]},
        {**duckdb_peer(query),
         **polars_peer(lambda: pl.scan_csv(path).group_by("id3")
                       .agg(pl.sum("v1"), pl.mean("v3")).sort("id3")),
         **dask_peer(lambda dask: dask.dataframe.read_csv(path, usecols=["id3", "v1", "v3"])
                     .groupby("id3").agg({"v1": "sum", "v3": "mean"}).compute()),
         **spark_csv(path, {"v1": "INT", "v3": "DOUBLE"}, f"{select} FROM input {grouped}")},
        target=3)


def all_groups(bench: Bench) -> Workload:
    path, keys = inputs.groupby(bench), [f"id{i}" for i in range(1, 7)]
    by = ", ".join(keys)
    query = (f"SELECT {by}, sum(v3) AS v3, count(*) AS n FROM {literal(path)} "
             f"GROUP BY {by} ORDER BY {by}")
    return Workload(
        "all-groups", "sum and count by six columns, 20 M groups", [path],
        {"plugin": [bench.plugin("six_keys"), path], "sql": ["sql", query]},
        {**duckdb_peer(query),
         **polars_peer(lambda: pl.scan_csv(path).group_by(keys)
                       .agg(pl.sum("v3"), n=pl.len()).sort(keys))}, target=3)


def reviews_csv(bench: Bench) -> Workload:
    path, columns = inputs.reviews(bench), ("business_id", "stars")
    return Workload(
        "reviews-csv", "mean by 60,000 keys, quoted line breaks", [path], our_means(path, *columns),
        peer_means(literal(path), lambda: pl.scan_csv(path), *columns), target=2)


def reviews_jsonl(bench: Bench) -> Workload:
    path, columns = inputs.reviews(bench, suffix=".jsonl", jsonl=True), ("business_id", "stars")
    return Workload(
        "reviews-jsonl", "the same, as JSON Lines", [path], our_means(path, *columns),
        {**peer_means(literal(path), lambda: pl.scan_ndjson(path), *columns),
         **dask_peer(lambda dask: dask.dataframe.read_json(path, lines=True, blocksize=2**26)
                     .groupby("business_id").stars.mean().compute().to_frame("mean")),
         **spark_peer(lambda reader: reader.json(str(path), "business_id STRING, stars DOUBLE"),
                      mean_query("input", *columns))}, target=2)


def word_count(bench: Bench) -> Workload:
    path = inputs.text(bench)

    def with_dask(dask: Any) -> Any:
        counts = dask.bag.read_text(path, blocksize=2**25).map(str.split).flatten().frequencies()
        return counts.to_dataframe({"word": str, "count": int}).compute().set_index("word")

    return Workload(
        "wordcount", "word count", [path], {"wordcount": ["wordcount", path]},
        {**peer_word_counts(path, "string_split(line, ' ')", pl.col("line").str.split(" ")),
         **dask_peer(with_dask),
         **spark_peer(lambda reader: reader.text(str(path)),
                      "SELECT word, count(*) AS count FROM (SELECT explode(split(value, ' ')) AS "
                      "word FROM input) GROUP BY word ORDER BY word")}, target=4)


def workloads(bench: Bench) -> Iterator[Workload]:
    for make in (flights_mean, flights_quantiles, deviations, many_keys, all_groups, reviews_csv,
                 reviews_jsonl, word_count):
        yield make(bench)
