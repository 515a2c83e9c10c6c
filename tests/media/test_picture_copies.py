"""Which images and clips count as copies, and which files are unreadable."""

import struct
import zlib
from io import BytesIO
from random import Random

import numpy as np
import pytest
from media_kit import encoded, fill, film, picture, write_clip
from PIL import Image, ImageDraw, ImageFont

from pipelines.media.copies import find_copies
from pipelines.media.listing import list_files

COPIES = {
    "half.jpg": ("JPEG", 0.5, 60),
    "quarter.png": ("PNG", 0.25, 0),
    "poor.jpg": ("JPEG", 1, 30),
    "double.webp": ("WEBP", 2, 70),
    "palette.gif": ("GIF", 0.75, 0),
}


def found_in(folder):
    return find_copies(folder, list_files(folder).files, lambda *_: None, None)


def groups(kept):
    return sorted(sorted(name for name in kept if kept[name] == one) for one in set(kept.values()))


def assert_grouped_by_name(folder):
    """What a name has before its hyphen tells which picture it shows."""
    found = found_in(folder)
    assert not found.problems
    assert groups(found.kept) == groups({name: name.split("-")[0] for name in found.kept})


def noise(n, side=256):
    return Image.fromarray(np.random.default_rng(n).integers(0, 256, (side, side, 3), np.uint8))


def plain(n):
    return Image.new("RGB", (100, 80), (40 + 30 * n, 90, 200))


def ramp(n):
    return Image.linear_gradient("L").rotate(90 * n).convert("RGB")


def counter(n):
    image = picture(0, (480, 320))
    ImageDraw.Draw(image).rectangle((100, 100, 380, 200), fill="white")
    ImageDraw.Draw(image).text((120, 110), f"2047{n}", fill="black", font=ImageFont.load_default(70))
    return image


def bars(n):
    image = Image.new("RGB", (400, 300), "white")
    for at in range(8):
        ImageDraw.Draw(image).rectangle(
            (20 + 45 * at, 100 if at == n else 140, 50 + 45 * at, 280), fill="navy"
        )
    return image


def yard(n):
    image = picture(0, (320, 240))
    ImageDraw.Draw(image).rectangle(
        (30 + 60 * n, 150, 42 + 60 * n, 180), fill="white", outline="black", width=2
    )
    return image


@pytest.mark.parametrize("draw", [picture, noise, plain, ramp, counter, bars, yard])
def test_copies_are_grouped_and_look_alikes_are_not(tmp_path, draw):
    for n in range(4):
        fill(tmp_path, {f"{n}-original.png": encoded(draw(n))})
        # Each picture lacks another kind of copy, so that their best files differ in kind.
        for name, (kind, scale, quality) in [*COPIES.items()][: n + 1] + [*COPIES.items()][n + 2 :]:
            fill(tmp_path, {f"{n}-{name}": encoded(draw(n), kind, scale, quality=quality)})
    assert_grouped_by_name(tmp_path)


def test_names_and_their_order_do_not_change_the_groups_or_what_stays(tmp_path):
    files = [encoded(yard(n), kind, scale, quality=q) for n in range(3) for kind, scale, q in COPIES.values()]
    outcomes = []
    for seed in range(2):
        named = {f"{at:02}": data for at, data in enumerate(Random(seed).sample(files, len(files)))}
        kept = found_in(fill(tmp_path / str(seed), named)).kept
        outcomes.append({named[name]: named[kept[name]] for name in named})
    assert outcomes[0] == outcomes[1]
    assert len(set(outcomes[0].values())) == 3


