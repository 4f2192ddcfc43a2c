"""Times the cnn and DINOv2 beside PyTorch and ONNX Runtime, and prints Markdown tables.

Run as `pictures.py BINARY DATA`, where DATA holds `mnist/`, `fashion-mnist/`, `flowers/` and `cats-dogs/`.
The peers start from decoded pictures, and their times leave out their imports.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any, NamedTuple

import compare
import numpy
import peers


class Cnn(NamedTuple):
    data: str
    # 0 leaves the pictures as they are.
    size: int
    channels: tuple[int, ...]
    hidden: int
    batch: int
    iterations: int


CNNS = (
    Cnn("fashion-mnist", 0, (16, 32), 128, 128, 1),
    Cnn("mnist", 0, (24, 40), 64, 64, 1),
    Cnn("flowers", 48, (12, 24, 48), 64, 32, 10),
)
# The data and the flags of the whole commands that have no peer.
COMMANDS = (
    ("cats-dogs", ""),
    ("flowers", ""),
    ("flowers", "--features dinov2"),
    ("flowers", "--size 32"),
    ("mnist", ""),
    ("fashion-mnist", ""),
)


def train_cnn(job: Cnn, data: Path) -> dict[str, float]:
    import torch
    from torch import nn

    if job.size:
        parts = [peers.photos(data / job.data / part, job.size, smooth=True) for part in ("train", "test")]
        arrays = [each for x, y in parts for each in (x.transpose(0, 3, 1, 2) / numpy.float32(255), y)]
    else:
        flat = peers.load(SimpleNamespace(data=data / job.data))
        arrays = [each.reshape(-1, 1, 28, 28) if each.ndim == 2 else each for each in flat]
    x, y, test_x, test_y = (torch.from_numpy(each) for each in arrays)
    layers: list[nn.Module] = []
    for before, after in zip((x.shape[1], *job.channels), job.channels):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]
    width = job.channels[-1] * (x.shape[2] >> len(job.channels)) ** 2
    layers += [nn.Flatten(), nn.Linear(width, job.hidden), nn.ReLU(), nn.Linear(job.hidden, int(y.max()) + 1)]
    model: Any = nn.Sequential(*layers)
    model = model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), 0.001, fused=True)

    def scores(batch: Any) -> Any:
        return model(batch.contiguous(memory_format=torch.channels_last))

    def one_pass() -> None:
        for rows in torch.randperm(len(x)).split(job.batch):
            optimizer.zero_grad()
            nn.functional.cross_entropy(scores(x[rows]), y[rows]).backward()
            optimizer.step()

    def predict(pictures: Any) -> Any:
        with torch.inference_mode():
            return torch.cat([scores(batch).argmax(1) for batch in pictures.split(128)]).numpy()

    scores(x[:8]).sum().backward()
    started = time.perf_counter()
    accuracy = peers.run_iterations(job, one_pass, predict, x, y, test_x, test_y.numpy())
    return {"seconds": time.perf_counter() - started, "accuracy": float(accuracy)}


def find_features(peer: str, data: Path) -> dict[str, float]:
    import onnxruntime
    import timm
    import torch

    pixels = numpy.concatenate([peers.photos(data / "cats-dogs" / part, 140, smooth=True)[0] for part in ("train", "test")])
    batches = numpy.split(numpy.ascontiguousarray(pixels.transpose(0, 3, 1, 2) / numpy.float32(255)), len(pixels) // 8)
    model = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, img_size=140).eval()
    find: Callable[[Any], Any] = torch.inference_mode()(lambda batch: model(torch.from_numpy(batch)))
    if peer == "ONNX Runtime":
        with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
            torch.onnx.export(model, (torch.from_numpy(batches[0]),), file.name, input_names=["x"], dynamo=False)
            session = onnxruntime.InferenceSession(file.name)

        def find(batch: Any) -> Any:
            return session.run(None, {"x": batch})

    find(batches[0])
    started = time.perf_counter()
    for batch in batches:
        find(batch)
    return {"seconds": time.perf_counter() - started}


def measure(command: list[object], field: str | None) -> tuple[float, float | None, float]:
    """Seconds, test accuracy and peak memory, with nothing cached but the pretrained weights.

    The seconds are this field of the output, or else those of the whole command.
    """
    with tempfile.TemporaryDirectory() as fresh:
        hub = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        result, seconds, memory = compare.run(command, {"XDG_STATE_HOME": fresh, "XDG_CACHE_HOME": fresh, "HF_HOME": hub})
    return result[field] if field else seconds, result.get("test_accuracy", result.get("accuracy")), memory


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        is_cnn = options.peer.isdigit()
        print(json.dumps(train_cnn(CNNS[int(options.peer)], options.data) if is_cnn else find_features(options.peer, options.data)))
        return

    def compare_with(name: str, flags: list[object], field: str, others: dict[str, object]) -> None:
        commands = [([options.binary, "train", *flags, "--json", "--report-every", 10**9], field)]
        commands += [([sys.executable, __file__, options.binary, options.data, "--peer", each], "seconds") for each in others.values()]
        own, *theirs = zip(*([measure(*each) for each in commands] for _ in range(options.rounds)))
        for peer, rounds in zip(others, theirs):
            ratio = median(each[0] for each in rounds) / median(each[0] for each in own)
            print(f"| {name} | {compare.describe(own)} | {peer} {compare.describe(rounds)} | {ratio:.1f}× |", flush=True)

    print("| Data | Flags | Test accuracy | Time | Peak memory |\n|---|---|---|---|---|")
    for name, words in COMMANDS:
        seconds, accuracy, memory = measure([options.binary, "train", options.data / name, *words.split(), "--json"], None)
        print(f"| {name} | {f'`{words}`' if words else 'None'} | {accuracy:.1%} | {seconds:.1f} s | {memory:.0f} MB |", flush=True)

    print("\n| Job | perceptui | Peer | Ratio |\n|---|---|---|---|")
    for place, job in enumerate(CNNS):
        shape = f"--conv {','.join(map(str, job.channels))} --hidden {job.hidden} --batch {job.batch} --iterations {job.iterations}"
        shape += f" --size {job.size}" * bool(job.size)
        flags: list[object] = [options.data / job.data, "--model", "cnn", "--optimizer", "adam", "--lr", 0.001, *shape.split()]
        compare_with(f"{job.data}, `{shape}`", flags, "train_seconds", {"PyTorch": place})
    flags = [options.data / "cats-dogs", "--features", "dinov2", "--model", "logistic"]
    compare_with("DINOv2 features of 800 photos", flags, "load_seconds", {name: name for name in ("PyTorch", "ONNX Runtime")})


if __name__ == "__main__":
    main()
