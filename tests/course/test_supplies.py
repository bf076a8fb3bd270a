"""`d2lloader data`."""

import functools
import hashlib
import http.server
import threading

import pytest

import d2lloader
from d2lloader.course.cli import main
from d2lloader.course.supplies import DATASETS
from d2lloader.datasets.named.published import PublishedFile


@pytest.fixture
def toy(no_data, tmp_path, monkeypatch):
    """A dataset of one file, on a server on the loopback address."""
    (served := tmp_path / "served").mkdir()
    (served / "toy.txt").write_bytes(b"1 2 3")
    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        mirror, digest = f"http://127.0.0.1:{server.server_port}/", hashlib.sha256(b"1 2 3")
        file = PublishedFile("toy", "toy.txt", 5, digest.hexdigest(), (mirror,))
        monkeypatch.setitem(DATASETS, "toy", ([file], "5 B"))
        yield served
        server.shutdown()


def test_a_dataset_is_downloaded_once_and_then_listed_as_found(toy, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("D2LLOADER_OFFLINE", "0")
    for _ in range(2):
        assert main(["data", str(tmp_path / "clé USB"), "toy"]) == 0
    monkeypatch.setenv("D2LLOADER_DATA", str(tmp_path / "clé USB"))
    assert main(["data"]) == 0
    said = capsys.readouterr().out
    assert said.index("toy.txt: downloaded") < said.index("toy.txt: already there")
    assert f"5 B  in {tmp_path / 'clé USB' / 'toy'}" in said and "60 kB  not on this" in said


@pytest.mark.parametrize(("offline", "reason"), [("1", "OFFLINE is set"), ("0", "no mirror")])
def test_a_file_that_cannot_be_had_gets_one_line(
    toy, tmp_path, monkeypatch, capsys, offline, reason
):
    monkeypatch.setenv("D2LLOADER_OFFLINE", offline)
    (toy / "toy.txt").unlink()
    assert main(["data", str(tmp_path / "stick"), "toy"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert reason in line and f"put it in {tmp_path / 'stick' / 'toy'}" in line


def test_a_different_file_on_the_stick_is_reported_and_left_alone(toy, tmp_path, capsys):
    (mine := tmp_path / "toy" / "toy.txt").parent.mkdir()
    mine.write_text("mine")
    assert main(["data", str(tmp_path), "toy"]) == 1
    assert "Move it away" in capsys.readouterr().err and mine.read_text() == "mine"


def test_a_stick_filled_from_this_computer_serves_one_with_no_data(
    full_fashion_mnist, tmp_path, request, monkeypatch
):
    assert main(["data", str(tmp_path / "stick"), "fashion-mnist"]) == 0
    request.getfixturevalue("no_data")
    monkeypatch.setenv("D2LLOADER_DATA", str(tmp_path / "stick"))
    test = d2lloader.FashionMNIST(train=False)
    assert len(test) == 10_000 and test.files[0].is_relative_to(tmp_path / "stick")
