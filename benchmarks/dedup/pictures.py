"""Families of pictures that differ little, drawn with Pillow, and copies of them."""

from collections.abc import Callable, Iterator
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Rng = np.random.Generator
Family = Callable[[Rng, tuple[int, int]], Iterator[Image.Image]]

SIZES = [(256, 256), (320, 240), (480, 360), (640, 480), (400, 600), (800, 450)]
FILTERS = [Image.Resampling[name] for name in ("LANCZOS", "BICUBIC", "BILINEAR", "BOX")]


def colour(rng: Rng) -> tuple[int, ...]:
    return tuple(rng.integers(0, 256, 3).tolist())


def clouds(rng: Rng, size: tuple[int, int]) -> Image.Image:
    """Noise with detail on every scale, as a photograph has."""
    total = np.zeros((size[1], size[0], 3))
    for octave in range(int(rng.integers(1, 7))):
        cells = rng.normal(size=(3 << octave, 3 << octave, 3)) * 0.6**octave + rng.normal(size=(3 << octave, 3 << octave, 1)) * 0.7**octave
        layers = [Image.fromarray(cells[..., c].astype(np.float32)).resize(size, Image.Resampling.BICUBIC) for c in range(3)]
        total += np.dstack(layers)
    return Image.fromarray((128 + 30 * total).clip(0, 255).astype(np.uint8))


def scenes(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    while True:
        yield clouds(rng, size)


def layouts(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """The same shapes in other colours."""
    boxes = [np.sort(rng.random((2, 2)) * size, axis=0).ravel().tolist() for _ in range(rng.integers(3, 14))]
    while True:
        image = Image.new("RGB", size, colour(rng))
        draw = ImageDraw.Draw(image)
        for at, box in enumerate(boxes):
            (draw.ellipse if at % 2 else draw.rectangle)(box, fill=colour(rng))
        yield image


def shapes(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    while True:
        yield next(layouts(rng, size))


def plains(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    while True:
        # On a grid, since two plain pictures of nearly one colour are copies for all that can be told.
        yield Image.new("RGB", size, tuple((rng.integers(0, 8, 3) * 34 + 8).tolist()))


def gradients(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    y, x = np.mgrid[0 : 1 : size[1] * 1j, 0 : 1 : size[0] * 1j]
    while True:
        slant = rng.random()
        share = (slant * x + (1 - slant) * y)[..., None]
        yield Image.fromarray((share * colour(rng) + (1 - share) * colour(rng)).astype(np.uint8))


def meters(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """One display, counting up."""
    ground, reading = clouds(rng, size), int(rng.integers(10_000, 90_000))
    font = ImageFont.load_default(size[0] * rng.uniform(0.08, 0.16))
    while True:
        image, reading = ground.copy(), reading + int(rng.integers(1, 4))
        draw = ImageDraw.Draw(image)
        draw.rectangle((size[0] * 0.15, size[1] * 0.3, size[0] * 0.85, size[1] * 0.7), fill=(20, 30, 20))
        draw.text((size[0] * 0.2, size[1] * 0.35), f"{reading / 10:07.1f}", font=font, fill=(150, 255, 150))
        yield image


def charts(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """One frame with a line, of which each picture has another stretch changed."""
    width, height = size
    values, ink = rng.uniform(0.3, 0.7, 24), tuple(rng.integers(0, 160, 3).tolist())
    for at in rng.permutation(np.arange(44)):
        image = Image.new("RGB", size, "white")
        draw = ImageDraw.Draw(image)
        for step in range(1, 10):
            draw.line((30, height * step / 10, width - 10, height * step / 10), fill=(220, 220, 220))
            draw.text((5, height * step / 10 - 5), str(100 - step * 10), fill="black")
        changed = values.copy()
        changed[1 + at // 2] += 0.2 if at % 2 else -0.2
        draw.line(list(zip(np.linspace(30, width - 10, 24), changed * height, strict=True)), fill=ink, width=2)
        yield image


def screens(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """A table of numbers, of which one changes from each picture to the next."""
    font, bar = ImageFont.load_default(size[0] / 24), colour(rng)
    numbers = rng.integers(100, 1000, (6, 4))
    while True:
        numbers[rng.integers(6), rng.integers(4)] = rng.integers(1000, 10_000)
        image = Image.new("RGB", size, (245, 245, 245))
        draw = ImageDraw.Draw(image)
        draw.rectangle((0, 0, size[0], size[1] / 9), fill=bar)
        for (row, column), number in np.ndenumerate(numbers):
            draw.text((size[0] * (column + 0.2) / 4, size[1] * (row + 1.3) / 8), str(number), font=font, fill="black")
        yield image


def cameras(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """A fixed camera with sensor noise, in whose view something small moves."""
    ground, side = np.asarray(clouds(rng, size)), size[0] * rng.uniform(0.03, 0.08)
    coat = (20, 20, 25) if ground.mean() > 128 else (235, 230, 220)
    for place in rng.permutation(100):
        image = Image.fromarray((ground + rng.normal(0, 2, (*ground.shape[:2], 1))).clip(0, 255).astype(np.uint8))
        x, y = place % 10 * size[0] / 11, place // 10 * size[1] / 11
        ImageDraw.Draw(image).ellipse((x, y, x + side, y + side), fill=coat)
        yield image


FAMILIES: list[Family] = [scenes, shapes, layouts, plains, gradients, meters, charts, screens, cameras]


def encoded(image: Image.Image, suffix: str, **options: object) -> bytes:
    stream = BytesIO()
    image.save(stream, Image.registered_extensions()[f".{suffix}"], **options)
    return stream.getvalue()


def original(rng: Rng, image: Image.Image) -> tuple[str, bytes]:
    if rng.random() < 0.5:
        return "png", encoded(image, "png", compress_level=1)
    return "jpg", encoded(image, "jpg", quality=int(rng.integers(80, 96)))


def copy_of(rng: Rng, data: bytes) -> tuple[str, bytes]:
    """Return the end of a file name that says how the copy was made, and the copy."""
    image = Image.open(BytesIO(data)).convert("RGB")
    scale = rng.choice([1, 1, 1, 0.75, 0.5, 0.5, 0.33, 0.25, 1.5])
    image = image.resize((round(image.width * scale), round(image.height * scale)), FILTERS[rng.integers(4)])
    kind = str(rng.choice(["jpg", "jpg", "jpg", "webp", "png", "gif", "bmp", "tif", "turned"]))
    quality = int(rng.choice([20, 30, 50, 70, 85]))
    if kind == "turned":
        exif = Image.Exif()
        exif[0x0112] = 6
        return f"x{scale}-turned.jpg", encoded(image.rotate(90, expand=True), "jpg", quality=85, exif=exif)
    if kind in ("jpg", "webp"):
        return f"x{scale}-q{quality}.{kind}", encoded(image, kind, quality=quality)
    return f"x{scale}.{kind}", encoded(image, kind)
