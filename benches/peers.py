"""The peers, each as a skilled user would write it. Run as `peers.py PEER JOB_AS_JSON`.

Each prints its training time and test accuracy. Imports and loading are not in that time. Each
does the evaluations that perceptui does: the test set after the first and the last iteration, then
both sets.
"""

import gzip
import json
import os
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np

NETWORK = "mobilenetv4_conv_small.e2400_r224_in1k"


def photos(folder, side, smooth=False):
    from PIL import Image

    def read(path):
        how = Image.BILINEAR if smooth else Image.NEAREST
        return np.asarray(Image.open(path).convert("RGB").resize((side, side), how))

    classes = [sorted(each.iterdir()) for each in sorted(Path(folder).iterdir())]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pixels = np.stack(list(pool.map(read, sum(classes, []))))
    return pixels, np.repeat(np.arange(len(classes)), [len(each) for each in classes])


def load(job):
    """The training inputs and labels, then the test ones."""
    data = Path(job.data)
    if data.suffix == ".csv":
        arrays = np.load(data.with_suffix(".npz"))
        return [arrays[name] for name in ("x", "y", "test_x", "test_y")]
    if (data / "train").is_dir():
        parts = [photos(data / part, 100) for part in ("train", "test")]
    else:
        read = lambda name, skip: np.frombuffer(gzip.decompress((data / name).read_bytes()), np.uint8, offset=skip)
        parts = [
            (read(f"{part}-images-idx3-ubyte.gz", 16), read(f"{part}-labels-idx1-ubyte.gz", 8).astype(np.int64))
            for part in ("train", "t10k")
        ]
    return [each for x, y in parts for each in (x.reshape(len(y), -1) / np.float32(255), y)]


def run_iterations(job, one_pass, predict, x, y, test_x, test_y):
    for iteration in range(job.iterations):
        one_pass()
        if iteration in (0, job.iterations - 1):
            predict(test_x)
    predict(x)
    return np.mean(predict(test_x) == test_y)


def layer_sizes(job, x, y):
    classes = int(y.max()) + 1
    return [x.shape[1], *job.hidden, 1 if classes == 2 else classes]


def decide(scores):
    return scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(1)


def with_numpy(job, x, y, test_x, test_y):
    rng, sizes, costs = np.random.default_rng(0), layer_sizes(job, x, y), []
    spread = lambda inputs: np.float32((2 / inputs) ** 0.5 if job.hidden else 0)
    weights = [rng.standard_normal(shape, np.float32) * spread(shape[0]) for shape in zip(sizes, sizes[1:])]
    biases = [np.zeros(units, np.float32) for units in sizes[1:]]
    means, squares = ([np.zeros_like(each) for each in weights + biases] for _ in range(2))
    targets = y[:, None].astype(np.float32)

    def forward(inputs):
        outputs = [inputs]
        for weight, bias in zip(weights, biases):
            if len(outputs) > 1:
                np.maximum(outputs[-1], 0, out=outputs[-1])
            outputs.append(outputs[-1] @ weight + bias)
        return outputs

    def step(rows):
        *inputs, scores = forward(x[rows])
        if sizes[-1] == 1:
            small = np.exp(-np.abs(scores))
            costs.append((np.maximum(scores, 0) + np.log1p(small) - targets[rows] * scores).mean())
            delta = np.where(scores > 0, 1, small) / (1 + small) - targets[rows]
        else:
            own = np.arange(len(scores)), y[rows]
            delta = np.exp(scores - scores.max(1, keepdims=True))
            delta /= delta.sum(1, keepdims=True)
            costs.append(-np.log(delta[own]).mean())
            delta[own] -= 1
        delta /= len(delta)
        slopes = [None] * 2 * len(weights)
        for layer in reversed(range(len(weights))):
            slopes[layer], slopes[len(weights) + layer] = inputs[layer].T @ delta, delta.sum(0)
            if layer:
                delta = (delta @ weights[layer].T) * (inputs[layer] > 0)
        for value, slope, mean, square in zip(weights + biases, slopes, means, squares):
            if job.optimizer == "sgd":
                value -= job.lr * slope
                continue
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope * slope - square)
            value -= job.lr * (1 - 0.999 ** len(costs)) ** 0.5 / (1 - 0.9 ** len(costs)) * mean / (np.sqrt(square) + 1e-8)

    def one_pass():
        if job.batch == "full":
            return step(slice(None))
        order = rng.permutation(len(y))
        for start in range(0, len(y), job.batch):
            step(order[start : start + job.batch])

    return run_iterations(job, one_pass, lambda inputs: decide(forward(inputs)[-1]), x, y, test_x, test_y)


def with_numpy_in_the_dual_form(job, x, y, test_x, test_y):
    gram, amounts, bias, y32 = x @ x.T, np.zeros(len(y), np.float32), np.zeros(1, np.float32), y.astype(np.float32)

    def one_pass():
        scores = gram @ amounts + bias
        (np.logaddexp(0, scores) - y32 * scores).mean()
        delta = (1 / (1 + np.exp(-scores)) - y32) * (job.lr / len(y))
        amounts[:] -= delta
        bias[:] -= delta.sum()

    predict = lambda inputs: (gram @ amounts if inputs is x else inputs @ (amounts @ x)) + bias > 0
    return run_iterations(job, one_pass, predict, x, y, test_x, test_y)


