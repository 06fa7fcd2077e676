"""RAW, video, JPEG XL and Photoshop files, and good pictures with flaws around their pixels."""

import zlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from es_cmrm.errors import PictureError
from es_cmrm.sources.media import video
from es_cmrm.sources.media.decoding import decode
from es_cmrm.sources.media.reducing import reduced
from es_cmrm.sources.metadata.reading import read_metadata
from tests.support.media import box, clip, difference, dng, packet, psd, quadrants, resource, saved

SCENE = quadrants((480, 320))
COLOURS = [ImageOps.colorize(quadrants().convert("L"), "black", c) for c in ("red", "lime", "blue")]
TAGGED = packet(dc_subject=["heron"])


def upright(image, orientation):
    image = image.copy()
    image.getexif()[0x112] = orientation
    return ImageOps.exif_transpose(image)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_raw_shows_its_preview_upright_and_has_the_sensors_size(orientation):
    preview = ImageOps.invert(SCENE)
    image, *size = decode(dng(quadrants((960, 640)), preview, orientation), 224)
    assert size == ([640, 960] if orientation > 4 else [960, 640])
    assert difference(image, upright(preview, orientation)) < 5


@pytest.mark.parametrize("preview", [None, Image.new("RGB", (160, 120))])
def test_a_raw_with_no_large_preview_is_developed(preview):
    image, width, height = decode(dng(SCENE, preview, orientation=6), 64)
    assert (width, height) == (320, 480)
    assert difference(image, upright(SCENE, 6)) < 25


def test_a_raws_metadata():
    found = read_metadata(dng(SCENE, SCENE, xmp=TAGGED))
    assert (found.keywords, found.camera) == (("heron",), "Maker Model 1")


def test_a_tiff_from_a_camera_is_not_taken_for_a_raw():
    assert difference(decode(saved(SCENE, "TIFF", tiffinfo={271: "Maker"}), 64).image, SCENE) < 2


def test_a_raw_that_cannot_be_read_says_so():
    with pytest.raises(PictureError, match="RAW"):
        decode(b"FUJIFILMCCD-RAW " + bytes(4000), 64)


@pytest.mark.parametrize(("depth", "version"), [(8, 1), (16, 1), (8, 2)])
def test_a_photoshop_composite(depth, version):
    data = psd(SCENE, depth, version, resource(0x424, TAGGED))
    assert difference(decode(data, 64).image, SCENE) < 2
    assert read_metadata(data).keywords == ("heron",)


@pytest.mark.parametrize("side", [64, 1000])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "JPEG2000"])
def test_every_format_has_a_reduced_copy(kind, side):
    copy = Image.open(BytesIO(reduced(saved(SCENE, kind), side)))
    assert (copy.format, copy.height) == ("JPEG", min(side, SCENE.height))
    assert difference(copy, SCENE) < 10


def test_the_first_picture_of_an_mpo():
    data = saved(SCENE, "MPO", save_all=True, append_images=[ImageOps.invert(SCENE)])
    assert difference(decode(data, 64).image, SCENE) < 5


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_jpeg_xl_with_compressed_metadata(scale):
    codecs = pytest.importorskip("imagecodecs")
    data = codecs.jpegxl_encode(np.asarray(SCENE) * scale, usecontainer=True, effort=1)
    data += box(b"brob", b"xml " + codecs.brotli_encode(TAGGED))
    image, width, height = decode(data, 64)
    assert (width, height, read_metadata(data).keywords) == (480, 320, ("heron",))
    assert difference(image, SCENE) < 3


def test_a_jpeg_xl_over_the_limit_is_refused_from_its_header():
    pytest.importorskip("imagecodecs")
    square_of_30000 = (2 << 1 | 29999 << 3 | 1 << 21).to_bytes(8, "little")
    with pytest.raises(PictureError, match="limit"):
        decode(b"\xff\n" + square_of_30000, 64)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_without_its_end_marker(progressive):
    data = saved(SCENE, "JPEG", progressive=progressive)
    assert decode(data[:-2], 64).image.tobytes() == decode(data, 64).image.tobytes()


