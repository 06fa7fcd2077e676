"""Both towers of SigLIP 2, against the published network written out in float64."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax
from skimage import data

from es_cmrm.features.encoders import siglip
from es_cmrm.features.encoders.graph import Graph, eight_bits_a_pair, rotation
from es_cmrm.features.encoders.merging import Tokens, clusters, merged
from es_cmrm.features.encoders.siglip import SiglipEncoder
from es_cmrm.features.encoders.siglip_graph import picture_stage
from es_cmrm.features.encoders.siglip_text import TextEncoder
from es_cmrm.features.encoders.siglip_weights import WEIGHTS
from es_cmrm.features.encoders.weights import Tensors

PICTURES, TEXTS = SiglipEncoder(), TextEncoder()
CAT = Image.fromarray(data.chelsea())


class Published:
    def __init__(self):
        self.weights = Tensors(WEIGHTS.path())

    def linear(self, x, name):
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def mlp(self, x, name):
        y = self.linear(x, f"{name}.fc1")
        y *= (1 + np.tanh((2 / np.pi) ** 0.5 * (y + 0.044715 * y * y * y))) / 2
        return self.linear(y, f"{name}.fc2")

    def attention(self, *projections):
        q, k, v = (each.reshape(len(each), 12, 64).swapaxes(0, 1) for each in projections)
        return (softmax(q @ k.swapaxes(1, 2) / 8, axis=-1) @ v).swapaxes(0, 1).reshape(-1, 768)

    def halves(self, x, tower, start=0, end=24):
        """Each block is two halves: attention, then a perceptron."""
        for half in range(start, end):
            block = f"{tower}.encoder.layers.{half // 2}"
            y = self.norm(x, f"{block}.layer_norm{half % 2 + 1}")
            if half % 2:
                x = x + self.mlp(y, f"{block}.mlp")
            else:
                y = self.attention(*(self.linear(y, f"{block}.self_attn.{r}_proj") for r in "qkv"))
                x = x + self.linear(y, f"{block}.self_attn.out_proj")
        return x

    def text(self, tokens):
        table = "text_model.embeddings.token_embedding.weight"
        x = np.vstack([self.weights.rows(table, token, token + 1) for token in tokens], dtype="d")
        x = self.halves(
            x + self.weights["text_model.embeddings.position_embedding.weight"], "text_model"
        )
        return self.linear(self.norm(x[-1], "text_model.final_layer_norm"), "text_model.head")

    def embedded(self, picture):
        pixels = (
            np.asarray(picture.resize((224, 224), Image.Resampling.BILINEAR)) / 255 - 0.5
        ) / 0.5
        name = "vision_model.embeddings.patch_embedding"
        x = np.tensordot(
            pixels.reshape(14, 16, 14, 16, 3),
            self.weights[f"{name}.weight"],
            ([4, 1, 3], [1, 2, 3]),
        )
        x = x.reshape(196, 768) + self.weights[f"{name}.bias"]
        return x + self.weights["vision_model.embeddings.position_embedding.weight"]

    def pooled(self, x):
        head, x = "vision_model.head", self.norm(x, "vision_model.post_layernorm")
        weights, biases = (
            np.split(self.weights[f"{head}.attention.in_proj_{kind}"], 3)
            for kind in ("weight", "bias")
        )
        inputs = self.weights[f"{head}.probe"][0], x, x
        y = self.attention(*(i @ w.T + b for i, w, b in zip(inputs, weights, biases, strict=True)))
        y = self.linear(y, f"{head}.attention.out_proj")
        return y + self.mlp(self.norm(y, f"{head}.layernorm"), f"{head}.mlp")


@pytest.fixture(scope="module")
def published():
    return Published()


@pytest.fixture(scope="module")
def cat_tokens(published):
    """The tokens after the last attention but one."""
    return published.halves(published.embedded(CAT), "vision_model", end=21)


def cosine(a, b):
    a, b = np.ravel(a).astype("d"), np.ravel(b).astype("d")
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def stage(published, dtype, layers, tokens, sizes):
    graph = picture_stage(Graph(dtype), published.weights, layers, siglip.SPIKY_LAYERS)
    inputs = {"tokens": np.array([tokens], "f"), "sizes": np.array(sizes, "f")}
    return onnxruntime.InferenceSession(graph).run(None, inputs)


def test_the_text_encoder_is_siglip(published):
    a, dog, end = 235250, 5929, 1  # From the model's tokenizer.json.
    assert cosine(TEXTS.encode(["A dog"]), published.text([a, dog, end] + [0] * 61)) > 0.99


def test_the_picture_encoder_is_nearly_siglip(published, cat_tokens):
    expected = published.pooled(published.halves(cat_tokens, "vision_model", start=21))
    assert cosine(PICTURES.encode(CAT).pooled, expected) > 0.96


@pytest.mark.parametrize(("dtype", "least"), [(np.float32, 0.999999), (np.float16, 0.9999)])
def test_the_unrounded_first_stage_is_siglip(published, dtype, least):
    found, *_ = stage(published, dtype, range(1), siglip.patches(CAT), [1] * 196)
    assert cosine(found, published.halves(published.embedded(CAT), "vision_model", end=1)) > least


@pytest.mark.parametrize(("dtype", "least"), [(np.float32, 0.999999), (np.float16, 0.9999)])
def test_a_merged_token_counts_as_often_as_its_patches(published, cat_tokens, dtype, least):
    tokens, sizes = cat_tokens[::7], np.arange(28) % 5 * 3 + 1
    vector, regions = stage(published, dtype, range(11, 12), tokens, sizes)
    expected = published.halves(np.repeat(tokens, sizes, axis=0), "vision_model", start=21)
    assert cosine(vector, published.pooled(expected)) > least
    expected = published.norm(expected[sizes.cumsum() - 1], "vision_model.post_layernorm")
    assert cosine(regions, expected @ rotation(768)) > least


def test_pictures_find_their_own_texts_in_several_languages():
    pictures = [CAT, *map(Image.fromarray, (data.coffee(), data.astronaut()))]
    vectors = np.array([PICTURES.encode(picture).pooled for picture in pictures], "f")
    texts = TEXTS.encode(["eine Katze", "una taza de café", "an astronaut beside a flag"])
    assert np.linalg.norm(np.vstack([vectors, texts]), axis=1) == pytest.approx(1, abs=1e-3)
    assert (texts @ vectors.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_text_has_one_vector_whatever_its_batch_thread_case_or_spacing():
    (alone,) = TEXTS.encode(["café table"])
    batches = [["dog", "Café  table "], ["cafe\u0301\ntable"], ["x" * 9, "", "CAFÉ TABLE"]]
    with ThreadPoolExecutor(3) as threads:
        for vectors in threads.map(TEXTS.encode, batches):
            assert vectors[-1].tolist() == alone.tolist()


def test_odd_texts_have_finite_vectors():
    assert np.isfinite(TEXTS.encode(["", "\0", "\udc80", "word " * 1_000_000])).all()
    assert TEXTS.encode([]).shape == (0, 768)


@pytest.mark.parametrize("picture", [CAT, Image.new("RGB", (1, 1)), Image.new("RGB", (3000, 2))])
def test_the_region_map_covers_every_region(picture):
    features, cells = PICTURES.encode(picture), PICTURES.region_map(picture)
    assert np.isfinite(features.pooled).all()
    assert (features.regions.shape, cells.shape) == ((72, 32), (14, 14))
    assert set(cells.ravel()) == set(range(72))


def test_alike_tokens_merge_into_the_mean_of_their_patches():
    keys = np.eye(64, dtype="f")[[0, 1, 0, 2]]
    tokens = Tokens(np.array([[1], [10], [4], [20]], "f"), np.array([0, 1, 2, 2, 3]))
    found = merged(tokens, np.zeros_like(keys), keys, count=3)
    assert found.values[found.token_of].ravel() == pytest.approx([3, 10, 3, 3, 20])
    assert sorted(found.sizes) == [1, 1, 3]


@given(st.integers(0, 1000), st.integers(1, 40))
def test_clusters_are_scipys(seed, count):
    distances = pdist(np.random.default_rng(seed).lognormal(sigma=3, size=(40, 2)))
    found, expected = (
        clusters(squareform(distances), count),
        cut_tree(linkage(distances, "average"), count),
    )
    assert ((found[:, None] == found) == (expected == expected.T)).all()


@given(arrays("f", (3, 8), elements=st.floats(-8, 8, width=32)))
def test_rounded_weights_cannot_overflow_sixteen_bits(weight):
    levels = np.rint(weight / eight_bits_a_pair(weight)[:, None]).reshape(3, 4, 2)
    assert np.abs(levels).max() <= 127
    assert 255 * np.abs(levels.sum(axis=2)).max() < 2**15
