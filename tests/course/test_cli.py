import json
import os
import socket
import subprocess
import sys
import urllib.request

import pytest

from d2lloader.course.cli import main
from tests.support import eventually

FIRST = "01_manual_batching.ipynb"


def test_copy_never_overwrites_and_fills_in_what_is_missing(tmp_path, capsys):
    folder = tmp_path / "mes leçons"
    assert main(["copy", str(folder)]) == 0
    (folder / FIRST).write_text("my work")
    (folder / "05_fashion_mnist.ipynb").unlink()
    assert main(["copy", str(folder), "--solutions"]) == 0
    assert (folder / FIRST).read_text() == "my work"
    assert b"BEGIN SOLUTION" in (folder / "05_fashion_mnist.ipynb").read_bytes()
    assert b"BEGIN SOLUTION" not in (folder / "03_minibatch_sgd.ipynb").read_bytes()
    assert "Wrote 1 of" in capsys.readouterr().out


def test_a_file_in_place_of_a_folder_gets_one_line(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main(["copy", str(tmp_path / "notes")]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "it is a file. Choose another folder." in line


def test_lab_without_jupyterlab_names_the_extra(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jupyterlab", None)
    assert main(["lab", str(tmp_path)]) == 1
    assert '"lab" extra' in capsys.readouterr().err


@pytest.mark.needs("jupyterlab")
def test_lab_serves_the_student_copy(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    command = [sys.executable, "-m", "d2lloader", "lab", "--", *options]
    private = {"JUPYTER_TOKEN": "test", "JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime")}
    served = []

    def ask():
        url = f"http://127.0.0.1:{port}/api/contents/{FIRST}?token=test"
        try:
            with urllib.request.urlopen(url, timeout=10) as response:
                served.append(json.dumps(json.load(response)["content"]))
        except OSError:
            assert server.poll() is None
        return served

    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, **private}) as server:
        try:
            eventually(ask, seconds=90)
        finally:
            server.terminate()
    assert "YOUR CODE HERE" in served[0] and (tmp_path / "my-course" / FIRST).is_file()
