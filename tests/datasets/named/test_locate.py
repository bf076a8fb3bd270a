import gzip
import hashlib
import os

import numpy as np
import pytest

import d2lloader
from d2lloader.datasets.named.airfoil import AIRFOIL
from d2lloader.datasets.named.locate import obtain
from d2lloader.datasets.named.published import PublishedFile
from tests.support import CHECKOUT

WORDS = b"a cached file\n"
FILE = PublishedFile("example", "words.gz", 14, hashlib.sha256(WORDS).hexdigest(), ("mirror/",))


def find(root=None):
    return obtain([FILE], root, instead="")[0]


def test_a_version_1_cache_still_opens(no_data, monkeypatch):
    monkeypatch.setenv("D2LLOADER_CACHE", str(CHECKOUT / "tests" / "fixtures" / "cache"))
    assert find()[1] == WORDS


def test_places_are_searched_in_the_documented_order(no_data, tmp_path, monkeypatch):
    monkeypatch.setenv("D2LLOADER_DATA", f"{tmp_path / 'usb'}{os.pathsep}{tmp_path / 'drive'}")
    monkeypatch.setattr("d2lloader.datasets.named.locate.USUAL_FOLDERS", [tmp_path / "debian"])
    copies = [
        tmp_path / "root" / "words",
        tmp_path / "usb" / "example" / "words.gz",
        tmp_path / "drive" / "words.gz",
        no_data / "example" / "words.gz",
        tmp_path / "debian" / "example" / "words.gz",
    ]
    for path in copies:
        path.parent.mkdir(parents=True)
        path.write_bytes(gzip.compress(WORDS) if path.suffix else WORDS)
    for path in copies:
        assert find(tmp_path / "root") == (path, WORDS)
        path.unlink()


def test_one_error_lists_every_missing_file_and_never_falls_back(d2l, no_data):
    with pytest.raises(d2lloader.DataNotFoundError, match="sample=True") as caught:
        d2l.load_data_fashion_mnist(8)
    assert str(caught.value).count("-ubyte.gz  from http") == 4
    assert str(no_data / "fashion-mnist") in str(caught.value)
    with pytest.raises(FileNotFoundError, match=r"(?s)airfoil_self_noise\.dat.*sample=True"):
        d2l.get_data_ch7()


def test_the_error_says_why_a_copy_was_passed_over(no_data, tmp_path):
    (tmp_path / "words").write_bytes(WORDS[:5])
    with pytest.raises(d2lloader.DataNotFoundError, match="words cannot be used: it holds 5 bytes"):
        find(tmp_path)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\r\n", b"\n"),
        lambda text: b"\xef\xbb\xbf" + text + b"\r\n\r\n",
        lambda text: text.replace(b"\t", b"  "),
    ],
)
def test_the_airfoil_table_survives_being_saved_by_an_editor(airfoil, tmp_path, resave):
    [(_, text)] = obtain([AIRFOIL], None, instead="")
    (tmp_path / AIRFOIL.name).write_bytes(resave(text))
    assert obtain([AIRFOIL], tmp_path, instead="")[0][0].parent == tmp_path
    np.testing.assert_array_equal(d2lloader.get_data_ch7(root=tmp_path)[0], airfoil[0])
