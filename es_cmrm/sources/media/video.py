"""A clip's few frames, one for each scene. Only the parts that are needed are read."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from PIL import Image, ImageChops, ImageStat

from es_cmrm.errors import PictureError
from es_cmrm.sources.media.containers import boxes, read_at, size_of
from es_cmrm.sources.media.formats import VIDEO, install_advice, missing_extra
from es_cmrm.sources.media.limits import MAX_PIXELS, decoder_failures

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.frame import VideoFrame

FRAMES_A_MINUTE, MOST_FRAMES = 6, 16
SECONDS_A_LOOK, FEWEST_LOOKS, MOST_LOOKS = 2, 4, 90
SCENE_CHANGE = 18
"""The mean difference between two 8 × 8 thumbnails, out of 255, at which a new scene starts."""

# Each of these takes about as long to decode as six pictures take to encode.
_WHOLE_CLIP_PIXELS, _KEY_FRAME_PIXELS_A_MINUTE = 200_000_000, 20_000_000
_MOST_PACKETS = 20_000
_SAMPLES, _SAMPLE_BYTES = 16, 1 << 16
# Playlists are left out: they would have FFmpeg open other files and URLs.
_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,mxf"}


class Frame(NamedTuple):
    """An upright RGB frame, and its time in seconds."""

    time: float
    image: Image.Image


class Clip(NamedTuple):
    """A clip's chosen frames in order of time, its upright size, and its length in seconds."""

    frames: list[Frame]
    width: int
    height: int
    duration: float


def read_clip(file: BinaryIO, side: int) -> Clip:
    """A frame from each of the longest scenes, with a shorter side of `side` at most."""
    with open_clip(file) as container:
        duration, looks = (container.duration or 0) / 1e6, []
        for frame in _looks(container, duration):
            looks.append(Frame(_time(container, frame), _image(container, frame, side)))
            size = _upright_size(container, frame)
        if not looks:
            raise PictureError("it is damaged: no frame can be decoded")
    most = min(MOST_FRAMES, FRAMES_A_MINUTE * max(1, round(duration / 60)))
    return Clip(sorted(_one_for_each_scene(looks)[:most], key=lambda f: f.time), *size, duration)


def frame_at(file: BinaryIO, time: float, side: int) -> Image.Image:
    """The frame that `read_clip` gave for a time."""
    with open_clip(file) as container:
        _seek(container, time)
        frames = (f for f in _frames(container) if _time(container, f) >= time - 0.001)
        if (frame := next(frames, None)) is None:
            raise PictureError(f"it has no frame at {time:g} seconds")
        return _image(container, frame, side)


def open_still(file: BinaryIO) -> Image.Image:
    """One frame to stand for a clip where a picture is wanted."""
    clip = read_clip(file, 720)
    image = clip.frames[0].image
    image.info["full_size"] = clip.width, clip.height
    return image


