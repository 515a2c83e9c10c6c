"""Families of pictures that differ little, drawn with Pillow, and copies of them."""

from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import chain, repeat

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

Rng = np.random.Generator
Family = Callable[[Rng, tuple[int, int]], Iterator[Image.Image]]

SIZES = [(160, 120), (256, 256), (320, 240), (480, 360), (640, 480), (400, 600), (800, 450)]
FILTERS = [Image.Resampling[name] for name in ("LANCZOS", "BICUBIC", "BILINEAR", "BOX", "NEAREST")]


def colour(rng: Rng) -> tuple[int, ...]:
    return tuple(rng.integers(0, 256, 3).tolist())


def clouds(rng: Rng, size: tuple[int, int]) -> Image.Image:
    """Noise with detail on every scale, as a sky or a wall has."""
    total = np.zeros((3, 3, 3), np.float32)
    for octave in range(int(rng.integers(1, 8))):
        side = 3 << octave
        tint, shade = (rng.standard_normal((side, side, depth), np.float32) for depth in (3, 1))
        total = cv2.resize(total, (side, side), interpolation=cv2.INTER_CUBIC)
        total += tint * 0.6**octave + shade * 0.7**octave
    total = cv2.resize(total, size, interpolation=cv2.INTER_CUBIC)
    return Image.fromarray((128 + 30 * total).clip(0, 255).astype(np.uint8))


def leaves(rng: Rng, size: tuple[int, int]) -> Image.Image:
    """Discs of every size that cover each other, which have the edges and textures of a photograph."""
    canvas, count = np.array(clouds(rng, size)), int(rng.choice([30, 300, 3000]))
    radii = np.sort(size[0] / 3 / rng.uniform(1, count, count) ** 0.6)[::-1]
    inks = (rng.uniform(0, 255, (count, 1)) + rng.normal(0, rng.uniform(0, 50), (count, 3))).clip(0, 255)
    for centre, radius, ink in zip((rng.random((count, 2)) * size).astype(int), radii, inks, strict=True):
        cv2.circle(canvas, centre.tolist(), int(radius), ink.tolist(), -1, cv2.LINE_AA)
    mixed = Image.blend(Image.fromarray(canvas), clouds(rng, size), rng.uniform(0.05, 0.5))
    light = rng.choice([1, 1, 0.6, 0.35])
    return mixed.point(lambda level: int(level * light))


def grainy(rng: Rng, image: Image.Image, grain: float) -> Image.Image:
    noise = rng.standard_normal((image.height, image.width, rng.choice([1, 3])), np.float32)
    return Image.fromarray((np.asarray(image) + grain * noise).clip(0, 255).astype(np.uint8))