@pytest.mark.parametrize("after_the_pixels", [False, True])
def test_a_png_with_megabytes_of_metadata(after_the_pixels):
    text = b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(TAGGED + b" " * 3_000_000)
    chunks = PngInfo()
    chunks.add(b"iTXt", text)
    data = saved(SCENE, "PNG", pnginfo=chunks, icc_profile=bytes(2_000_000))
    if after_the_pixels:
        chunk = data[data.index(b"iTXt") - 4 :][: len(text) + 12]
        data = data.replace(chunk, b"")[:-12] + chunk + data[-12:]
    assert difference(decode(data, 64).image, SCENE) < 2
    assert read_metadata(data).keywords == ("heron",)


class TestClips:
    @pytest.fixture(autouse=True)
    def _needs_the_extra(self):
        pytest.importorskip("av")

    @pytest.mark.parametrize("small", [10**9, 0], ids=["decoded whole", "by key frames"])
    @pytest.mark.parametrize(
        ("container", "codec"),
        [("mp4", "mpeg4"), ("matroska", "libx264"), ("avi", "mpeg4"), ("mpegts", "libx264")],
    )
    def test_one_frame_for_each_scene(self, container, codec, small, monkeypatch):
        monkeypatch.setattr(video, "_WHOLE_CLIP_PIXELS", small)
        red, green, blue = COLOURS
        scenes = [(Image.new("RGB", red.size), 4), (red, 10), (green, 4), (red, 4), (blue, 8)]
        file = BytesIO(clip(scenes, container, codec))
        frames, width, height, duration = video.read_clip(file, 32)
        assert (width, height, round(duration), len(frames)) == (96, 64, 30, 3)
        for frame, image, (start, end) in zip(
            frames, COLOURS, [(4, 14), (14, 18), (22, 30)], strict=True
        ):
            assert start <= frame.time < end
            assert difference(frame.image, image) < 12
            assert difference(video.frame_at(file, frame.time, 32), image) < 12

    def test_a_phones_upright_clip(self):
        frames, width, height, _ = video.read_clip(BytesIO(clip([(SCENE, 1)], rotation=90)), 64)
        assert (width, height, frames[0].image.size) == (320, 480, (64, 96))
        assert difference(frames[0].image, upright(SCENE, 6)) < 10

    def test_a_phones_tags_and_an_editors_keywords(self):
        tags = {
            "creationdate": "2021-05-06T07:08:09+0200",
            "location.ISO6709": "+48.85-002.35+035/",
        }
        tags |= {"make": "Apple", "model": "iPhone 12"}
        data = clip([(SCENE, 1)], "mov", **{f"com.apple.quicktime.{k}": v for k, v in tags.items()})
        uuid = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
        found = read_metadata(data + box(b"uuid", uuid + TAGGED))
        assert (found.taken, found.gps) == ("2021-05-06T07:08:09+02:00", (48.85, -2.35))
        assert (found.camera, found.keywords) == ("Apple iPhone 12", ("heron",))

    def test_a_clip_of_any_size_is_read_in_part(self, tmp_path):
        from es_cmrm.sources.stores import open_store, read_ahead

        with (tmp_path / "long.mp4").open("wb") as sparse:
            sparse.write(clip([(SCENE, 1)]) + b"\0\0\0\0mdat")
            sparse.truncate(3 << 30)
        store = open_store(tmp_path)
        ((_, identity),) = read_ahead(store, store.files())
        assert len(identity) < 2 << 20
        with store.open("long.mp4") as file:
            assert video.read_clip(file, 64).width == 480

    def test_new_keywords_change_what_identifies_a_clip(self):
        noise = np.random.default_rng(0).bytes(3 << 20)
        one, other = (
            box(b"ftyp", b"isom") + box(b"mdat", noise) + box(b"moov", word) + box(b"mdat", noise)
            for word in (b"tern", b"gull")
        )
        assert video.sampled(BytesIO(one)) != video.sampled(BytesIO(other))

    def test_a_playlist_that_is_named_as_a_clip_opens_nothing(self, tmp_path):
        (tmp_path / "private.mp4").write_bytes(clip([(SCENE, 1)]))
        (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
        with (tmp_path / "a.mp4").open("rb") as file, pytest.raises(PictureError):
            video.read_clip(file, 64)


def test_a_cut_clip_is_reported_in_words():
    pytest.importorskip("av")
    with pytest.raises(PictureError, match=r"^it is damaged: Invalid data[ a-z]*$"):
        video.read_clip(BytesIO(clip([(quadrants(), 2)])[:100]), 64)
