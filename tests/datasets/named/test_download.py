"""Downloads, against a real HTTP server on the loopback address."""

import gzip
import hashlib
import http.server
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from d2lloader import DataNotFoundError
from d2lloader.datasets.named.locate import obtain
from d2lloader.datasets.named.published import PublishedFile
from tests.support import eventually

pytestmark = pytest.mark.slow

CONTENTS = np.random.default_rng(0).bytes(100_000)
ARCHIVE = gzip.compress(CONTENTS)
FILE = PublishedFile("toy", "toy.gz", len(CONTENTS), hashlib.sha256(CONTENTS).hexdigest())
BODIES = {
    "half-unannounced": ARCHIVE[:50_000],
    "html": b"<!DOCTYPE html><title>Sign in to the campus wifi</title>",
    "wrong": gzip.compress(CONTENTS[::-1]),
    "huge": bytes(400_000),
    "bomb": gzip.compress(bytes(20_000_000)),
    "recompressed": gzip.compress(CONTENTS, 1),
    "unpacked": CONTENTS,
}
FAULTS = {
    "403": "the server answered 403",
    "503": "the server answered 503",
    "stall": "no answer for 2 seconds",
    "stall-midway": "no answer for 2 seconds",
    "half": "the connection broke|cut short",
    "half-unannounced": "cut short",
    "html": "it is a web page",
    "wrong": "checksum",
    "huge": "far longer",
    "bomb": "far longer",
}


class Mirror(http.server.BaseHTTPRequestHandler):
    """The first part of the path says how to behave."""

    def do_GET(self):
        how = self.path.split("/")[1]
        self.server.requests.append(how)
        if how.isdigit():
            return self.send_error(int(how))
        if how == "stall":
            return self.server.release.wait(30)
        body = BODIES.get(how, ARCHIVE)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:50_000])
        if how in ("stall-midway", "held"):
            self.server.release.wait(30)
        if how == "slow":
            time.sleep(0.5)
        if how != "half":
            self.wfile.write(body[50_000:])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(no_data, monkeypatch):
    monkeypatch.delenv("D2LLOADER_OFFLINE")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests, server.release = [], threading.Event()
        server.handle_error = lambda *_: None  # clients hang up on purpose
        base = f"http://127.0.0.1:{server.server_port}"
        server.file = lambda *hows: replace(FILE, mirrors=tuple(f"{base}/{how}/" for how in hows))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()


def fetch(file, root=None):
    [(path, contents)] = obtain([file], root, instead="Or pass sample=True.")
    assert contents == CONTENTS
    return path


def start_fetching(file):
    code = f"""
from d2lloader.datasets.named.locate import PublishedFile, obtain
print("started", flush=True)
print(len(obtain([{file!r}], None, instead="")[0][1]))"""
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)


def data_files(folder):
    return [path.name for path in folder.rglob("*.*") if path.suffix != ".lock"]


@pytest.mark.parametrize("how", ["good", "recompressed", "unpacked"])
def test_a_file_is_downloaded_once_however_it_is_compressed(server, no_data, how):
    assert fetch(server.file(how)) == fetch(server.file(how)) == no_data / "toy" / "toy.gz"
    assert server.requests == [how]


def test_a_download_shows_a_progress_bar(server, capsys):
    fetch(server.file("slow"))
    assert "toy.gz" in (shown := capsys.readouterr().err) and "%|" in shown


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_mirror_is_named_leaves_nothing_and_gives_way(server, no_data, monkeypatch, fault):
    if fault.startswith("stall"):
        monkeypatch.setattr("d2lloader.datasets.named.download.TIMEOUT", 2)
    with pytest.raises(DataNotFoundError, match=f"/{fault}/toy.gz: .*({FAULTS[fault]})"):
        fetch(server.file(fault))
    assert data_files(no_data) == []
    fetch(server.file(fault, "good"))
    assert data_files(no_data) == ["toy.gz"]


def test_with_no_connection_the_error_says_what_to_put_where(server, no_data):
    server.shutdown()
    server.server_close()
    with pytest.raises(DataNotFoundError) as caught:
        fetch(server.file("good"))
    for part in ["no connection", f"this file in {no_data / 'toy'}", "toy.gz", "sample=True"]:
        assert part in str(caught.value)
    assert caught.value.__context__ is None


def test_offline_asks_no_server(server, monkeypatch):
    monkeypatch.setenv("D2LLOADER_OFFLINE", "1")
    with pytest.raises(DataNotFoundError, match="D2LLOADER_OFFLINE"):
        fetch(server.file("good"))
    assert server.requests == []


def test_two_processes_at_once_download_one_copy(server, no_data):
    with start_fetching(server.file("held")) as one, start_fetching(server.file("held")) as two:
        assert one.stdout.readline() == two.stdout.readline() == "started\n"
        eventually(lambda: server.requests)
        time.sleep(1)  # room for the second process to make a request, if nothing stopped it
        assert not (no_data / "toy" / "toy.gz").exists()
        server.release.set()
        assert one.stdout.read() == two.stdout.read() == "100000\n"
    assert server.requests == ["held"]


def test_a_killed_download_does_not_get_in_the_next_ones_way(server, no_data):
    with start_fetching(server.file("held")) as process:
        eventually(lambda: server.requests)
        process.kill()
    fetch(server.file("good"))
    assert data_files(no_data) == ["toy.gz"]


@pytest.mark.parametrize(
    "damage", [b"", ARCHIVE[:999], ARCHIVE[:999] + b"!" + ARCHIVE[1000:]], ids=len
)
def test_a_damaged_cache_entry_is_replaced(server, damage):
    path = fetch(server.file("good"))
    path.write_bytes(damage)
    with pytest.warns(UserWarning, match="toy.gz cannot be used"):
        fetch(server.file("good"))
    assert path.read_bytes() == ARCHIVE


def test_a_download_goes_to_root_but_never_over_the_users_file(server, no_data, tmp_path):
    path = fetch(server.file("good"), tmp_path / "my data")
    assert path == tmp_path / "my data" / "toy.gz"
    path.write_bytes(b"my own notes")
    with pytest.warns(UserWarning, match="cannot be used"):
        assert fetch(server.file("good"), os.fspath(path.parent)) == no_data / "toy" / "toy.gz"
    assert path.read_bytes() == b"my own notes"
