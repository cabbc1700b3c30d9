"""Inputs for the model jobs, and checks of their results by other methods, in NumPy.

    reference.py make KIND ROWS FILE        KIND is classes, values or blobs; FILE .csv, .svm or .h5
    reference.py check KIND ROWS MODEL.h5 [REG L1_RATIO]
    reference.py predicted KIND ROWS MODEL.h5 PREDICTIONS.h5
"""
import sys

import h5py
import numpy as np

BLOB_CENTERS = np.array([[-40, 0, 5], [0, 30, 5], [10, -20, 0], [45, 10, -5], [9000, 0, 0]])


def examples(kind, rows):
    random = np.random.RandomState(7)
    if kind == "blobs":
        # The last blob is too small for a uniform sample to be sure of finding it.
        labels = np.where(np.arange(rows) < 2, 4, random.randint(4, size=rows))
        return (BLOB_CENTERS[labels] + random.normal(size=(rows, 3))).round(3), labels
    z = random.normal(size=(rows, 7))
    z[:, 1] = z[:, 0] + z[:, 1] / 4  # correlated
    z[:, 4] = 0  # constant
    z[:, 5] *= random.rand(rows) < 0.2  # mostly absent from sparse rows
    margin = z @ [1, -0.5, 0.7, 0, 0, 2, -0.3] + 0.4
    x = (z * [1, 10, 0.01, 1, 1, 1, 100] + [0, -5, 0, 0, 3.5, 0, 1e8]).round(5)
    if kind == "classes":
        return x, (random.logistic(size=rows) < margin) * 1.0
    return x, (50 + 3 * margin + random.normal(size=rows)).round(4)


def make(kind, rows, path):
    x, y = examples(kind, rows)
    if path.endswith(".h5"):
        with h5py.File(path, "w") as file:
            file["data/x"], file["data/label"] = x, y
        return
    with open(path, "w") as file:
        if path.endswith(".csv"):
            print("label", *(f"x{at + 1}" for at in range(x.shape[1])), sep=",", file=file)
        for label, row in zip(y.tolist(), x.tolist()):
            if path.endswith(".csv"):
                print(label, *row, sep=",", file=file)
            else:
                print(label, *(f"{at + 1}:{v}" for at, v in enumerate(row) if v), file=file)


def elastic_net(kind, x, y, strength, mix):
    """Newton's method, each step by coordinate descent. Returns the weights and the objective."""
    logistic = kind == "classes"
    deviations = x.std(axis=0, ddof=int(logistic))
    gains = np.divide(1, deviations, out=np.zeros(len(deviations)), where=deviations > 0)
    z = np.c_[(x - x.mean(axis=0)) * gains, np.ones(len(x))]
    unit = 1 if logistic else y.std()
    y = y / unit
    penalised = np.r_[np.ones(x.shape[1]), 0] * strength / unit
    l1, l2 = penalised * mix, penalised * (1 - mix)
    w = np.zeros(z.shape[1])
    for _ in range(10):
        fitted = 1 / (1 + np.exp(-z @ w)) if logistic else z @ w
        hessian = (z.T * (fitted * (1 - fitted) if logistic else 1)) @ z / len(z)
        target = hessian @ w - z.T @ (fitted - y) / len(z)
        for at in list(np.flatnonzero(hessian.diagonal())) * 200:
            pull = target[at] - hessian[at] @ w + hessian[at, at] * w[at]
            w[at] = np.sign(pull) * max(abs(pull) - l1[at], 0) / (hessian[at, at] + l2[at])
    losses = np.logaddexp(0, z @ w) - y * (z @ w) if logistic else (z @ w - y) ** 2 / 2
    weights = w[:-1] * gains * unit
    return weights, w[-1] * unit, losses.mean() + l1 @ abs(w) + l2 @ w**2 / 2


def check(kind, rows, path, strength="0", mix="0"):
    x, y = examples(kind, rows)
    model = h5py.File(path)
    history = model["history/objective"][:]
    assert model["model/converged"][0] == 1 and (np.diff(history) <= 1e-9 * history[0]).all()
    if kind == "blobs":
        means = np.array([x[y == at].mean(axis=0) for at in range(len(BLOB_CENTERS))])
        np.testing.assert_allclose(model["result/center"], means, rtol=1e-12, atol=1e-13)
        np.testing.assert_array_equal(model["result/size"], np.bincount(y))
        np.testing.assert_allclose(history[-1], ((x - means[y]) ** 2).sum(), rtol=1e-9)
        return
    weights, at_mean, objective = elastic_net(kind, x, y, float(strength), float(mix))
    found = model["result/weight"][:]
    np.testing.assert_array_equal(found[:-1] == 0, weights == 0)
    np.testing.assert_allclose(found[:-1] * x.std(axis=0), weights * x.std(axis=0), atol=3e-5)
    np.testing.assert_allclose(found[-1] + found[:-1] @ x.mean(axis=0), at_mean, atol=1e-5)
    np.testing.assert_allclose(history[-1], objective, rtol=1e-9)


def predicted(kind, rows, model_path, path):
    x, y = examples(kind, rows)
    result = h5py.File(path)["result"]
    if kind == "blobs":
        np.testing.assert_array_equal(result["prediction"], y)
        return
    weights = h5py.File(model_path)["result/weight"][:]
    margins = x @ weights[:-1] + weights[-1]
    if kind == "values":
        np.testing.assert_allclose(result["prediction"], margins, rtol=1e-9)
        return
    np.testing.assert_array_equal(result["prediction"], margins > 0)
    np.testing.assert_allclose(result["probability"], 1 / (1 + np.exp(-margins)), rtol=1e-8)


if __name__ == "__main__":
    action = {"make": make, "check": check, "predicted": predicted}[sys.argv[1]]
    action(sys.argv[2], int(sys.argv[3]), *sys.argv[4:])
