"""Runs perceptui and its peers in turn on each job, and prints the medians as Markdown."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent
SCRATCH = HERE.parent / "target/bench-data"
# No peer saves its run, so a job that times training alone is also run without saving.
OWN, OWN_UNSAVED = "perceptui", "perceptui --no-save"
GENERAL = ("NumPy", "PyTorch", "scikit-learn")
# NumPy is built on MKL in conda-forge and on OpenBLAS in PyPI, and either may be the faster.
NUMPY_BUILDS = {"conda-forge": {}, "PyPI": {"PYTHONPATH": str(Path(sys.prefix) / "pypi-numpy")}}


@dataclass
class Job:
    name: str
    data: str
    model: str = "logistic"
    hidden: tuple = ()
    optimizer: str = "adam"
    batch: object = 128
    lr: float = 0.001
    iterations: int = 5
    peers: tuple = GENERAL
    timed: str = "training"  # or "command", or "loading"
    threads: int = 0
    # Samples, features and classes of a table to generate.
    shape: tuple = ()
    scratch: str = str(SCRATCH)

    def flags(self):
        if self.model == "features":
            return ["--features", "mobilenet", "--iterations", 1]
        if self.model == "default":
            return ["--model", "logistic"]
        flags = ["--model", self.model, "--lr", self.lr, "--iterations", self.iterations, "--report-every", 10**9]
        if self.model != "perceptron":
            flags += ["--optimizer", self.optimizer, "--batch", self.batch, "--l2", 0]
        if self.hidden:
            flags += ["--hidden", ",".join(map(str, self.hidden))]
        if self.data.endswith("cats-dogs"):
            flags += ["--size", 100, "--resample", "nearest", "--scale", "unit"]
        if self.shape:
            flags += ["--test", self.data.replace(".csv", "-test.csv")]
        return flags + (["--threads", self.threads] if self.threads else [])


def table_path(shape):
    return SCRATCH / "{}x{}x{}.csv".format(*shape)


def jobs(data):
    photos, mnist = str(data / "cats-dogs"), str(data / "mnist")
    classic = Job("Classic recipe, whole command", photos, optimizer="sgd", batch="full", lr=0.005, iterations=2000)
    mlp = Job("MNIST, 784-128-10, Adam, batch 128", mnist, "mlp", (128,))

    def table(samples, features, classes, detail, **settings):
        name = f"{samples:,} × {features:,}, {classes} classes, {detail}"
        shape = samples, features, classes
        return Job(name, str(table_path(shape)), shape=shape, **{"lr": 0.01, **settings})

    return [
        replace(classic, peers=("NumPy",), timed="command"),
        replace(classic, name="Classic recipe, training alone", peers=("NumPy in the dual form",)),
        mlp,
        replace(mlp, name="Fashion-MNIST, 784-128-10, Adam, batch 128", data=str(data / "fashion-mnist")),
        Job("MNIST, logistic, Adam, batch 128", mnist),
        Job("MNIST, logistic, full batch, 50 iterations", mnist, optimizer="sgd", batch="full", lr=0.5, iterations=50),
        Job("MNIST, perceptron", mnist, "perceptron", lr=0.1, peers=("scikit-learn",)),
        table(1_000_000, 20, 2, "CSV, whole command", model="default", peers=("pandas + scikit-learn",), timed="command"),
        Job("MobileNetV4 features of 800 decoded photos", photos, "features", peers=("PyTorch", "PyTorch, channels last", "ONNX Runtime"), timed="loading"),
        table(200_000, 2, 2, "full batch", batch="full", iterations=50),
        table(200_000, 13, 3, "full batch", batch="full", iterations=50),
        table(200_000, 13, 3, "batch 32", batch=32, iterations=2),
        table(20_000, 13, 3, "batch 32", batch=32, iterations=2),
        table(200_000, 13, 2, "perceptron", model="perceptron", peers=("scikit-learn",)),
        table(200_000, 13, 3, "perceptron", model="perceptron", peers=("scikit-learn",)),
        table(100, 13, 3, "batch 8", batch=8, iterations=200),
        table(100, 5000, 2, "full batch, SGD", batch="full", optimizer="sgd", iterations=200),
        table(2000, 5000, 2, "batch 32", batch=32, lr=0.001),
        table(2000, 5000, 2, "full batch, SGD", batch="full", optimizer="sgd", iterations=100),
        table(20_000, 50, 100, "batch 32", batch=32),
        table(20_000, 50, 100, "full batch", batch="full", iterations=50),
        table(20_000, 13, 3, "mlp 37,19, batch 8", model="mlp", hidden=(37, 19), batch=8, iterations=2),
        table(200_000, 2, 2, "mlp 100, full batch", model="mlp", hidden=(100,), batch="full", iterations=10),
        Job("100×100 photos, mlp 128, batch 32", photos, "mlp", (128,), batch=32, lr=0.0001),
        replace(mlp, name="MNIST, 784-128-10, one thread", threads=1),
    ]


GENERATE = """
import sys, numpy as np, pandas
path, samples, features, classes = sys.argv[1], *map(int, sys.argv[2:])
rng, tested = np.random.default_rng(0), max(100, min(samples // 5, 20_000))
x = rng.standard_normal((samples + tested, features)).round(4)
scores = x @ rng.standard_normal((features, classes)) / features**0.5
y = (scores + 0.2 * rng.standard_normal(scores.shape)).argmax(1)
y[:classes] = range(classes)
table = pandas.DataFrame(x).add_prefix("x").assign(label=y)
table[:samples].to_csv(path, index=False)
table[samples:].to_csv(path.replace(".csv", "-test.csv"), index=False)
x = x.astype(np.float32)
np.savez(path.replace(".csv", ".npz"), x=x[:samples], y=y[:samples], test_x=x[samples:], test_y=y[samples:])
"""


def generated_table(shape):
    """The table of these samples, features and classes. Its test set lies beside it."""
    path = table_path(shape)
    if not path.with_suffix(".npz").exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        # In a process of its own: a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, "-c", GENERATE, path, *map(str, shape)], check=True)
    return path


def run(command, environment):
    """The last line of output as JSON, the seconds taken, and the peak memory in MB."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=errors, env=os.environ | environment)
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    return json.loads(output.splitlines()[-1]), time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def run_peer(command, environment, uses_numpy):
    """Seconds, test accuracy and peak memory, with the faster build of NumPy if that does the work."""
    builds = NUMPY_BUILDS.values() if uses_numpy else [{}]
    results = [run(command, environment | build) for build in builds]
    result, _, memory = min(results, key=lambda each: each[0]["seconds"])
    return result["seconds"], result["accuracy"], memory


def measure(contender, job, binary):
    """Seconds, test accuracy and peak memory."""
    if contender not in (OWN, OWN_UNSAVED):
        limits = {name: str(job.threads) for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS") if job.threads}
        command = [sys.executable, HERE / "peers.py", contender, json.dumps(asdict(job))]
        return run_peer(command, limits, uses_numpy="NumPy" in contender or "scikit-learn" in contender)
    flags = job.flags() + ["--no-save"] * (contender == OWN_UNSAVED)
    # Fresh folders, so that nothing comes from a cache but the pretrained weights.
    with tempfile.TemporaryDirectory(dir=job.scratch) as fresh:
        hub = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        places = {"XDG_STATE_HOME": fresh, "XDG_CACHE_HOME": fresh, "HF_HOME": hub}
        result, seconds, memory = run([binary, "train", job.data, "--json", *flags], places)
        if job.model == "features":
            # The peers start from decoded photos, so the time of decoding at that size is taken off.
            pixels = run([binary, "train", job.data, "--json", "--model", "logistic", "--size", 224, "--iterations", 1, "--no-save"], places)
            result["load_seconds"] -= pixels[0]["load_seconds"]
    times = {"command": seconds, "training": result["train_seconds"], "loading": result["load_seconds"]}
    return times[job.timed], None if job.model == "features" else result["test_accuracy"], memory


def describe(rounds):
    seconds, accuracy, memory = zip(*rounds)
    score = "" if accuracy[0] is None else f", {median(accuracy):.1%}"
    return f"{median(seconds):.3g} s{score}, {median(memory):.0f} MB"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="only the jobs whose name has this text")
    options = parser.parse_args()
    SCRATCH.mkdir(parents=True, exist_ok=True)

    print("| Job | perceptui | Fastest peer | Ratio | Without saving | Other peers |\n|---|---|---|---|---|---|")
    for job in jobs(options.data):
        if options.only not in job.name:
            continue
        if job.shape:
            generated_table(job.shape)
        own = (OWN, OWN_UNSAVED) if job.timed == "training" else (OWN,)
        results = {contender: [measure(contender, job, options.binary)] for contender in (*job.peers, *own)}
        # Only a peer that may be the fastest is worth more rounds, and a slow one is steady enough.
        enough = min(1.1 * min(results[peer][0][0] for peer in job.peers), 5)
        for _ in range(options.rounds - 1):
            for contender, rounds in results.items():
                if contender in own or rounds[0][0] < enough:
                    rounds.append(measure(contender, job, options.binary))
        seconds = {contender: median(each[0] for each in rounds) for contender, rounds in results.items()}
        fastest, *others = sorted(job.peers, key=seconds.get)
        others = ", ".join(f"{peer} {seconds[peer]:.3g} s" for peer in others)
        ratios = [f"{seconds[fastest] / seconds[each]:.1f}×" if each in own else "" for each in (OWN, OWN_UNSAVED)]
        cells = [job.name, describe(results[OWN]), f"{fastest} {describe(results[fastest])}", *ratios, others]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
