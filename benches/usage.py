"""Times `predict`, `eval` and `explain` beside pandas + scikit-learn, and prints a Markdown table.

Run as `usage.py BINARY DATA`. Both sides have a model of the same shape, which was trained beforehand on
other rows. Each loads its model, reads the CSV file and gives the same figures. The peer's times leave out
its imports. A second table times the commands that have no peer.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import compare

# The hidden layers of each model.
MODELS: dict[str, tuple[int, ...]] = {"logistic": (), "mlp 128": (128,)}
LARGE = (1_000_000, 20, 2)
# `explain` shuffles each column once among this many rows, when a table has as many.
EXPLAINED_ROWS = 30_000


class Table(NamedTuple):
    name: str
    train: Path
    used: Path


def generated(shape: tuple[int, int, int]) -> Table:
    """The model learns from the small test file, so that every row of the large one is new to it."""
    path = compare.generated_table(shape)
    return Table(f"{shape[0]:,} × {shape[1]:,}", path.with_stem(f"{path.stem}-test"), path)


def run_peer(command: str, model_file: Path, table_file: Path, hidden: tuple[int, ...]) -> dict[str, float | None]:
    import numpy
    import pandas
    import pyarrow.csv
    from sklearn import (
        inspection,
        linear_model,
        metrics,
        neural_network,
        pipeline,
        preprocessing,
    )

    warnings.simplefilter("ignore")
    started = time.perf_counter()
    table = pandas.read_csv(table_file, engine="pyarrow")
    labels = table.pop("label").to_numpy()
    inputs = table.to_numpy(numpy.float32)
    if command == "train":
        network = neural_network.MLPClassifier(hidden, max_iter=5) if hidden else linear_model.LogisticRegression()
        model_file.write_bytes(pickle.dumps(pipeline.make_pipeline(preprocessing.StandardScaler(), network).fit(inputs, labels)))
        return {}
    model = pickle.loads(model_file.read_bytes())

    def probabilities(rows: Any) -> Any:
        # In parts that stay in the cache, which is quicker than all at once.
        return numpy.concatenate([model.predict_proba(rows[first : first + 8192]) for first in range(0, len(rows), 8192)])

    def figures(_: Any, rows: Any, truth: Any) -> dict[str, float]:
        shares = probabilities(rows)[:, 1]
        return {"accuracy": ((shares > 0.5) == truth).mean(), "brier": -((shares - truth) ** 2).mean()}

    if command == "predict":
        shares = probabilities(inputs)
        columns = {"input": numpy.arange(len(shares)) + 2, "predicted": shares.argmax(1), "probability": shares.max(1).round(6)}
        # Several times as fast as pandas' own writer.
        pyarrow.csv.write_csv(pyarrow.table(columns), os.devnull)
    elif command == "eval":
        shares = probabilities(inputs)[:, 1]
        metrics.confusion_matrix(labels, shares > 0.5)
        metrics.roc_auc_score(labels, shares)
        metrics.average_precision_score(labels, shares)
    else:
        rows = numpy.random.default_rng(0).choice(len(labels), EXPLAINED_ROWS, replace=False)
        inspection.permutation_importance(model, inputs[rows], labels[rows], scoring=figures, n_repeats=1)
    return {"seconds": time.perf_counter() - started, "accuracy": None}


def run_own(binary: str, arguments: Sequence[object]) -> tuple[float, None, float]:
    """Seconds, no accuracy, and peak memory, as `compare.describe` takes them."""
    started = time.perf_counter()
    child = subprocess.Popen([binary, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"perceptui {arguments} failed")
    return time.perf_counter() - started, None, usage.ru_maxrss * 1024 / 1e6


def train_own(binary: str, table: Table, hidden: tuple[int, ...], out: Path) -> None:
    shape = ["--model", "mlp", "--hidden", ",".join(map(str, hidden))] if hidden else ["--model", "logistic"]
    run_own(binary, ["train", table.train, *shape, "--iterations", 5, "--no-save", "--out", out])


def compare_with_peer(binary: str, data: Path, folder: Path, rounds: int) -> None:
    table, model = generated(LARGE), folder / "model.safetensors"
    print(f"| {table.name} | perceptui | pandas + scikit-learn | Ratio |\n|---|---|---|---|")
    for name, hidden in MODELS.items():
        peer = [sys.executable, __file__, binary, str(data), "--peer", name, str(folder / "model.pickle")]
        train_own(binary, table, hidden, model)
        subprocess.run([*peer, "train", table.train], stdout=subprocess.DEVNULL, check=True)
        for command in ("predict", "eval", "explain"):
            own, theirs = [], []
            for _ in range(rounds):
                theirs.append(compare.run_peer([*peer, command, table.used], {}, uses_numpy=True))
                own.append(run_own(binary, [command, model, table.used]))
            ratio = median(each[0] for each in theirs) / median(each[0] for each in own)
            print(f"| `{command}`, {name} | {compare.describe(own)} | {compare.describe(theirs)} | {ratio:.1f}× |", flush=True)


def time_alone(binary: str, data: Path, folder: Path, rounds: int) -> None:
    print("\n| mlp 128 on | `predict` | `eval --report` | `explain` | `explain --row` | `export` |\n" + "|---" * 6 + "|")
    adult = Table("adult", data / "suite/c-adult.train.csv", data / "suite/c-adult.test.csv")
    model = folder / "model.safetensors"
    for table in (generated((100, 13, 3)), adult, generated(LARGE), generated((2000, 5000, 2))):
        train_own(binary, table, (128,), model)
        commands: list[list[object]] = [
            ["predict", model, table.used],
            ["eval", model, table.used, "--report", folder / "report.html"],
            ["explain", model, table.used],
            ["explain", model, table.used, "--row", 2],
            ["export", model, folder / "model.onnx"],
        ]
        cells = [compare.describe([run_own(binary, command) for _ in range(rounds)]) for command in commands]
        print("|", " | ".join([table.name, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        name, model, command, table = options.peer
        print(json.dumps(run_peer(command, Path(model), Path(table), MODELS[name])))
        return
    with tempfile.TemporaryDirectory() as folder:
        compare_with_peer(options.binary, options.data, Path(folder), options.rounds)
        time_alone(options.binary, options.data, Path(folder), options.rounds)


if __name__ == "__main__":
    main()
