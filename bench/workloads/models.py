"""From a CSV file to a model, against scikit-learn and Spark MLlib, at no worse a loss."""
import importlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import polars as pl
import pyarrow.csv
from numpy.typing import NDArray

from bench.model import Arguments, Bench, Entry, Finding, Measure, Peer, Workload
from bench.peers import spark_session
from bench.timing import run_ours

Array = NDArray[np.float64]

FEATURES = [f"x{at + 1}" for at in range(50)]
ROWS = 2.1e6  # 1 GB
CLUSTERS = 10
REG = 1e-4
SPARK_TARGET = 10
LOSS_SLACK = 1e-5  # of the peer's loss


def labelled(random: np.random.Generator, rows: int) -> dict[str, Any]:
    """Correlated features on unlike scales, and labels that a logistic model explains in part."""
    truth = np.random.default_rng(1)
    width = len(FEATURES)
    z = random.normal(size=(rows, width)) + random.normal(size=(rows, 5)) @ truth.normal(
        scale=0.4, size=(5, width))
    labels = random.logistic(size=rows) < z @ truth.normal(scale=0.25, size=width)
    x = z * truth.uniform(0.2, 5, width) + truth.normal(size=width)
    return {"label": labels.astype(np.int8), **dict(zip(FEATURES, x.T))}


def blobs(random: np.random.Generator, rows: int) -> dict[str, Any]:
    """Clusters of unlike sizes, which overlap a little."""
    truth = np.random.default_rng(1)
    centers = truth.normal(scale=0.7, size=(CLUSTERS, len(FEATURES)))
    chosen = random.choice(CLUSTERS, size=rows, p=truth.dirichlet([5] * CLUSTERS))
    x = centers[chosen] + random.normal(size=(rows, len(FEATURES)))
    return dict(zip(FEATURES, x.T))


def table(bench: Bench, columns: Callable[[np.random.Generator, int], dict[str, Any]]) -> Path:
    rows, step = bench.scaled(ROWS), 100_000

    def write(path: Path) -> None:
        random = np.random.default_rng(2)
        with open(path, "wb") as file:
            for first in range(0, rows, step):
                pl.DataFrame(columns(random, min(step, rows - first))).write_csv(
                    file, include_header=first == 0, float_precision=6)

    return bench.derived(f"{columns.__name__}-rows_{rows}.csv", write)


def with_polars(path: Path) -> pl.DataFrame:
    return pl.read_csv(path)


def with_pyarrow(path: Path) -> pl.DataFrame:
    return pl.DataFrame(pyarrow.csv.read_csv(path))


@contextmanager
def sklearn_modules() -> Iterator[Any]:
    for name in ("cluster", "linear_model", "preprocessing"):
        importlib.import_module(f"sklearn.{name}")
    yield importlib.import_module("sklearn")


def sklearn_logreg(sklearn: Any, rows: pl.DataFrame) -> Any:
    scaler = sklearn.preprocessing.StandardScaler(copy=False)
    x = scaler.fit_transform(rows.select(FEATURES).to_numpy(writable=True))
    model = sklearn.linear_model.LogisticRegression(C=1 / (REG * len(x)))
    model.fit(x, rows["label"].to_numpy())
    weights = model.coef_[0] / scaler.scale_
    return np.append(weights, model.intercept_[0] - weights @ scaler.mean_)


def sklearn_kmeans(sklearn: Any, rows: pl.DataFrame) -> Any:
    model = sklearn.cluster.KMeans(CLUSTERS, random_state=0, copy_x=False)
    return model.fit(rows.to_numpy(order="c", writable=True)).cluster_centers_


def spark_rows(spark: Any, path: Path, others: Sequence[str]) -> Any:
    """With a schema, which saves a pass. MLlib caches what it iterates over."""
    schema = ", ".join(f"{name} DOUBLE" for name in [*others, *FEATURES])
    assembler = importlib.import_module("pyspark.ml.feature").VectorAssembler(
        inputCols=FEATURES, outputCol="features")
    rows = assembler.transform(spark.read.csv(str(path), schema=schema, header=True))
    return rows.select(*others, "features").cache()