def with_pytorch(job, x, y, test_x, test_y):
    import torch

    sizes = layer_sizes(job, x, y)
    layers = [each for shape in zip(sizes, sizes[1:]) for each in (torch.nn.Linear(*shape), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers[:-1])
    optimizer = (torch.optim.SGD if job.optimizer == "sgd" else torch.optim.Adam)(model.parameters(), job.lr, fused=True)
    inputs, labels = torch.from_numpy(x), torch.from_numpy(y)
    loss = torch.nn.functional.cross_entropy
    if sizes[-1] == 1:
        labels, loss = labels[:, None].float(), torch.nn.functional.binary_cross_entropy_with_logits

    def one_pass():
        for rows in [slice(None)] if job.batch == "full" else torch.randperm(len(y)).split(job.batch):
            optimizer.zero_grad()
            loss(model(inputs[rows]), labels[rows]).backward()
            optimizer.step()

    predict = torch.inference_mode()(lambda inputs: decide(model(torch.from_numpy(inputs)).numpy()))
    return run_iterations(job, one_pass, predict, x, y, test_x, test_y)


def with_scikit_learn(job, x, y, test_x, test_y):
    from sklearn.linear_model import Perceptron
    from sklearn.neural_network import MLPClassifier

    if job.model == "perceptron":
        model = Perceptron(max_iter=job.iterations, tol=None, n_jobs=job.threads or -1, random_state=0)
    else:
        model = MLPClassifier(
            job.hidden, solver=job.optimizer, alpha=0, batch_size=len(y) if job.batch == "full" else job.batch,
            learning_rate_init=job.lr, momentum=0, max_iter=job.iterations, n_iter_no_change=job.iterations, random_state=0,
        )  # fmt: skip
    model.fit(x, y).predict(x)
    return model.score(test_x, test_y)


def with_pandas(job):
    import pandas
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    table = pandas.read_csv(job.data, engine="pyarrow")
    labels = table.pop("label").to_numpy()
    x, test_x, y, test_y = train_test_split(table.to_numpy(np.float32), labels, test_size=0.2, stratify=labels)
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression()).fit(x.copy(), y)
    model.predict(x)
    return model.score(test_x, test_y)


def feature_finder(peer, scratch):
    """A function from a batch of normalised pictures to their features."""
    import timm
    import torch

    model = timm.create_model(NETWORK, pretrained=True, num_classes=0).eval()
    if peer.startswith("PyTorch"):
        layout = torch.contiguous_format if peer == "PyTorch" else torch.channels_last
        model = model.to(memory_format=layout)
        return torch.inference_mode()(lambda batch: model(torch.from_numpy(batch).contiguous(memory_format=layout)))
    import onnxruntime

    path = Path(scratch) / "mobilenet.onnx"
    if not path.exists():
        torch.onnx.export(model, torch.zeros(1, 3, 224, 224), path, input_names=["x"], dynamic_axes={"x": {0: "n"}}, dynamo=False)
    session = onnxruntime.InferenceSession(path)
    return lambda batch: session.run(None, {"x": batch})


def time_features(peer, job):
    """Decoding is left out of the time."""
    pixels = np.concatenate([photos(Path(job.data) / part, 224, smooth=True)[0] for part in ("train", "test")])
    mean, deviation = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    pictures = np.ascontiguousarray(((pixels / np.float32(255) - mean) / deviation).transpose(0, 3, 1, 2))
    find = feature_finder(peer, job.scratch)
    find(pictures[:8])
    started = time.perf_counter()
    for start in range(0, len(pictures), 8):
        find(pictures[start : start + 8])
    return {"seconds": time.perf_counter() - started, "accuracy": None}


TRAINERS = {
    "NumPy": with_numpy,
    "NumPy in the dual form": with_numpy_in_the_dual_form,
    "PyTorch": with_pytorch,
    "scikit-learn": with_scikit_learn,
}


def main(peer, job):
    warnings.simplefilter("ignore")
    if job.model == "features":
        return time_features(peer, job)
    if peer == "pandas + scikit-learn":
        import pandas, sklearn.linear_model, sklearn.model_selection, sklearn.pipeline  # noqa

        started = time.perf_counter()
        return {"accuracy": with_pandas(job), "seconds": time.perf_counter() - started}
    started, arrays = time.perf_counter(), load(job)
    if job.timed == "training":
        # A tiny run first, so that imports and thread pools are paid for.
        small = [each[:: max(1, len(each) // 200)].copy() for each in arrays]
        TRAINERS[peer](SimpleNamespace(**{**vars(job), "iterations": 1}), *small)
        started = time.perf_counter()
    return {"accuracy": float(TRAINERS[peer](job, *arrays)), "seconds": time.perf_counter() - started}


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1], SimpleNamespace(**json.loads(sys.argv[2])))))
