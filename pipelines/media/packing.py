"""Fingerprints and sketches as bytes. They are stored, so a change here needs a new format version."""

import json
import sys
from dataclasses import fields
from math import prod

import numpy as np

from cleaning.dedup.media.fingerprint import Fingerprint, View
from cleaning.dedup.media.sketch import SKETCH_BYTES, Sketch

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def pack_fingerprint(fingerprint: Fingerprint) -> bytes:
    views = [
        [p for p in (view.luma, view.chroma, view.motion) if p is not None] for view in fingerprint.views
    ]
    head = {field.name: getattr(fingerprint, field.name) for field in fields(fingerprint)}
    head["views"] = [[plane.shape for plane in view] for view in views]
    planes = (plane.tobytes() for view in views for plane in view)
    return zstd.compress(b"".join([json.dumps(head).encode(), b"\n", *planes]), 1)


def unpack_fingerprint(data: bytes) -> Fingerprint:
    line, _, rest = zstd.decompress(data).partition(b"\n")
    head, pixels, views = json.loads(line), np.frombuffer(rest, np.uint8), []
    for shapes in head.pop("views"):
        *planes, pixels = np.split(pixels, np.cumsum([prod(shape) for shape in shapes]))
        views.append(View(*(plane.reshape(shape) for plane, shape in zip(planes, shapes, strict=True))))
    return Fingerprint(views=tuple(views), **head)


def pack_sketch(sketch: Sketch) -> bytes:
    return bytes([sketch.is_clip]) + sketch.pixels.to_bytes(7) + sketch.thumbnails.tobytes()


def unpack_sketch(data: bytes) -> Sketch:
    thumbnails = np.frombuffer(data, np.uint8, offset=8).reshape(-1, SKETCH_BYTES)
    return Sketch(bool(data[0]), int.from_bytes(data[1:8]), thumbnails)
