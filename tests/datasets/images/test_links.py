import os

import pytest

from d2lloader.datasets.images.listing import list_images
from tests.support import save

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows needs a privilege to make links")


def names(folder):
    return [os.path.relpath(path, folder) for path in list_images(folder)]


def test_links_that_cross_are_followed_once_with_a_warning(tmp_path):
    for here, there in "ab", "ba":
        save(tmp_path / here / f"{here}.png", b"")
        (tmp_path / here / "link").symlink_to(tmp_path / there)
    with pytest.warns(UserWarning, match="its images are repeated"):
        assert names(tmp_path) == ["a/a.png", "a/link/b.png", "b/b.png", "b/link/a.png"]


def test_a_folder_elsewhere_that_links_back_is_listed_once(tmp_path):
    save(tmp_path / "store" / "1.png", b"")
    (root := tmp_path / "root").mkdir()
    (root / "cat").symlink_to(tmp_path / "store")
    (tmp_path / "store" / "back").symlink_to(root)
    assert names(root) == ["cat/1.png"]
