"""Write a signature as text, read it back, and tell whether a newer one takes every old call."""

import ast
import inspect
from inspect import Parameter, Signature

BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
BY_NAME = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)


def as_text(signature):
    """Without annotations. A default that is not a plain value is `...`, and may change."""
    parameters = [
        Parameter(parameter.name, parameter.kind, default=_plain(parameter.default))
        for parameter in signature.parameters.values()
    ]
    return str(Signature(parameters)).replace("=Ellipsis", "=...")


def _plain(default):
    if default is Parameter.empty:
        return default
    try:
        return ast.literal_eval(repr(default))
    except (ValueError, SyntaxError):
        return ...


def from_text(text):
    """Python's own parser reads it, as the signature of a function that does nothing."""
    return inspect.signature(eval(f"lambda {text[1:-1]}: None"))


def breaks(released, current):
    """Yield a sentence for each way in which a call that worked would fail, or do otherwise."""
    old_places, new_places = _of_kind(released, *BY_POSITION), _of_kind(current, *BY_POSITION)
    new_names = {parameter.name: parameter for parameter in _of_kind(current, *BY_NAME)}
    successors = set()
    for place, old in enumerate(_of_kind(released, *BY_POSITION, Parameter.KEYWORD_ONLY)):
        in_its_place = new_places[place] if place < len(new_places) else None
        new = new_names.get(old.name) if old.kind in BY_NAME else in_its_place
        if new is None:
            yield f"{old.name} is gone"
            continue
        successors.add(new.name)
        if old.kind in BY_POSITION and new is not in_its_place:
            yield f"{old.name} is no longer argument {place + 1}"
        if old.default is Parameter.empty:
            continue
        if new.default is Parameter.empty:
            yield f"{old.name} has lost its default"
        elif old.default is not ... and new.default != old.default:
            yield f"the default of {old.name} is {new.default!r}, and was {old.default!r}"

    for new in _of_kind(current, *BY_POSITION, Parameter.KEYWORD_ONLY):
        if new.name not in successors and new.default is Parameter.empty:
            yield f"{new.name} is new, and has no default"

    for old in _of_kind(released, Parameter.VAR_POSITIONAL):
        if not _of_kind(current, Parameter.VAR_POSITIONAL):
            yield f"*{old.name} is gone"
        elif len(new_places) > len(old_places):
            yield f"a new argument takes the first of *{old.name}"


def _of_kind(signature, *kinds):
    return [parameter for parameter in signature.parameters.values() if parameter.kind in kinds]