def test_an_image_is_compared_as_it_is_shown(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    files = {
        "photo-upright.png": encoded(picture(1)),
        "photo-tagged.jpg": encoded(picture(1).rotate(90, expand=True), "JPEG", exif=exif),
        "photo-print.tif": encoded(picture(1).convert("CMYK"), "TIFF"),
        "mirrored-photo.png": encoded(picture(1).transpose(Image.Transpose.FLIP_LEFT_RIGHT)),
        "dot-.png": encoded(Image.new("RGB", (1, 1), "red")),
        "dot-.bmp": encoded(Image.new("RGB", (1, 1), "red"), "BMP"),
        "strip-.png": encoded(picture(1, (3000, 2))),
    }
    for n in range(2):
        icon = Image.new("RGBA", (96, 96), (0, 0, 0, 0))
        ImageDraw.Draw(icon).regular_polygon((48, 48, 40), 3 + n, fill="black")
        flat = Image.alpha_composite(Image.new("RGBA", icon.size, "white"), icon).convert("RGB")
        files |= {f"icon{n}-.png": encoded(icon), f"icon{n}-half.png": encoded(icon, scale=0.5)}
        files[f"icon{n}-flat.jpg"] = encoded(flat, "JPEG")
        # A thermal camera uses a sliver of its 16 bits.
        heat = Image.fromarray(np.asarray(picture(n).convert("L"), np.uint16) + 7000)
        files |= {f"heat{n}-.png": encoded(heat), f"heat{n}-.tif": encoded(heat, "TIFF")}
    assert_grouped_by_name(fill(tmp_path, files))


def test_clips_are_grouped_across_sizes_codecs_and_rates(tmp_path):
    for n in range(3):
        write_clip(tmp_path / f"{n}-original.mp4", film(n, 24), rate=24)
        write_clip(tmp_path / f"{n}-half.avi", film(n, 24), "MJPG", 24, 0.5)
        write_clip(tmp_path / f"{n}-jerky.mkv", film(n, 10), "XVID", 10)
        snow = [np.asarray(noise(100 * n + at, 128)) for at in range(12)]
        write_clip(tmp_path / f"snow{n}-original.mp4", snow)
        write_clip(tmp_path / f"snow{n}-half.avi", snow, "MJPG", scale=0.5)
    first, *rest = map(Image.fromarray, film(0, 10))
    first.save(tmp_path / "0-animation.gif", save_all=True, append_images=rest, duration=100)
    first.save(tmp_path / "still-.png")
    write_clip(tmp_path / "backwards-.mp4", film(1)[::-1])
    write_clip(tmp_path / "opening-.mp4", film(1)[:12])
    write_clip(tmp_path / "ending-.mp4", film(1)[:20] + film(2)[20:])
    assert_grouped_by_name(tmp_path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_unreadable_files_stay_alone_and_say_why(tmp_path):
    clip = write_clip(tmp_path / "whole.avi", film(1), "MJPG").read_bytes()
    write_clip(tmp_path / "long.avi", film(1)[:1] * 602, "MJPG", rate=1, scale=0.2)
    header = b"IHDR" + struct.pack(">IIBBBBB", 10_000, 10_000, 8, 2, 0, 0, 0)
    png = encoded(picture(1))
    pages = BytesIO()
    picture(1).save(pages, "TIFF", save_all=True, append_images=[picture(2)])
    files = {
        "huge.png": png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:],
        "cut.avi": clip[: len(clip) * 3 // 4],
        "junk.mp4": b"\0\0\0\x10ftypisom\0\0\0\0",
        "playlist.mp4": f"ffconcat version 1.0\nfile '{tmp_path / 'whole.avi'}'\n".encode(),
        "pages.tif": pages.getvalue(),
        "BMI.csv": b"BMI,age\n22,40\n",
    }
    found = found_in(fill(tmp_path, files))
    assert found.problems == {
        "huge.png": "it has more than 80,000,000 pixels",
        "long.avi": "the clip is longer than 10 minutes",
        "cut.avi": "the clip is cut short",
        "junk.mp4": "it has no video that can be decoded",
        "playlist.mp4": "it is no image or clip that can be read",
    }
    assert found.kinds["pages.tif"] == found.kinds["BMI.csv"] == "other"
    assert all(name == kept for name, kept in found.kept.items())