def spark_logreg(spark: Any, path: Path) -> Any:
    fitter = importlib.import_module("pyspark.ml.classification").LogisticRegression(regParam=REG)
    model = fitter.fit(spark_rows(spark, path, ["label"]))
    return np.append(model.coefficients.toArray(), model.intercept)


def spark_kmeans(spark: Any, path: Path) -> Any:
    fitter = importlib.import_module("pyspark.ml.clustering").KMeans(k=CLUSTERS, seed=0)
    return np.array(fitter.fit(spark_rows(spark, path, [])).clusterCenters())


def peers(path: Path, by_sklearn: Callable[[Any, pl.DataFrame], Any],
          by_spark: Callable[[Any, Path], Any]) -> dict[str, Peer]:
    def sklearn_run(load: Callable[[Path], pl.DataFrame], sklearn: Any, output: Path) -> None:
        np.save(output, by_sklearn(sklearn, load(path)))

    return {"scikit-learn, Polars": Peer(partial(sklearn_run, with_polars), sklearn_modules),
            "scikit-learn, PyArrow": Peer(partial(sklearn_run, with_pyarrow), sklearn_modules),
            "Spark": Peer(lambda spark, output: np.save(output, by_spark(spark, path)),
                          spark_session, slow=True, target=SPARK_TARGET)}


def logistic_objective(rows: pl.DataFrame, weights: Array) -> float:
    x = rows.select(FEATURES).to_numpy()
    margins = x @ weights[:-1] + weights[-1]
    losses = np.logaddexp(0, margins) - rows["label"].to_numpy() * margins
    return float(losses.mean() + REG / 2 * ((weights[:-1] * x.std(axis=0, ddof=1)) ** 2).sum())


def kmeans_cost(rows: pl.DataFrame, centers: Array) -> float:
    x = rows.to_numpy()
    nearest = ((centers ** 2).sum(axis=1) - 2 * x @ centers.T).min(axis=1)
    return float(nearest.sum() + (x ** 2).sum())


def no_worse(path: Path, column: str, loss: Callable[[pl.DataFrame, Array], float], ours: Path,
             theirs: Path) -> None:
    rows = pl.read_csv(path)
    with h5py.File(ours) as model:
        our_loss = loss(rows, model["result"][column][:])
    their_loss = loss(rows, np.load(theirs))
    if our_loss > their_loss * (1 + LOSS_SLACK):
        raise AssertionError(f"a loss of {our_loss} against {their_loss}")


def later_pass(bench: Bench, arguments: Arguments, path: Path, folder: Path) -> Sequence[Finding]:
    """From the run's own record of its stages."""
    output = folder / "model.h5"
    seconds: dict[str, float] = {}
    run_ours(bench, arguments, [path], output)
    with h5py.File(output) as model:
        stages = model["run/stages"]
        for name, taken in zip(stages["name"].asstr(), stages["seconds"]):
            seconds[name] = float(taken)
    share = list(seconds.values())[-1] / seconds["read"]
    return [Finding(f"{arguments[0]}: a later pass over the first", f"{share:.2f}", "under 0.2",
                    share < 0.2)]


def workloads(bench: Bench) -> Iterator[Entry]:
    classes, points = table(bench, labelled), table(bench, blobs)
    logreg: Arguments = ["logreg", "--reg", str(REG), classes]
    kmeans: Arguments = ["kmeans", "--k", str(CLUSTERS), points]
    yield Workload("logreg", "logistic regression, 50 features", [classes], {"logreg": logreg},
                   peers(classes, sklearn_logreg, spark_logreg), target=2, peer_suffix=".npy",
                   check=partial(no_worse, classes, "weight", logistic_objective))
    yield Workload("kmeans", "k-means, 10 clusters of 50 features", [points], {"kmeans": kmeans},
                   peers(points, sklearn_kmeans, spark_kmeans), target=2, peer_suffix=".npy",
                   check=partial(no_worse, points, "center", kmeans_cost))
    yield Measure("logreg-pass", [classes], partial(later_pass, bench, logreg, classes))
    yield Measure("kmeans-pass", [points], partial(later_pass, bench, kmeans, points))