def sampled(file: BinaryIO) -> bytes:
    """What identifies a clip: its size, its headers and metadata, and evenly spaced parts."""
    size = size_of(file)
    last = max(0, size - _SAMPLE_BYTES)
    parts = [read_at(file, last * n // (_SAMPLES - 1), _SAMPLE_BYTES) for n in range(_SAMPLES)]
    if read_at(file, 4, 4) in (b"ftyp", b"moov", b"wide", b"mdat"):
        parts += [box.read(file) for box in islice(boxes(file), 8) if box.kind != b"mdat"]
    return b"".join([size.to_bytes(8), *parts])


@contextmanager
def open_clip(file: BinaryIO) -> Iterator[InputContainer]:
    """FFmpeg's reader for a clip. Any failure inside the block is a PictureError."""
    if missing_extra(".mp4"):
        raise PictureError(f"video needs an extra: {install_advice(VIDEO.extra)}")
    import av

    file.seek(0)
    with (
        decoder_failures(),
        av.open(file, "r", container_options=_OPTIONS) as container,
    ):
        if not container.streams.video:
            raise PictureError("it has no video track")
        _track(container).codec_context.thread_count = 1
        _track(container).codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        yield container


def _looks(container: InputContainer, duration: float) -> Iterator[VideoFrame]:
    """Frames at even intervals. In a large clip each is the key frame that is before its time."""
    codec, last = _track(container).codec_context, -1.0
    codec.options |= {"skip_loop_filter": "all"}  # What it smooths is lost in reducing.
    area = codec.width * codec.height or 1
    count = min(max(FEWEST_LOOKS, round(duration / SECONDS_A_LOOK)), MOST_LOOKS)
    if duration * float(_track(container).average_rate or 30) * area <= _WHOLE_CLIP_PIXELS:
        count = min(2 * count, MOST_LOOKS)
        for frame in _frames(container):
            if (look := _time(container, frame) // (duration / count or SECONDS_A_LOOK)) > last:
                last = look
                yield frame
            if last >= count - 1:
                return
    else:
        affordable = round(_KEY_FRAME_PIXELS_A_MINUTE * max(1, duration / 60) / area)
        count = max(FEWEST_LOOKS, min(count, affordable))
        yield from _key_frames(container, [duration * (n + 0.5) / count for n in range(count)])


def _key_frames(container: InputContainer, times: list[float]) -> Iterator[VideoFrame]:
    """The key frame at or before each time, once. Nothing else is decoded."""
    import av

    track, seen = _track(container), set()
    for time in times:
        _seek(container, time)
        packets = islice(container.demux(track), _MOST_PACKETS)
        for packet in islice((each for each in packets if each.is_keyframe), 1):
            if (packet.pts, packet.dts) not in seen:
                seen.add((packet.pts, packet.dts))
                with suppress(av.InvalidDataError):
                    # Draining the decoder spares it the later frames that it would wait for.
                    yield from (packet.decode() or track.decode(None))[:1]


def _frames(container: InputContainer) -> Iterator[VideoFrame]:
    """The frames from the current position. A damaged packet costs only itself."""
    import av

    for packet in islice(container.demux(_track(container)), _MOST_PACKETS):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            continue


def _one_for_each_scene(looks: list[Frame]) -> list[Frame]:
    """The middle frame of each scene, longest first, without repeats or blank frames."""
    small = {look.time: look.image.resize((8, 8), Image.Resampling.BOX) for look in looks}

    def differ(one: Frame, other: Frame) -> bool:
        difference = ImageChops.difference(small[one.time], small[other.time])
        return sum(ImageStat.Stat(difference).mean) / 3 > SCENE_CHANGE

    scenes: list[list[Frame]] = []
    for look in [each for each in looks if max(ImageStat.Stat(each.image).stddev) > 4] or looks:
        if not scenes or differ(scenes[-1][0], look):
            scenes.append([])
        scenes[-1].append(look)
    chosen: list[Frame] = []
    for scene in sorted(scenes, key=len, reverse=True):
        if all(differ(scene[len(scene) // 2], other) for other in chosen):
            chosen.append(scene[len(scene) // 2])
    return chosen


def _track(container: InputContainer) -> Any:
    return container.streams.best("video") or container.streams.video[0]


def _seek(container: InputContainer, time: float) -> None:
    track = _track(container)
    container.seek(int(time / track.time_base) + (track.start_time or 0), stream=track)


def _time(container: InputContainer, frame: VideoFrame) -> float:
    track = _track(container)
    ticks = (frame.pts or frame.dts or 0) - (track.start_time or 0)
    return max(0.0, round(float(ticks * track.time_base), 3))


def _upright_size(container: InputContainer, frame: VideoFrame) -> tuple[int, int]:
    width = round(frame.width * float(_track(container).sample_aspect_ratio or 1))
    return (frame.height, width) if frame.rotation % 180 == 90 else (width, frame.height)


def _image(container: InputContainer, frame: VideoFrame, side: int) -> Image.Image:
    size = _upright_size(container, frame)
    width, height = (max(1, round(n * min(1, side / min(size)))) for n in size)
    if frame.rotation % 180 == 90:
        width, height = height, width
    image: Image.Image = frame.to_image(width=width, height=height, interpolation="AREA")
    return image.rotate(frame.rotation, expand=True)
