"""From files to results: who reads them, what is computed again, and what a bad one costs."""

import os
import re
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import dataclass, replace
from io import BytesIO
from uuid import uuid4

import numpy as np
import pytest
from PIL import Image
from skimage import data

from es_cmrm.errors import ModelError, PictureError
from es_cmrm.features import dispatch
from es_cmrm.features.cache import FILE_NAME, open_cache
from es_cmrm.features.encoders.encoder import Features
from es_cmrm.features.extraction import Extractor
from es_cmrm.features.loose_files import LooseFiles
from es_cmrm.features.places import InStore, OnDisk, Sent
from es_cmrm.features.tasks import Describe, ReadMetadata
from es_cmrm.features.workers import Compute, Processes
from es_cmrm.sources.stores import open_store
from tests.support.isolation import isolated, ray_cluster
from tests.support.s3 import s3_server

TURNED = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"/></rdf:RDF></x:xmpmeta>"""


@dataclass(frozen=True)
class Echo:
    """Gives the content, and a mark that differs each time it is computed."""

    name: str = "echo"

    def prepare(self):
        pass

    def __call__(self, content):
        if content == b"hang":
            re.match("(a+)+b", "a" * 99)  # This holds the GIL, as a decoder may.
        if content == b"no weights":
            raise ModelError("Cannot download.")
        return uuid4().bytes + content

    def load(self, content_hash, result):
        return result[16:], result[:16]


class CornerColours:
    name, side = "corners", 16

    def prepare(self):
        pass

    def encode(self, picture):
        corners = np.asarray(picture.resize((2, 2)), np.float16).reshape(4, 3)
        return Features(corners.ravel(), corners)


CORNERS = Describe(CornerColours())


class Watched(Processes):
    """Notes the kind of place of every file that it is given."""

    def submit(self, function, batch):
        self.places += [type(place) for place, _ in batch]
        return super().submit(function, batch)


@pytest.fixture(scope="module")
def pool():
    with closing(Watched(2)) as pool:
        yield pool


@pytest.fixture
def extractor(pool, tmp_path):
    pool.places = []
    with open_cache(tmp_path / "home") as cache:
        yield Extractor(cache, pool)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    return folder


def fill(folder, count):
    contents = {f"{number}.jpg": b"%03d" % number for number in range(count)}
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return contents


def results(extractor, store, *tasks):
    """Each path with its first task's result, or its reason."""
    store = store if isinstance(store, LooseFiles) else open_store(store)
    found = list(extractor.run(tasks or [Echo()], store, store.files()))
    assert len(found) == len({file.path for file, _ in found})
    return {f.path: str(r) if isinstance(r, PictureError) else r[0] for f, r in found}


def contents(found):
    return {
        path: result if isinstance(result, str) else result[0] for path, result in found.items()
    }


def test_workers_read_a_folder_by_themselves_and_only_once(extractor, folder):
    written = fill(folder, 40)
    first = results(extractor, folder)
    assert contents(first) == written
    assert results(extractor, folder) == first
    assert extractor.pool.places == [OnDisk] * 40


@pytest.mark.parametrize("of_one_size", [3, 100])
def test_a_renamed_file_is_not_computed_again_but_a_new_one_is(extractor, folder, of_one_size):
    fill(folder, of_one_size)
    before = results(extractor, folder)
    (folder / "1.jpg").rename(folder / "renamed.jpg")
    (folder / "new.jpg").write_bytes(b"new")
    after = results(extractor, folder)
    assert (after["renamed.jpg"], after["new.jpg"][0]) == (before["1.jpg"], b"new")


def test_only_the_missing_task_is_run(extractor, folder):
    fill(folder, 2)
    before = results(extractor, folder)
    (folder / "1.jpg").rename(folder / "renamed.jpg")
    assert set(results(extractor, folder, Echo(), Echo("other")).values()) == set(before.values())


def test_a_named_file_is_known_by_its_content(extractor, folder):
    named, seen = LooseFiles([path := folder / "a.jpg"]), []
    for content in (b"one", b"two", b"one"):
        path.write_bytes(content)
        seen += results(extractor, named).values()
    assert [content for content, _ in seen] == [b"one", b"two", b"one"]
    assert seen[0] == seen[2]


