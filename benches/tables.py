"""Scores and times `auto` beside LightGBM's and CatBoost's defaults, and prints a Markdown table.

Run as `tables.py BINARY FOLDER`. The folder holds pairs of `NAME.train.csv` and `NAME.test.csv` with the
label `target`, which is an amount if NAME starts with `r-`. Every contender reads both files, trains and
scores the test file. The peers' times leave out their imports.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, mean
from typing import NamedTuple

CONTENDERS = ("perceptui", "LightGBM", "CatBoost")


class Result(NamedTuple):
    # The accuracy, or the RMSE.
    score: float
    seconds: float
    megabytes: float


def is_regression(train: Path) -> bool:
    return train.name.startswith("r-")


def test_file(train: Path) -> Path:
    return train.with_name(train.name.replace(".train.", ".test."))


def run_peer(peer: str, train: Path, seed: int) -> dict[str, float]:
    import catboost
    import lightgbm
    import pandas

    started = time.perf_counter()
    parts = [pandas.read_csv(path, engine="pyarrow") for path in (train, test_file(train))]
    labels = [part.pop("target") for part in parts]
    words = list(parts[0].select_dtypes(exclude="number").columns)
    for column in words:
        kind = pandas.CategoricalDtype(parts[0][column].dropna().unique())
        for part in parts:
            part[column] = part[column].astype(kind) if peer == "LightGBM" else part[column].fillna("").astype(str)
    if peer == "LightGBM":
        make = lightgbm.LGBMRegressor if is_regression(train) else lightgbm.LGBMClassifier
        model = make(random_state=seed, verbose=-1)
    else:
        make = catboost.CatBoostRegressor if is_regression(train) else catboost.CatBoostClassifier
        model = make(random_seed=seed, verbose=0, cat_features=words, allow_writing_files=False)
    predicted = model.fit(parts[0], labels[0]).predict(parts[1]).ravel()
    score = ((predicted - labels[1]) ** 2).mean() ** 0.5 if is_regression(train) else (predicted == labels[1]).mean()
    return {"score": float(score), "seconds": time.perf_counter() - started}


def measure(contender: str, binary: str, train: Path, seed: int) -> Result:
    own = [binary, "train", train, "--test", test_file(train), "--seed", seed, "--json"]
    peer = [sys.executable, __file__, "--peer", contender, "--seeds", seed, binary, train]
    with tempfile.TemporaryDirectory() as state:
        started = time.perf_counter()
        child = subprocess.Popen(
            [str(word) for word in (own if contender == "perceptui" else peer)],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"XDG_STATE_HOME": state},
        )
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{contender} failed on {train}")
    last = json.loads(output.splitlines()[-1])
    score = last.get("score") or last.get("test_rmse") or last["test_accuracy"]
    return Result(score, last.get("seconds", seconds), usage.ru_maxrss * 1024 / 1e6)


def generate(train: Path) -> None:
    """A million rows of 20 numbers, whose label depends on products, waves and steps of seven."""
    import numpy
    import pandas

    random = numpy.random.default_rng(0)
    x = random.standard_normal((1_000_000, 20)).round(4)
    signal = x[:, 0] * x[:, 1] + numpy.sin(2 * x[:, 2]) + (x[:, 3] > 0.5) * x[:, 4] + (x[:, 5] - abs(x[:, 6])) / 2
    table = pandas.DataFrame(x).add_prefix("x")
    table["target"] = (signal + random.standard_normal(len(x)) / 2 > -0.4).astype(int)
    table[:800_000].to_csv(train, index=False)
    table[800_000:].to_csv(test_file(train), index=False)


def print_row(name: str, scores: list[str], seconds: list[float]) -> None:
    print("|", " | ".join([name, *scores, *(f"{each:.2f}" for each in seconds)]), "|", flush=True)


def compare_suite(binary: str, folder: Path, seeds: int) -> None:
    print("| Table |", " | ".join([*CONTENDERS, *(f"{each} s" for each in CONTENDERS)]), "|\n" + "|---" * 7 + "|")
    scores: dict[bool, list[list[float]]] = {False: [], True: []}
    times = []
    for train in sorted(folder.glob("*.train.csv")):
        rounds = [[measure(each, binary, train, seed) for each in CONTENDERS] for seed in range(seeds)]
        score = [mean(result.score for result in results) for results in zip(*rounds)]
        times.append([mean(result.seconds for result in results) for results in zip(*rounds)])
        scores[is_regression(train)].append(score)
        texts = [f"{each:,.{0 if each > 99 else 2}f}" if is_regression(train) else f"{each:.1%}" for each in score]
        print_row(train.name.removesuffix(".train.csv")[2:], texts, times[-1])
    print_row("**Mean accuracy**", [f"{mean(each):.2%}" for each in zip(*scores[False])], [])
    ratios = [[each / row[1] for each in row] for row in scores[True]]
    print_row("**RMSE over LightGBM's**", [f"{geometric_mean(each):.3f}" for each in zip(*ratios)], [])
    print_row("**Time**", [""] * 3, [geometric_mean(each) for each in zip(*times)])


def compare_large(binary: str) -> None:
    train = Path(__file__).parent.parent / "target/bench-data/c-million.train.csv"
    if not test_file(train).exists():
        train.parent.mkdir(parents=True, exist_ok=True)
        # In a process of its own: a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, "--generate", binary, train], check=True)
    print("\n| 1,000,000 × 20 | Accuracy | Time | Peak memory |\n|---|---|---|---|")
    for contender in CONTENDERS[:2]:
        _, result, _ = sorted((measure(contender, binary, train, seed) for seed in range(3)), key=lambda each: each.seconds)
        print(f"| {contender} | {result.score:.1%} | {result.seconds:.2f} s | {result.megabytes:.0f} MB |")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("path", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    parser.add_argument("--generate", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        print(json.dumps(run_peer(options.peer, options.path, options.seeds)))
    elif options.generate:
        generate(options.path)
    else:
        compare_suite(options.binary, options.path, options.seeds)
        compare_large(options.binary)


if __name__ == "__main__":
    main()
