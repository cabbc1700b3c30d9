"""The peers, each from files to sorted Parquet unless it is told otherwise."""
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

import duckdb
import polars as pl

from bench.model import Peer

CLUSTER_TARGET = 15


def cores() -> int:
    return len(os.sched_getaffinity(0))


def literal(path: Path | str) -> str:
    """A path as SQL text."""
    return "'" + str(path).replace("'", "''") + "'"


def duckdb_peer(query: str) -> dict[str, Peer]:
    """The output's suffix picks the format."""
    def run(connection: duckdb.DuckDBPyConnection, output: Path) -> None:
        connection.execute(f"COPY ({query}) TO {literal(output)}")

    return {"DuckDB": Peer(run, lambda: duckdb.connect(config={"threads": cores()}))}


def polars_peer(plan: Callable[[], pl.LazyFrame]) -> dict[str, Peer]:
    """Both engines. The output's suffix picks the format."""
    def run(engine: Literal["streaming", "in-memory"], _: None, output: Path) -> None:
        method = {".csv": "csv", ".jsonl": "ndjson", ".parquet": "parquet"}[output.suffix]
        if engine == "streaming":
            getattr(plan(), f"sink_{method}")(output, engine=engine)
        else:
            getattr(plan().collect(engine=engine), f"write_{method}")(output)

    return {"Polars, streaming": Peer(partial(run, "streaming")),
            "Polars, in-memory": Peer(partial(run, "in-memory"))}


def import_dataframes() -> None:
    importlib.import_module("dask.dataframe")


@contextmanager
def dask_cluster() -> Iterator[Any]:
    """A worker process a core. Gives the `dask` module."""
    import dask.bag
    import dask.dataframe
    from dask.distributed import Client

    with Client(n_workers=cores(), threads_per_worker=1, dashboard_address=None,
                host="127.0.0.1") as client:
        client.run(import_dataframes)
        yield dask


def dask_peer(compute: Callable[[Any], Any]) -> dict[str, Peer]:
    """`compute(dask)` returns a pandas DataFrame, indexed by its key."""
    def run(dask: Any, output: Path) -> None:
        compute(dask).sort_index().reset_index().to_parquet(output, index=False)

    return {"Dask": Peer(run, dask_cluster, slow=True, target=CLUSTER_TARGET)}


@contextmanager
def spark_session() -> Iterator[Any]:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    own_java = Path(sys.prefix) / "lib" / "jvm"
    if own_java.exists():
        os.environ["JAVA_HOME"] = str(own_java)
    from pyspark.sql import SparkSession

    settings = {"spark.driver.memory": "8g", "spark.ui.enabled": "false",
                "spark.sql.shuffle.partitions": str(2 * cores())}
    builder = SparkSession.builder.master(f"local[{cores()}]").config(map=settings)
    with builder.getOrCreate() as spark:
        spark.range(1).count()  # the first job is part of starting up
        yield spark


def spark_peer(read: Callable[[Any], Any], query: str) -> dict[str, Peer]:
    """`query` selects from `input`, which is what `read(spark.read)` returns."""
    def run(spark: Any, output: Path) -> None:
        read(spark.read).createOrReplaceTempView("input")
        spark.sql(query).write.parquet(str(output))

    return {"Spark": Peer(run, spark_session, slow=True, target=CLUSTER_TARGET)}
