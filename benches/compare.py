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

import terminal

HERE = Path(__file__).parent
GENERAL = ("NumPy", "PyTorch", "scikit-learn")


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
    scratch: str = ""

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


def jobs(data, scratch):
    photos, mnist = str(data / "cats-dogs"), str(data / "mnist")
    classic = Job("Classic recipe, whole command", photos, optimizer="sgd", batch="full", lr=0.005, iterations=2000)
    mlp = Job("MNIST, 784-128-10, Adam, batch 128", mnist, "mlp", (128,))

    def table(samples, features, classes, detail, **settings):
        name = f"{samples:,} × {features:,}, {classes} classes, {detail}"
        path = scratch / f"{samples}x{features}x{classes}.csv"
        return Job(name, str(path), shape=(samples, features, classes), **{"lr": 0.01, **settings})

    return [
        replace(classic, peers=("NumPy",), timed="command"),
        replace(classic, name="Classic recipe, training alone", peers=("NumPy in the dual form",)),
        mlp,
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


def measure(contender, job, binary):
    """Seconds, test accuracy and peak memory."""
    if contender != "perceptui":
        limits = {name: str(job.threads) for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS") if job.threads}
        result, _, memory = run([sys.executable, HERE / "peers.py", contender, json.dumps(asdict(job))], limits)
        return result["seconds"], result["accuracy"], memory
    # Fresh folders, so that nothing comes from a cache but the pretrained weights.
    with tempfile.TemporaryDirectory(dir=job.scratch) as fresh:
        hub = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        places = {"XDG_STATE_HOME": fresh, "XDG_CACHE_HOME": fresh, "HF_HOME": hub}
        result, seconds, memory = run([binary, "train", job.data, "--json", *job.flags()], places)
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
    parser.add_argument("--only", default="", help="only the jobs whose name has this text; 'pty' for the screen")
    options = parser.parse_args()
    scratch = HERE.parent / "target/bench-data"
    scratch.mkdir(parents=True, exist_ok=True)

    print("| Job | perceptui | Fastest peer | Ratio | Other peers |\n|---|---|---|---|---|")
    for job in jobs(options.data, scratch):
        if options.only not in job.name:
            continue
        job.scratch = str(scratch)
        if job.shape and not Path(job.data).with_suffix(".npz").exists():
            # In a process of its own: a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, "-c", GENERATE, job.data, *map(str, job.shape)], check=True)
        results = {contender: [] for contender in (*job.peers, "perceptui")}
        for _ in range(options.rounds):
            for contender, rounds in results.items():
                rounds.append(measure(contender, job, options.binary))
        seconds = {contender: median(each[0] for each in rounds) for contender, rounds in results.items()}
        fastest, *others = sorted(job.peers, key=seconds.get)
        others = ", ".join(f"{peer} {seconds[peer]:.3g} s" for peer in others)
        ratio = seconds[fastest] / seconds["perceptui"]
        print(f"| {job.name} | {describe(results['perceptui'])} | {fastest} {describe(results[fastest])} | {ratio:.1f}× | {others} |", flush=True)
    if options.only in ("", "pty"):
        terminal.report(options.binary, options.data, scratch)


if __name__ == "__main__":
    main()
