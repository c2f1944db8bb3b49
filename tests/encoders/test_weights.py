import hashlib
import logging
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from callsift.core.errors import WeightsMissingError
from callsift.encoders.weights import Weights, fetch

CONTENT = b"weights" * 100


def pack(path, content):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("labels/en.txt", "a label")
        archive.writestr("model.tflite", content)


@pytest.fixture
def makers(tmp_path, without_weights, monkeypatch):
    """Weights, whose makers serve the folder tmp_path/site."""
    monkeypatch.delenv("CALLSIFT_MODEL_MIRROR")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/model.zip"
        yield Weights("Net", "CC BY-NC-SA", url, len(CONTENT), hashlib.sha256(CONTENT).hexdigest())
        server.shutdown()


def test_weights_are_known_by_checksum_under_any_name(makers, without_weights):
    without_weights.mkdir()
    (without_weights / "a.tflite").write_bytes(CONTENT[::-1])
    (without_weights / "whatever (1).bin").write_bytes(CONTENT)
    assert fetch(makers) == CONTENT


def test_the_makers_zip_need_not_be_unpacked(makers, without_weights):
    pack(without_weights / "download.zip", CONTENT)
    assert fetch(makers) == CONTENT


def test_they_are_downloaded_once_and_the_licence_is_stated(makers, tmp_path, caplog):
    pack(tmp_path / "site/model.zip", CONTENT)
    with caplog.at_level(logging.INFO):
        assert fetch(makers) == CONTENT
    assert "CC BY-NC-SA" in caplog.text
    (tmp_path / "site/model.zip").unlink()
    assert fetch(makers) == CONTENT


def test_a_download_is_tried_again(makers, tmp_path, monkeypatch):
    pack(tmp_path / "site/model.zip", CONTENT)
    serve, refusals = SimpleHTTPRequestHandler.do_GET, [503]

    def refuse_once(handler):
        return handler.send_error(refusals.pop()) if refusals else serve(handler)

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", refuse_once)
    assert fetch(makers) == CONTENT
    assert not refusals


def test_a_download_with_the_wrong_checksum_is_not_kept(makers, tmp_path):
    pack(tmp_path / "site/model.zip", CONTENT[::-1])
    with pytest.raises(WeightsMissingError, match="wrong checksum"):
        fetch(makers)
    assert not (tmp_path / "cache").exists()


def test_the_error_says_what_to_download_and_where_to_put_it(makers, without_weights):
    with pytest.raises(WeightsMissingError, match="404") as caught:
        fetch(makers)
    assert f"Download {makers.url} and put it in {without_weights}" in str(caught.value)
