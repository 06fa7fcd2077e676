"""Where published weights come from, and the files that are built from them."""

import hashlib
import logging
import selectors
import socket

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

from es_cmrm.errors import ModelError
from es_cmrm.features.encoders import weights
from es_cmrm.features.encoders.weights import HubFile, Tensors, built

FILE = HubFile("owner/net", "0" * 40, hashlib.sha256(b"weights").hexdigest(), megabytes=1501)


@pytest.mark.parametrize("within", [".", "net"])
def test_weights_may_come_from_a_folder_but_must_be_the_right_ones(tmp_path, monkeypatch, within):
    monkeypatch.setenv("ES_CMRM_WEIGHTS", str(tmp_path))
    with pytest.raises(ModelError, match=r"model\.safetensors of owner/net"):
        FILE.path()
    path = tmp_path / within / "model.safetensors"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"other weights")
    with pytest.raises(ModelError, match="Set ES_CMRM_WEIGHTS to a folder that has it"):
        FILE.path()
    path.write_bytes(b"weights")
    assert FILE.path() == path


def test_a_download_is_announced_with_its_size(tmp_path, monkeypatch, caplog):
    (path := tmp_path / "fetched").write_bytes(b"weights")
    monkeypatch.delenv("ES_CMRM_WEIGHTS", raising=False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: str(path))
    with caplog.at_level(logging.INFO, "es_cmrm"):
        assert FILE.path() == path
    assert "1,501 MB" in caplog.text


def test_a_time_limit_of_decades_is_cut_to_one_that_the_system_can_wait_for(tmp_path, monkeypatch):
    def download(*_, **__):
        near, far = socket.socketpair()
        with near, far, selectors.DefaultSelector() as selector:
            selector.register(near, selectors.EVENT_WRITE)
            selector.select(huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT)
        return str(path)

    (path := tmp_path / "fetched").write_bytes(b"weights")
    monkeypatch.delenv("ES_CMRM_WEIGHTS", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert FILE.path() == path


def test_a_failed_download_names_the_way_round(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.delenv("ES_CMRM_WEIGHTS", raising=False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(ModelError, match=r"Cannot download owner/net .* ES_CMRM_WEIGHTS"):
        FILE.path()


def test_a_file_is_built_once_and_never_left_half_written(tmp_path, monkeypatch):
    def interrupted(path):
        path.write_text("ha")
        raise KeyboardInterrupt

    monkeypatch.setattr(weights, "downloads", lambda: tmp_path)
    with pytest.raises(KeyboardInterrupt):
        built("graph.onnx", interrupted)
    assert built("graph.onnx", lambda path: path.write_text("whole")).read_text() == "whole"
    assert built("graph.onnx", interrupted).read_text() == "whole"


def test_tensors_are_read_whole_or_by_rows(tmp_path):
    table = np.arange(10, dtype="f").reshape(5, 2)
    save_file({"table": table}, tmp_path / "file")
    tensors = Tensors(tmp_path / "file")
    assert list(tensors) == ["table"]
    assert tensors["table"].tolist() == table.tolist()
    assert tensors.rows("table", 3, 8).tolist() == table[3:].tolist()
