"""Checks that ONNX Runtime gives what `perceptui predict` does, for every kind of model.

    python tests/onnx_check.py target/debug/perceptui

It needs onnx, onnxruntime and pillow. The first run downloads the pretrained weights.
"""

import contextlib
import csv
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image

TOLERANCE = 0.001
FIXTURES = Path(__file__).resolve().parent / "fixtures"
PENGUINS = FIXTURES.parents[1] / "data" / "penguins.csv"

# Each column's values in training, and the further ones that only new rows have.
CATEGORIES = {
    "town": (
        ["Oslo", "São Paulo", "İzmir", "St. John's (NL)", "Москва", "東京（都）", ""],
        ["OSLO", " oslo. ", "Ｏｓｌｏ", "Sa\u0303o \u00a0Paulo", "МОСКВА", "Bergen", "Oslo2", "StX John's (NL)"]
        + ["?", "NA", "n/a", "NaN", "null", "<NA>", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"]
        + ["#NULL!", "-", "unknown", "."],
    ),
    "region": (["EU", "NA", "AS", "SA"], ["na", "", "null", "OC"]),
    "member": (["yes", "no"], ["Y", "TRUE", "t", "1", "1.0", "yes.", "0", "F", "false", "n", "maybe", ""]),
    "genotype": (["AA", "Aa", "aa"], ["aA", "Aa."]),
    "grade": (["1", "2.5", "-3", "0", "10"], ["1.0", "01", "+1", "2.50", "-3.0", "0.0", "3", "100", "25"]),
}
MIXED = "mixed.csv --categorical grade --ignore"
TWO = f"{MIXED} kind,amount --label passed"
MANY = f"{MIXED} passed,amount --label kind"
AMOUNT = f"{MIXED} passed,kind --label amount"
# Whole inputs and whole weights, which give scores of exactly zero.
TIES = "whole.csv --label label --model perceptron --scale none --init zeros --lr 1"

# Each case's name, its arguments to `train`, and the new data.
CASES = [
    ("perceptron, two classes", f"{TWO} --model perceptron", "new.csv"),
    ("perceptron, many classes", f"{MANY} --model perceptron", "new.csv"),
    ("perceptron, scores of zero", TIES, "whole.csv"),
    ("linear", f"{AMOUNT} --model linear", "new.csv"),
    ("logistic, two classes", f"{TWO} --model logistic", "new.csv"),
    ("logistic, many classes", f"{MANY} --model logistic --scale unit", "new.csv"),
    ("mlp, relu", f"{MANY} --hidden 20,9 --activation relu --bins 0", "new.csv"),
    ("mlp, tanh", f"{TWO} --hidden 20,9 --activation tanh --bins 0", "new.csv"),
    ("mlp, sigmoid", f"{AMOUNT} --hidden 20,9 --activation sigmoid --bins 0", "new.csv"),
    ("mlp with bins", f"{MANY} --hidden 20 --bins 8", "new.csv"),
    ("auto", TWO, "new.csv"),
    ("auto, regression", AMOUNT, "new.csv"),
    ("ensemble", f"{MANY} --hidden 12,12 --bins 4 --ensemble 3", "new.csv"),
    ("categories alone", "mixed.csv --label kind --ignore 'passed,amount,value,mass (g),stamp,grade'", "new.csv"),
    ("derived inputs", "plane.csv --label label --model logistic --inputs squares,product,sines", "plane.csv"),
    ("derived inputs with bins", "plane.csv --label label --hidden 8 --bins 4 --inputs sines,product", "plane.csv"),
    ("grey pixels", "grey --model logistic --lr 0.001", "grey"),
    ("colour pixels", "colour --hidden 8 --scale standard --lr 0.0001", "colour"),
    ("grey cnn", "grey --conv 4", "grey"),
    ("colour cnn", "colour --conv 5,18 --hidden 8", "colour"),
    ("MobileNet", "photos224 --features mobilenet --model logistic --lr 0.0003", "photos224"),
    ("DINOv2", "photos140 --features dinov2 --model logistic --lr 0.0003", "photos140"),
]


def write_table(path: str, columns: dict[str, Sequence[object] | np.ndarray]) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values())])


