"""Write copies of the lessons, with or without solutions, and never overwrite a file."""

import json
import re
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent.parent

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
LIBRARY_LINK = re.compile(r"\]\(((?:\.\./)+)d2lloader/([\w/]+\.py)\)")


def lessons_folder() -> Path:
    """The wheel carries the notebooks inside the package; a checkout has them beside it."""
    packaged = PACKAGE / "notebooks"
    return packaged if packaged.is_dir() else PACKAGE.parent / "notebooks"


def find_lessons() -> list[Path]:
    folder = lessons_folder()
    lessons = [path.relative_to(folder) for path in folder.rglob("*.ipynb")]
    return sorted(path for path in lessons if not any(part[0] == "." for part in path.parts))


def copy_course(folder: Path, *, solutions: bool) -> dict[Path, bool]:
    """Write each lesson that `folder` lacks. Returns, for every lesson, whether it was written.

    The library files that the lessons link to go in `folder/library`, so that the links work.
    """
    lessons, linked = {}, set()
    for lesson in find_lessons():
        notebook = json.loads((lessons_folder() / lesson).read_text(encoding="utf-8"))
        if not solutions:
            remove_solutions(notebook, lesson)
        text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
        linked |= {name for _, name in LIBRARY_LINK.findall(text)}
        lessons[lesson] = LIBRARY_LINK.sub(lambda link: f"]({link[1][3:]}library/{link[2]})", text)
    for name in linked:
        _write_new(folder / "library" / name, (PACKAGE / name).read_bytes())
    return {lesson: _write_new(folder / lesson, text.encode()) for lesson, text in lessons.items()}


def remove_solutions(notebook: dict[str, Any], name: Path) -> None:
    """Replace each solution as nbgrader does, and clear every output: nothing has been run yet."""
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            stub = ["# YOUR CODE HERE", "raise NotImplementedError()"]
            cell.update(outputs=[], execution_count=None)
        else:
            stub = ["YOUR ANSWER HERE"]
        cell["source"] = _blank("".join(cell["source"]), stub, name)


def _blank(source: str, stub: list[str], name: Path) -> list[str]:
    lines = source.split("\n")
    markers = [line.strip() for line in lines if line.strip() in (BEGIN, END)]
    mentions = len(re.findall("(?:BEGIN|END) +SOLUTION", source, re.IGNORECASE))
    if markers != [BEGIN, END] * (len(markers) // 2) or mentions != len(markers):
        raise ValueError(
            f"a solution in {name} is not marked properly, and could leak. Put '{BEGIN}' and "
            f"'{END}' around it, each on a line of its own, in one cell."
        )
    kept, inside = [], False
    for line in lines:
        if line.strip() == BEGIN:
            kept += [line[: line.index("#")] + text for text in stub]
        if line.strip() in (BEGIN, END):
            inside = not inside
        elif not inside:
            kept.append(line)
    return "\n".join(kept).splitlines(keepends=True)


def _write_new(path: Path, contents: bytes) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = open(path, "xb")  # noqa: SIM115 - "x" looks and creates in one step
    except FileExistsError:
        return False
    try:
        with file:
            file.write(contents)
    except BaseException:  # half a file would be kept for ever, as if it were the student's
        path.unlink()
        raise
    return True
