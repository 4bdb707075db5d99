"""A vector for each image from a pretrained vision model, cached by the image's id."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from fauxward.core.images import ImageStore
from fauxward.core.progress import progress
from fauxward.core.tables import Array
from fauxward.ml.images import content
from fauxward.ml.images.cache import connect
from fauxward.ml.linalg import unit
from fauxward.ml.pretrained import Pretrained

MODEL = Pretrained("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", pooling="cls")
SIDE = 112
VERSION = 3  # raise it when a change here or in `content` changes what is cached
BATCH = 16
MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])  # ImageNet's


def pixel_values(images: Sequence[Image.Image], side: int) -> torch.Tensor:
    pixels = np.stack([np.asarray(image.resize((side, side), Image.Resampling.BICUBIC)) for image in images])
    return ((torch.from_numpy(pixels) / 255 - MEAN) / DEVIATION).permute(0, 3, 1, 2)


def encode(images: Sequence[Image.Image]) -> Array:
    """Unit vectors, rounded as the cache keeps them."""
    return unit(MODEL.embed(pixel_values=pixel_values(images, SIDE)).numpy()).astype(np.float16)


def describe(ids: Sequence[str], store: ImageStore, cache: Path | None) -> tuple[Array, list[str]]:
    """The vector and the kind of each image's content. A blank image's vector is zero, and so like no other."""
    vectors, kinds, missing = np.zeros((len(ids), MODEL.width), np.float32), ["blank"] * len(ids), []
    name = hashlib.sha256(f"{MODEL.identity} {SIDE} {VERSION}".encode()).hexdigest()[:16]
    with closing(connect(cache / f"{name}.sqlite" if cache else None)) as connection:
        connection.execute("BEGIN")
        for row, id in enumerate(ids):
            if found := connection.execute("SELECT kind, vector FROM images WHERE id = ?", (id,)).fetchone():
                kinds[row], vectors[row] = found[0], np.frombuffer(found[1], np.float16)
            else:
                missing.append(row)
        connection.commit()
        with progress(f"Encoding images with {MODEL.name}", len(missing)) as advance:
            for start in range(0, len(missing), BATCH):
                images = {row: content.read(store, ids[row]) for row in missing[start : start + BATCH]}
                for row, image in images.items():
                    kinds[row] = content.kind(image)
                if rows := [row for row in images if kinds[row] != "blank"]:
                    vectors[rows] = encode([images[row] for row in rows])
                with suppress(sqlite3.OperationalError), connection:  # a full disk costs only the cache
                    records = ((ids[row], kinds[row], vectors[row].astype(np.float16).tobytes()) for row in rows)
                    connection.executemany("INSERT OR IGNORE INTO images VALUES (?, ?, ?)", records)
                advance(len(images))
    return vectors, kinds