def with_gaps(values: np.ndarray, every: int) -> list[object]:
    return ["" if row % every == 0 else value for row, value in enumerate(values)]


def write_mixed(path: str, random: np.random.Generator, is_new: bool) -> None:
    """Numbers and categories, with three labels to choose from."""
    rows = 400
    value, mass, late = random.normal(size=(3, rows)) * (2 if is_new else 1)
    signal = value + np.sin(2 * mass) + late / 2 + random.normal(size=rows) / 2
    columns: dict[str, Sequence[object] | np.ndarray] = {"value": with_gaps(value.round(3), 7)}
    for name, (known, further) in CATEGORIES.items():
        cells = known + further if is_new else known
        chosen = random.permutation(rows) % len(cells)
        columns[name] = [cells[index] for index in chosen]
        signal += np.cos(2 * chosen) / 2
    # This one has gaps only in the new rows, and so no input that marks them.
    columns["mass (g)"] = with_gaps((4000 + 500 * mass).round(1), 5) if is_new else (4000 + 500 * mass).round(1)
    # float32 holds these whole numbers, but not their mean.
    columns["stamp"] = (16_000_000 + 8 * late).round()
    columns["passed"] = np.where(signal > 0, "pass", "fail")
    columns["kind"] = np.array(["low", 'mid "β"', "high"])[np.digitize(signal, [-0.7, 0.7])]
    columns["amount"] = (100_000 + 10 * signal).round(3)
    write_table(path, columns)


def write_pictures(folder: str, side: int, channels: int, count: int, random: np.random.Generator) -> None:
    """Random patches, a little brighter from one class to the next."""
    for shade, name in enumerate(["dark", "middle", "light"]):
        Path(folder, name).mkdir(parents=True)
        for number in range(count):
            patches = random.integers(20 * shade, 200 + 20 * shade, (7, 7, channels), np.uint8)
            picture = Image.fromarray(patches.squeeze()).resize((side, side), Image.Resampling.BICUBIC)
            picture.save(Path(folder, name, f"{number}.png"))


def write_data() -> None:
    random = np.random.default_rng(0)
    write_mixed("mixed.csv", random, is_new=False)
    write_mixed("new.csv", random, is_new=True)
    x, y = random.normal(size=(2, 300)).round(3)
    write_table("plane.csv", {"x": with_gaps(x, 9), "y": y, "label": np.where(x * y + x * x > 0.5, "a", "b")})
    x, y = random.integers(-2, 3, (2, 200))
    write_table("whole.csv", {"x": x, "y": y, "label": random.choice(["a", "b"], 200)})
    # Pooling drops the last row and column of an odd side.
    write_pictures("grey", 13, 1, 12, random)
    write_pictures("colour", 14, 3, 12, random)
    write_pictures("photos224", 224, 3, 4, random)
    write_pictures("photos140", 140, 3, 3, random)
    # The gaps of version 2, less the units and limits that only `predict` can read.
    rows = list(csv.DictReader((FIXTURES / "v2/gaps.new.csv").read_text().splitlines()))
    write_table("gaps.csv", {name: [row[name].strip("<> g") for row in rows] for name in rows[0]})


def number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def table_inputs(session: onnxruntime.InferenceSession, path: str) -> dict[str, np.ndarray]:
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {
        column.name: np.array([row[column.name] for row in rows], object)
        if column.type == "tensor(string)"
        else np.array([number(row[column.name]) for row in rows], np.float32)
        for column in session.get_inputs()
    }


def picture_inputs(session: onnxruntime.InferenceSession, paths: list[str]) -> dict[str, np.ndarray]:
    _, height, width, channels = session.get_inputs()[0].shape
    pictures = [Image.open(path).convert("RGB" if channels == 3 else "L") for path in paths]
    return {"image": np.stack(pictures).reshape(len(paths), height, width, channels)}


