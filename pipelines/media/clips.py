"""Decodes a clip with the FFmpeg libraries inside OpenCV."""

import os
from io import BufferedReader

import cv2

from cleaning.dedup.media.fingerprint import Fingerprint
from pipelines.media.containers import Container, is_cut_short
from pipelines.media.errors import Unreadable
from pipelines.media.frames import Frames, check_size

# OpenCV takes FFmpeg's options only from the environment. It is handed an open file, and may open no other.
os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = (
    "protocol_whitelist;none|format_whitelist;mov,avi,matroska,flv,ogg,mpeg,mpegts,mpegvideo,asf"
)
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

_USUAL_RATE = 25.0


def read_clip(stream: BufferedReader, container: Container, size: int) -> Fingerprint:
    if is_cut_short(stream, container, size):
        raise Unreadable("the clip is cut short")
    stream.seek(0)
    capture = cv2.VideoCapture()
    try:
        # Files are decoded side by side, so each gets one thread.
        if not capture.open(stream, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]):  # type: ignore[call-overload]
            raise Unreadable("it has no video that can be decoded")
        return _sampled(capture)
    except (cv2.error, SystemError):
        raise Unreadable("the clip is damaged") from None
    finally:
        capture.release()


def _sampled(capture: cv2.VideoCapture) -> Fingerprint:
    width, height = (int(capture.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
    rate = capture.get(cv2.CAP_PROP_FPS)
    rate, declared = (rate, capture.get(cv2.CAP_PROP_FRAME_COUNT)) if 0 < rate < 1000 else (_USUAL_RATE, 0)
    check_size(width, height, declared, declared / rate)
    frames, start, origin = Frames(width, height), -1 / rate, None
    while capture.grab():
        stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        origin = stamp if origin is None else origin
        start = stamp - origin if stamp - origin > start else start + 1 / rate
        if frames.wants(start):
            is_decoded, bgr = capture.retrieve()
            if not is_decoded:
                raise Unreadable("the clip is damaged")
            frames.add(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
    # The declared length may be that of the sound, so only a large gap tells.
    if not frames.count or start + 1 / rate < declared / rate / 2:
        raise Unreadable("the clip is damaged")
    return frames.fingerprint(start + 1 / rate)
