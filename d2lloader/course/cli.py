"""The `d2lloader` command."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from d2lloader import __version__
from d2lloader.course.copies import copy_course


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    split = arguments.index("--") if arguments[:1] == ["lab"] and "--" in arguments else None
    options = _parser().parse_args(arguments[:split])
    try:
        if options.command == "lab":
            return _lab(options.folder, [] if split is None else arguments[split + 1 :])
        _copy(options.folder, solutions=options.solutions)
    except (OSError, ValueError, ImportError) as error:
        print(f"d2lloader: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="d2lloader", description="A course on data loading.")
    parser.add_argument("--version", action="version", version=f"d2lloader {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    about = "open your copy of the course in JupyterLab, writing any lessons that it lacks"
    epilog = "Anything after -- goes to JupyterLab: d2lloader lab -- --port 9000"
    lab = commands.add_parser("lab", help=about, description=about, epilog=epilog)
    lab.add_argument(
        "folder", nargs="?", default="my-course", type=_folder, help="default: my-course"
    )

    about = "write the lessons to a folder, without solutions; no file is ever overwritten"
    copy = commands.add_parser("copy", help=about, description=about)
    copy.add_argument("folder", type=_folder, help="created if it does not exist")
    copy.add_argument(
        "--solutions", action="store_true", help="keep the solutions, for instructors"
    )
    return parser


def _folder(text: str) -> Path:
    return Path(text).expanduser()


def _copy(folder: Path, *, solutions: bool) -> None:
    try:
        written = copy_course(folder, solutions=solutions)
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror
        raise OSError(f"cannot write to {folder}: {reason}. Choose another folder.") from error
    new = sum(written.values())
    print(f"Wrote {new} of {len(written)} lessons to {folder}.")
    if new < len(written):
        print("The others were there already and are unchanged. Move one away to get it afresh.")


def _lab(folder: Path, jupyter_arguments: list[str]) -> int:
    if find_spec("jupyterlab") is None:
        raise ImportError('JupyterLab, the "lab" extra, is missing: run pip install jupyterlab')
    _copy(folder, solutions=False)
    command = [sys.executable, "-m", "jupyterlab", f"--notebook-dir={folder.resolve()}"]
    if os.name == "nt":  # Windows has no true exec
        return subprocess.call([*command, *jupyter_arguments])
    sys.stdout.flush()
    os.execv(sys.executable, [*command, *jupyter_arguments])  # so that Ctrl-C is Jupyter's alone