@dataclass
class Program:
    path: Path

    def run(self, *arguments: str) -> str:
        ran = subprocess.run([self.path, *arguments], capture_output=True, encoding="utf-8", check=False)
        assert ran.returncode == 0, f"{arguments}: {ran.stderr}"
        return ran.stdout

    def export(self, model: str) -> onnxruntime.InferenceSession:
        self.run("export", model, "model.onnx")
        onnx.checker.check_model("model.onnx", full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession("model.onnx", options)

    def difference(self, model: str, session: onnxruntime.InferenceSession, data: str) -> float:
        """The largest difference from `predict`. For a perceptron, the share of other classes."""
        (output,) = session.get_outputs()
        flags = ["--probabilities"] if output.name == "probabilities" else []
        rows = list(csv.DictReader(self.run("predict", model, data, *flags).splitlines()))
        is_table = data.endswith(".csv")
        inputs = table_inputs(session, data) if is_table else picture_inputs(session, [row["input"] for row in rows])
        (found,) = session.run(None, inputs)
        (alone,) = session.run(None, {name: values[:1] for name, values in inputs.items()})
        assert len(found) == len(rows) and np.allclose(alone, found[:1], atol=TOLERANCE)

        classes = json.loads(session.get_modelmeta().custom_metadata_map.get("classes", "[]"))
        if output.name == "scores":
            assert found.shape == (len(rows), len(classes))
            assert len({row["predicted"] for row in rows}) > 1, "the model gives one answer"
            assert data != "whole.csv" or (found[:, 1] == 0).any(), "no score is zero"
            return float(np.mean(np.array(classes)[found.argmax(1)] != [row["predicted"] for row in rows]))
        if classes:
            expected = np.array([[float(row[f"probability_{name}"]) for name in classes] for row in rows])
        else:
            # The table has a column called `value` too, which keeps the name.
            assert output.name == "value_"
            expected = np.array([float(row["predicted"]) for row in rows])
        # Answers that are all alike, or all certain, would hide a wrong graph.
        assert np.ptp(expected, axis=0).max() > 5 * TOLERANCE, "the model gives one answer"
        assert not classes or expected.max(1).min() < 0.99, "the model is never in doubt"
        assert found.shape == expected.shape
        return float(np.abs(found - expected).max())


def check(program: Program) -> bool:
    def agrees(name: str, model: str, session: onnxruntime.InferenceSession, data: str) -> bool:
        difference = program.difference(model, session, data)
        print(f"{name:30} {difference:.1e}", "ok" if difference <= TOLERANCE else "DIFFERS", flush=True)
        return difference <= TOLERANCE

    write_data()
    results = []
    for name, arguments, data in CASES:
        model = "model.safetensors"
        length = [] if name.startswith("auto") else ["--iterations", "8"]
        program.run("train", *shlex.split(arguments), *length, "--out", model, "--json", "--no-save")
        results.append(agrees(name, model, program.export(model), data))

    for stored, data in [("model-v1", str(PENGUINS)), ("model-v2", str(PENGUINS)), ("v2/gaps", "gaps.csv")]:
        model = str(FIXTURES / f"{stored}.safetensors")
        results.append(agrees(f"stored {stored}", model, program.export(model), data))
    for stored in ["pixels", "mobilenet"]:
        model = str(FIXTURES / f"v2/{stored}.safetensors")
        session = program.export(model)
        _, side, _, channels = session.get_inputs()[0].shape
        write_pictures(stored, side, channels, 3, np.random.default_rng(1))
        results.append(agrees(f"stored v2/{stored}", model, session, stored))
    return all(results)


def main() -> None:
    program = Program(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # Only the pretrained weights are shared with the user's own cache.
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        os.environ.setdefault("HF_HOME", str(cache / "huggingface"))
        os.environ.update(XDG_CACHE_HOME=folder, XDG_STATE_HOME=folder)
        if not check(program):
            sys.exit("ONNX Runtime and `perceptui predict` differ")


if __name__ == "__main__":
    main()