def scenes(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    while True:
        yield grainy(rng, (clouds, leaves)[rng.integers(2)](rng, size), rng.choice([0, 0, 3, 10, 20]))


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


def signs(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """A few marks in pure colours, which JPEG smears most. One of them moves."""
    paper, *inks = (tuple(255 * (at >> bit & 1) for bit in range(3)) for at in rng.permutation(8).tolist())
    marks = [(rng.uniform(0, 0.6, 2), rng.uniform(0.08, 0.4, 2)) for _ in range(rng.integers(1, 6))]
    paper, line = paper if rng.random() < 0.4 else (240, 240, 240), int(rng.integers(0, 4))
    for place in rng.permutation(64).tolist():
        image = Image.new("RGB", size, paper)
        marks[-1] = np.array(divmod(place, 8)) * 0.08, marks[-1][1]
        for at, (corner, extent) in enumerate(marks):
            box, draw = [*(corner * size), *((corner + extent) * size)], ImageDraw.Draw(image)
            ink = (0, 0, 255) if inks[at] == (255, 255, 255) else inks[at]
            (draw.ellipse if at % 2 else draw.rectangle)(box, None if line else ink, ink, line or 1)
        yield image


def plains(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    # On a grid, since two plain pictures of nearly one colour are copies for all that can be told.
    for at in rng.permutation(512):
        yield Image.new("RGB", size, tuple(int(step) * 34 + 8 for step in np.unravel_index(at, (8, 8, 8))))


def statics(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """Random pixels or blocks, which all shrink to the same grey."""
    grain = int(rng.choice([1, 1, 2, 8, 32]))
    while True:
        cells = rng.integers(0, 256, (size[1] // grain, size[0] // grain, 3), np.uint8)
        yield Image.fromarray(cells).resize(size, Image.Resampling.NEAREST)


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
        draw.line(
            list(zip(np.linspace(30, width - 10, 24), changed * height, strict=True)), fill=ink, width=2
        )
        yield image


def screens(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """A table of numbers, of which one changes from each picture to the next."""
    font, bar = ImageFont.load_default(max(size[0] / rng.uniform(22, 40), 10)), colour(rng)
    numbers = rng.integers(100, 1000, (6, 4))
    while True:
        numbers[rng.integers(6), rng.integers(4)] = rng.integers(1000, 10_000)
        image = Image.new("RGB", size, (245, 245, 245))
        draw = ImageDraw.Draw(image)
        draw.rectangle((0, 0, size[0], size[1] / 9), fill=bar)
        for (row, column), number in np.ndenumerate(numbers):
            draw.text(
                (size[0] * (column + 0.2) / 4, size[1] * (row + 1.3) / 8),
                str(number),
                font=font,
                fill="black",
            )
        yield image


def plots(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """One empty frame, with other dots or another thin line in it."""
    paper, ink = ("white", (20, 24, 30))[rng.integers(2)], tuple(rng.integers(60, 200, 3).tolist())
    count, radius = int(rng.choice([5, 20, 80])), int(rng.choice([0, 0, 2, 4]))
    while True:
        image = Image.new("RGB", size, paper)
        draw = ImageDraw.Draw(image)
        draw.rectangle((12, 4, size[0] - 4, size[1] - 14), outline="grey")
        draw.text((size[0] / 2, size[1] - 12), "hours", fill="grey")
        walk = 0.5 + rng.normal(0, 0.2 / count**0.5, count).cumsum()
        points = list(zip(np.linspace(14, size[0] - 6, count), walk.clip(0.05, 0.9) * size[1], strict=True))
        if radius:
            for point in points:
                draw.circle(point, radius, fill=ink)
        else:
            draw.line(points, fill=ink)
        yield image


def letters(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """Pages of small print, in each of which one line is written anew."""
    height = int(rng.integers(10, 18))
    font, signs = ImageFont.load_default(height), list("etaoinshrdlucmfwyp    ")
    image, places = Image.new("RGB", size, "white"), range(4, size[1] - 2 * height, 2 * height)
    draw = ImageDraw.Draw(image)
    for tops in chain([places], ([rng.choice(places)] for _ in repeat(None))):
        for top in tops:
            draw.rectangle((0, top, size[0], top + 2 * height - 1), fill="white")
            draw.text((8, top), "".join(rng.choice(signs, size[0] * 2 // height)), font=font, fill="black")
        yield image.copy()


def pages(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """One window, filled with other print or other fine cells. From afar they are all one grey."""
    paper, ink = (("white", "black"), ("#202428", "#c0c0c0"), ("#f0e8d8", "#605040"))[rng.integers(3)]
    left, top = (rng.uniform(0, 0.4, 2) * size).astype(int).tolist()
    bar, height, grain = colour(rng), int(rng.integers(8, 16)), int(rng.choice([0, 0, 0, 2, 4]))
    font, signs, inner = (
        ImageFont.load_default(height),
        list("etaoinshrdlucmfwyp    "),
        (size[0] - left, size[1] - top),
    )
    while True:
        content, image = Image.new("RGB", inner, paper), Image.new("RGB", size, bar)
        draw = ImageDraw.Draw(content)
        if grain:
            cells = Image.fromarray(rng.random((inner[1] // grain, inner[0] // grain)) < 0.3)
            draw.bitmap((0, 0), cells.resize(inner), fill=ink)
        else:
            for line in range(2, inner[1], height * 3 // 2):
                draw.text((4, line), "".join(rng.choice(signs, inner[0] * 2 // height)), font=font, fill=ink)
        image.paste(content, (left, top))
        yield image


def cameras(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """A fixed camera with sensor noise, in whose view something small moves."""
    ground, side = (clouds, leaves)[rng.integers(2)](rng, size), size[0] * rng.uniform(0.03, 0.08)
    grain, contrast = rng.choice([0, 2, 4]), rng.choice([35, 60, 120])
    for place in rng.permutation(100):
        image, (x, y) = ground.copy(), (place % 10 * size[0] / 11, place // 10 * size[1] / 11)
        behind = np.array(ground.getpixel((x + side / 2, y + side / 2)))
        coat = (behind + (contrast if behind.mean() < 128 else -contrast)).clip(0, 255)
        ImageDraw.Draw(image).ellipse((x, y, x + side, y + side), fill=tuple(coat.tolist()))
        yield grainy(rng, image, grain)


def pans(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """A camera that turns a little from each picture to the next."""
    step = max(round(size[0] * rng.uniform(0.005, 0.02)), 2)
    wide = leaves(rng, (size[0] + 40 * step, size[1]))
    for at in range(41):
        yield wide.crop((at * step, 0, at * step + size[0], size[1]))


def bends(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """A scene of which a part has moved a little, as a face does between two frames."""
    ground = np.asarray(leaves(rng, size))
    y, x = np.mgrid[: size[1], : size[0]].astype(np.float32)
    for place in rng.permutation(49).tolist():
        across, down = x / size[0] - (place % 7 + 1) / 8, y / size[1] - (place // 7 + 1) / 8
        push = np.exp(-(across**2 + down**2) / 0.02) * (2 + size[0] / 80)
        yield Image.fromarray(
            cv2.remap(ground, x + push, y - push, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
        )


def sways(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """A scene that moves by a pixel or two in many places, as trees or a crowd do."""
    ground, cells = np.asarray(leaves(rng, size)), int(rng.integers(3, 9))
    reach = rng.uniform(0.5, 1.5) * max(size[0] / 240, 1)
    grid = np.dstack(np.mgrid[: size[1], : size[0]][::-1]).astype(np.float32)
    is_loose = (rng.random((cells, cells, 1)) < rng.uniform(0.3, 1)) | (np.eye(cells)[..., None] > 0)
    while True:
        push = np.float32(rng.normal(0, reach, (cells, cells, 2)) * is_loose)
        places = grid + cv2.resize(push, size, interpolation=cv2.INTER_CUBIC)
        yield Image.fromarray(cv2.remap(ground, places, None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT))


def dusks(rng: Rng, size: tuple[int, int]) -> Iterator[Image.Image]:
    """One scene in light of another strength or colour."""
    ground = np.asarray((clouds, leaves)[rng.integers(2)](rng, size), np.float32) * 0.7
    for at in rng.permutation(45).tolist():
        light = np.float32([at % 3 * 24, 24, at // 3 % 3 * 24]) + at // 9 * 14 - 24
        yield Image.fromarray((ground + light).clip(0, 255).astype(np.uint8))


FAMILIES: list[Family] = [
    *(scenes, shapes, layouts, signs, statics, gradients),
    *(meters, charts, plots, screens, letters, pages),
    *(cameras, pans, bends, sways, dusks),
]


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
    image = ImageOps.exif_transpose(Image.open(BytesIO(data))).convert("RGB")
    scale = rng.choice([1, 1, 1, 0.9, 0.75, 0.5, 0.5, 0.33, 0.25, 1.5, 2])
    size = round(image.width * scale), round(image.height * scale)
    if rng.random() < 0.8:
        image = image.resize(size, FILTERS[rng.integers(len(FILTERS))])
    else:  # OpenCV does not smooth first, and its nearest pixel is off centre
        how = (cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_AREA)[rng.integers(4)]
        image = Image.fromarray(cv2.resize(np.asarray(image), size, interpolation=how))
    kind = str(rng.choice(["jpg", "jpg", "jpg", "jpg", "webp", "png", "png", "gif", "bmp", "turned"]))
    quality = int(rng.choice([30, 40, 50, 70, 85]))
    if kind == "turned":
        exif = Image.Exif()
        exif[0x0112] = 6
        return f"x{scale}-turned.jpg", encoded(image.rotate(90, expand=True), "jpg", quality=85, exif=exif)
    if kind in ("jpg", "webp"):
        return f"x{scale}-q{quality}.{kind}", encoded(image, kind, quality=quality, method=1)
    if kind == "gif" and rng.random() < 0.3:
        return f"x{scale}-dithered.gif", encoded(image.convert("P"), kind)
    if kind == "gif":
        image = image.quantize(method=Image.Quantize[rng.choice(["MEDIANCUT", "FASTOCTREE"])])
    return f"x{scale}.{kind}", encoded(image, kind, compress_level=1)
