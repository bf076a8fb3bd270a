"""List the images in a folder as people really keep them, and pair two folders by name."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from d2lloader.notices import warn

IMAGES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".bmp", ".gif",
    ".tif", ".tiff", ".webp", ".ppm", ".pgm", ".pbm", ".jp2", ".avif",
}  # fmt: skip
NOTES = {".txt", ".md", ".csv", ".tsv", ".json", ".xml", ".yaml", ".ini", ".db", ".xmp", ".aae"}


def is_hidden(name: str) -> bool:
    """Whether a file or folder is clutter that a system or a program left.

    Args:
        name: the last part of its path.
    """
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN")


def same_spelling(name: str) -> str:
    """One spelling: macOS writes é as e and an accent, and other systems as one letter.

    Args:
        name: a name or a path.
    """
    return unicodedata.normalize("NFC", name)


def checked_folder(folder: str | os.PathLike[str]) -> Path:
    """The absolute path of a folder, or an error if there is none.

    Args:
        folder: the path as the user gave it.
    """
    path = Path(folder).expanduser().absolute()
    if not path.is_dir():
        raise FileNotFoundError(
            f"{path} is not a folder. Check the path; unpack it if it is a zip."
        )
    return path


def list_images(folder: Path) -> list[str]:
    """Every image under `folder`, in one order on any system. Warns of other files.

    Args:
        folder: where to look. Links are followed, unless they lead round in a circle.
    """
    images: list[str] = []
    others: list[str] = []
    for parent, files in _walk(folder):
        for name in files:
            stem, suffix = os.path.splitext(name.lower())
            is_note = suffix in NOTES or (not suffix and stem.startswith(("licen", "readme")))
            if not is_hidden(name) and not is_note:
                (images if suffix in IMAGES else others).append(os.path.join(parent, name))
    if others:
        warn(
            f"left out {len(others):,} file(s) in a format that cannot be decoded: "
            f"{some(sorted(others))}. Convert any that are images to JPEG or PNG."
        )
    return sorted(images, key=lambda path: same_spelling(path).split(os.sep))


def _walk(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Each folder that is not hidden, and the names of its files."""

    def fail(error: OSError) -> None:
        raise error

    routes: dict[str, set[Path]] = {}  # for each folder to come, the real ones that led to it
    first_names: dict[Path, str] = {}
    repeats = []
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        here = Path(parent).resolve()
        route = {*routes.pop(parent, ()), here, *here.parents}  # a link to these would never end
        folders[:] = [f for f in folders if not is_hidden(f) and (here / f).resolve() not in route]
        routes.update({os.path.join(parent, name): route for name in folders})
        if files and first_names.setdefault(here, parent) != parent:
            repeats.append(f"{parent} is {first_names[here]}")
        yield parent, files
    if repeats:
        warn(
            f"links lead to the same folder more than once, so its images are repeated: "
            f"{some(sorted(repeats))}. Remove the links, unless you meant that."
        )


def pair_by_name(
    first: Path, second: Path, first_suffix: str, second_suffix: str
) -> list[tuple[str, str]]:
    """Pair files whose paths match, apart from letter case, extension and the given endings.

    Args:
        first: the folder of each pair's first image.
        second: the folder of its second.
        first_suffix: how the names in `first` end, before the extension.
        second_suffix: the same for `second`, such as "_mask".
    """
    left, right = _by_name(first, first_suffix), _by_name(second, second_suffix)
    orphans = [
        path for a, b in [(left, right), (right, left)] for n, path in a.items() if n not in b
    ]
    if orphans:
        raise ValueError(
            f"{len(orphans):,} file(s) have no partner of the same name: {some(orphans)}. Add or "
            "remove them; if the names end differently, as in a.jpg and a_mask.png, pass a suffix."
        )
    return [(path, right[name]) for name, path in left.items()]


def _by_name(folder: Path, suffix: str) -> dict[str, str]:
    named: dict[str, str] = {}
    for path in list_images(folder):
        name = same_spelling(os.path.splitext(os.path.relpath(path, folder))[0]).casefold()
        if name.endswith(suffix.casefold()):
            other = named.setdefault(name.removesuffix(suffix.casefold()), path)
            if other != path:
                raise ValueError(f"{other} and {path} have the same name. Rename or remove one.")
    if not named:
        ending = f" whose names end in {suffix!r}" if suffix else ""
        raise ValueError(f"{folder} holds no images{ending}. Check the path.")
    return named


def some(items: Sequence[object]) -> str:
    """The first five items and a count of the rest, for a message.

    Args:
        items: what to list.
    """
    return ", ".join(map(str, items[:5])) + (f" and {len(items) - 5:,} more" if items[5:] else "")
