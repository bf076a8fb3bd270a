"""Tell an untouched stub from an answer that still holds the stub's `raise` line."""

import ast
import dis
import inspect
import linecache
import textwrap
import tokenize
from types import CodeType
from typing import Any

from d2lloader.course.checks.grading import require

LINE = "`raise NotImplementedError()`"


def _stub() -> None:
    raise NotImplementedError()


def is_untouched(code: CodeType) -> bool:
    """Whether a function holds nothing but the stub's line, apart from comments and a docstring."""
    # Python compiles nothing below a `raise`, so only the source shows an answer written there.
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    try:
        function = ast.parse(textwrap.dedent("".join(inspect.getblock(lines)))).body[0]
    except (IndexError, SyntaxError, tokenize.TokenError):  # a plain Python prompt keeps no source
        function = None
    if isinstance(function, ast.FunctionDef):
        statements = function.body[1:] if ast.get_docstring(function) else function.body
        if len(statements) > 1:
            return False
    stub = _stub.__code__
    return code.co_names == stub.co_names and _operations(code) <= _operations(stub)


def _operations(code: CodeType) -> set[str]:
    return {instruction.opname for instruction in dis.get_instructions(code)}


def require_all_or_none(answer: Any, *methods: str) -> None:
    """For a class with several stubs: if some are written, name one that is not."""
    codes = {name: getattr(getattr(answer, name, None), "__code__", None) for name in methods}
    blank = [name for name, code in codes.items() if code and is_untouched(code)]
    require(
        len(blank) in (0, len(methods)),
        f"{' and '.join(blank)} is not written yet. Put your code in place of its line {LINE}.",
    )
