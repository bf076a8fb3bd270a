"""Write a report as HTML for Jupyter. Every piece of text passes through here, and is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

CELL = 'style="text-align: left; vertical-align: top; padding: 0.3em 0.6em"'
# These stop JupyterLab and older notebooks from reading the text between two $ as mathematics.
PLAIN = 'class="tex2jax_ignore mathjax_ignore"'


def page(
    title: str,
    rows: Iterable[Sequence[str]],
    columns: Sequence[str] = (),
    notes: Iterable[str] = (),
) -> str:
    """A title, a table whose first column names its rows, and a paragraph for each note.

    >>> "&lt;b&gt;" in page("A report", [["loader", "<b>"]])
    True
    """
    head = f"<thead><tr>{_cells('th', columns)}</tr></thead>" if columns else ""
    body = "".join(f"<tr>{_cells('th', row[:1])}{_cells('td', row[1:])}</tr>" for row in rows)
    table = f"<table>{head}<tbody>{body}</tbody></table>" if body else ""
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return f"<div {PLAIN}><p><strong>{escape(title)}</strong></p>{table}{paragraphs}</div>"


def _cells(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag} {CELL}>{escape(text)}</{tag}>" for text in texts)
