import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from es_cmrm.evaluation import drawing
from es_cmrm.evaluation.drawing import draw_regions, named_areas

GREY = Image.new("RGB", (192, 128), "grey")
GRID = np.arange(96, dtype=np.int32).reshape(8, 12)
HALVES = (GRID % 12 >= 6).astype(np.int32)


def ink(drawn):
    """The lettering: nothing else on a grey picture is dark."""
    return np.asarray(drawn).max(axis=2) < 90


def written_words(drawn):
    return ndimage.label(ndimage.maximum_filter(ink(drawn), 21))[1]


def test_each_word_is_written_inside_its_own_region():
    left, right = np.hsplit(ink(draw_regions(GREY, HALVES, ["hippopotamus", "ox"])), 2)
    assert left.sum() > 3 * right.sum() > 0


def test_a_word_stays_inside_a_region_that_surrounds_its_own_centre():
    ring = np.zeros((8, 12), np.int32)
    ring[2:6, 3:9] = -1
    drawn = draw_regions(GREY, ring, ["sky"])
    assert written_words(drawn) == 1
    assert drawn.crop((245, 165, 715, 475)).getcolors() == [(470 * 310, (128, 128, 128))]


def test_segmented_regions_keep_their_outlines_when_they_share_a_word():
    drawn = draw_regions(GREY, HALVES, ["sky", "sky"])
    assert written_words(drawn) == 2
    assert drawn.getpixel((480, 100)) == drawn.getpixel((0, 100)) != drawn.getpixel((400, 100))


def test_neighbouring_patches_with_one_word_are_one_area():
    areas = named_areas(GRID[:1, :4], ["sky", "sky", "sea", "sky"])
    patches = [(word, np.flatnonzero(area).tolist()) for word, area in areas]
    assert patches == [("sky", [0, 1]), ("sky", [3]), ("sea", [2])]


def test_a_lone_patch_is_not_named():
    words = ["sky"] * 48 + ["sea"] * 48
    words[14] = "bird"
    assert written_words(draw_regions(GREY, GRID, words)) == 2


@pytest.mark.parametrize(
    ("size", "drawn"), [((1, 1), (960, 960)), ((3000, 2000), (960, 640)), ((1, 4000), (120, 960))]
)
def test_any_picture_is_drawn_at_a_readable_size(size, drawn):
    picture = Image.new("L", size, "grey")
    result = draw_regions(picture, HALVES, ["sky", "a keyword far too long for a thin picture"])
    assert (result.size, result.mode) == (drawn, "RGB")
    assert ink(result).any()
    assert picture.getextrema() == (128, 128)


def test_words_are_written_on_a_machine_with_no_fonts(monkeypatch):
    monkeypatch.setattr(drawing, "FONTS", ("missing.ttf",))
    monkeypatch.setattr(drawing, "_fonts", drawing._fonts.__wrapped__)
    assert written_words(draw_regions(GREY, HALVES, ["café", "東京 tower"])) == 2


def test_japanese_is_not_drawn_as_boxes_where_a_font_has_it():
    if not any("CJK" in font.getname()[0] for font in drawing._fonts(24)):
        pytest.skip("Noto Sans CJK is not installed")
    assert draw_regions(GREY, HALVES, ["東京", "a"]) != draw_regions(GREY, HALVES, ["大阪", "a"])


@settings(max_examples=15)
@given(st.text(max_size=30))
def test_any_word_can_be_drawn(word):
    assert draw_regions(GREY, HALVES - 1, [word]).size == (960, 640)
