"""Writes data/clothes/ from Debian's dataset-fashion-mnist: the first pictures of each class."""

import gzip
import struct
from collections import Counter
from pathlib import Path

SOURCE = Path("/usr/share/datasets/fashion-mnist")
TARGET = Path(__file__).parent / "clothes"
SIDE = 28

TARGET.mkdir(exist_ok=True)
for part, per_class in (("train", 300), ("t10k", 50)):
    names = f"{part}-images-idx3-ubyte.gz", f"{part}-labels-idx1-ubyte.gz"
    pixels = gzip.decompress((SOURCE / names[0]).read_bytes())[16:]
    labels = gzip.decompress((SOURCE / names[1]).read_bytes())[8:]
    seen, chosen = Counter(), []
    for index, label in enumerate(labels):
        seen[label] += 1
        if seen[label] <= per_class:
            chosen.append(index)
    pictures = b"".join(pixels[index * SIDE**2 : (index + 1) * SIDE**2] for index in chosen)
    contents = (
        struct.pack(">4I", 0x803, len(chosen), SIDE, SIDE) + pictures,
        struct.pack(">2I", 0x801, len(chosen)) + bytes(labels[index] for index in chosen),
    )
    for name, content in zip(names, contents):
        (TARGET / name).write_bytes(gzip.compress(content, 9, mtime=0))