def test_a_file_that_changes_or_goes_after_it_was_listed(extractor, folder):
    fill(folder, 2)
    files = list((store := open_store(folder)).files())
    (folder / "0.jpg").write_bytes(b"longer")
    (folder / "1.jpg").unlink()
    found = {file.path: result for file, result in extractor.run([Echo()], store, files)}
    assert (found["0.jpg"][0][0], str(found["1.jpg"])) == (b"longer", "no such file or directory")


def test_another_file_at_the_same_path_is_not_read(folder):
    fill(folder, 1)
    (file,) = open_store(folder).files()
    os.utime(folder / file.path, (0, 0))
    with pytest.raises(PictureError):
        OnDisk(str(folder / file.path), file.stamp).read()


def test_the_pictures_of_an_archive_are_sent(extractor, tmp_path):
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("a.jpg", b"packed")
    assert contents(results(extractor, tmp_path / "photos.zip")) == {"a.jpg": b"packed"}
    assert extractor.pool.places == [Sent]


def test_workers_that_cannot_reach_the_store_are_sent_the_files(
    extractor, folder, monkeypatch, caplog
):
    monkeypatch.setattr(extractor.pool, "remote", True)
    monkeypatch.setattr(dispatch, "place_of", lambda *_: OnDisk(str(folder / "unmounted"), ""))
    written = fill(folder, 900)
    assert contents(results(extractor, folder)) == written
    assert extractor.pool.places.count(OnDisk) < 600, "it must stop asking"
    assert caplog.text.count("The workers cannot read") == 1


def test_workers_read_a_bucket_only_at_the_same_service(extractor):
    results(extractor, LooseFiles([__file__]))  # These workers start before the server is named.
    with s3_server() as s3, closing(Watched(1)) as later:
        s3.create_bucket(Bucket="photos")
        later.places = []
        for name, pool, sent in [("a", later, []), ("b", extractor.pool, [Sent])]:
            s3.put_object(Bucket="photos", Key=f"{name}/0.jpg", Body=name.encode())
            pool.places.clear()
            found = results(replace(extractor, pool=pool), f"s3://photos/{name}")
            assert (contents(found), pool.places) == ({"0.jpg": name.encode()}, [InStore, *sent])


def test_a_decoder_that_hangs_costs_one_file(extractor, folder):
    written = fill(folder, 20)
    (folder / "5.jpg").write_bytes(b"hang")
    found = contents(results(replace(extractor, time_limit=1), folder))
    assert found == written | {"5.jpg": "its decoder gave no result in 1 seconds"}


@pytest.mark.parametrize("damage", ["zeroblob(length(result))", "substr(result, 1, 9)"])
def test_a_damaged_row_with_no_checksum_is_computed_again(extractor, folder, tmp_path, damage):
    Image.new("RGB", (30, 20)).save(folder / "a.jpg")
    results(extractor, folder, CORNERS, ReadMetadata())
    with closing(sqlite3.connect(tmp_path / "home" / FILE_NAME)) as database:
        database.executescript(f"DELETE FROM checksums; UPDATE results SET result = {damage}")
    assert results(extractor, folder, CORNERS, ReadMetadata())["a.jpg"].width == 30


def test_a_sidecar_turns_its_picture_and_only_that_copy(extractor, folder):
    for name in ("a.png", "copy.png"):
        Image.fromarray(data.chelsea()).save(folder / name)
    upright = results(extractor, folder, CORNERS)["a.png"]
    (folder / "a.xmp").write_text(TURNED)
    turned, copy = map(results(extractor, folder, CORNERS).get, ("a.png", "copy.png"))
    assert (turned.width, turned.height, copy.width) == (300, 451, 451)
    assert turned.features.regions == pytest.approx(upright.features.regions[[2, 0, 3, 1]], abs=2)
    assert extractor.cached(CORNERS, turned.content_hash).width == 300
    store = open_store(folder)
    assert extractor.content_hash(store, store.find("a.png")) == turned.content_hash
    (folder / "a.xmp").unlink()
    assert results(extractor, folder, CORNERS)["a.png"].content_hash == upright.content_hash


@pytest.fixture
def clip():
    """Two seconds of a cat, then two of a cup."""
    av, file = pytest.importorskip("av"), BytesIO()
    with av.open(file, "w", "mp4") as container:
        track = container.add_stream("mpeg4", 5, width=96, height=64)
        for pixels in [data.chelsea()] * 10 + [data.coffee()[::-1]] * 10:
            container.mux(track.encode(av.VideoFrame.from_image(Image.fromarray(pixels))))
        container.mux(track.encode())
    return file.getvalue()


def test_a_clip_has_a_moment_for_each_scene(extractor, folder, tmp_path, clip):
    (folder / "a.mp4").write_bytes(clip)
    (folder / "broken.mp4").write_bytes(clip[:100])
    with zipfile.ZipFile(tmp_path / "clips.zip", "w") as archive:
        archive.writestr("a.mp4", clip)
    found = results(extractor, folder, CORNERS, ReadMetadata())
    assert found["broken.mp4"].startswith("it is damaged")
    packed = results(extractor, tmp_path / "clips.zip", CORNERS)["a.mp4"]
    for each in (found["a.mp4"], packed, extractor.describe(CORNERS, clip), CORNERS.of(clip)):
        assert (each.width, each.duration, each.content_hash) == (96, 4, packed.content_hash)
        (early, cat), (late, cup) = each.moments
        assert early < 2 <= late
        assert each.features.pooled == pytest.approx((cat.pooled + cup.pooled) / 2, rel=0.05)


def test_a_picture_in_memory_is_described_as_its_file_is(extractor):
    pixels = data.chelsea()
    Image.fromarray(pixels).save(file := BytesIO(), "PNG")
    extractor.warm(CORNERS)
    expected = extractor.describe(CORNERS, file.getvalue()).features.pooled.tolist()
    opaque = np.dstack([pixels, np.full(pixels.shape[:2], 255, "B")])
    for form in (file.getvalue(), Image.open(file), pixels, pixels / 255, opaque):
        assert CORNERS.of(form).features.pooled.tolist() == expected


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16"])
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_an_opened_image_keeps_its_orientation_in_any_mode(mode, kind):
    image, exif = Image.fromarray(data.chelsea()).convert(mode), Image.Exif()
    exif[0x112] = 6
    image.save(file := BytesIO(), "JPEG" if (mode, kind) == ("CMYK", "PNG") else kind, exif=exif)
    opened, saved = CORNERS.of(Image.open(file)), CORNERS.of(file.getvalue())
    assert (opened.width, opened.height) == (300, 451)
    assert opened.features.pooled == pytest.approx(saved.features.pooled, abs=2)


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (b"text", "not a picture"),
        (np.zeros((3, 9, 9), "B"), "its shape is"),
        (np.full((9, 9, 3), 255.0), "floats from 0 to 1"),
        (np.zeros((0, 9), "B"), "no pixels"),
    ],
)
def test_what_is_not_a_picture_gets_a_reason(picture, reason):
    with pytest.raises(PictureError, match=reason):
        CORNERS.of(picture)


def test_ray_workers_read_by_themselves_and_outlast_a_hang(folder, tmp_path):
    def on_a_cluster():
        with (
            ray_cluster(nodes=1) as cluster,
            closing(Compute(ray=cluster.address).pool()) as pool,
            open_cache(tmp_path) as cache,
        ):
            dispatch.Sent = None  # This process must send no file.
            extractor = Extractor(cache, pool, time_limit=1)
            found = contents(results(extractor, folder))
            (folder / "5.jpg").write_bytes(b"no weights")
            with pytest.raises(ModelError, match=r"^Cannot download\.$"):
                results(extractor, folder)
            shared = pool.share("model")
            return found, pool.submit(lambda batch: [shared.get()], [None]).result()

    written = fill(folder, 20)
    (folder / "5.jpg").write_bytes(b"hang")
    found, fetched = isolated(on_a_cluster)
    assert found == written | {"5.jpg": "its decoder gave no result in 1 seconds"}
    assert fetched == ["model"]
