"""The comparison of interfaces lets additions through, and nothing that would break a program."""

import argparse
import inspect
from types import SimpleNamespace

import pytest

import d2lloader
from tests.released import interface
from tests.released.signatures import as_text, breaks, from_text

RELEASED = "(data, size=1, shuffle=False, *, seed=None, mode='keep')"


@pytest.mark.parametrize(
    ("released", "current"),
    [
        (RELEASED, RELEASED),
        (RELEASED, "(data, size=1, shuffle=False, new=0, *, seed=None, mode='keep')"),
        (RELEASED, "(data, size=1, shuffle=False, *, seed=None, mode='keep', new=0)"),
        (RELEASED, "(data, size=1, shuffle=False, *, mode='keep', seed=None)"),
        (RELEASED, "(data, size=1, shuffle=False, seed=None, *, mode='keep')"),
        ("(data)", "(data=None)"),
        ("(*, workers=...)", "(*, workers=2)"),
        ("(folder, /)", "(path, /)"),
        ("(*arrays)", "(*columns, new=0)"),
    ],
)
def test_a_change_that_breaks_no_call_passes(released, current):
    assert list(breaks(from_text(released), from_text(current))) == []


@pytest.mark.parametrize(
    ("released", "current", "problem"),
    [
        ("(data, size=1)", "(data)", "size is gone"),
        ("(data, size=1)", "(data, count=1)", "size is gone"),
        ("(data, *, seed=0)", "(data)", "seed is gone"),
        ("(data, *, seed=0)", "(data, **options)", "seed is gone"),
        ("(data)", "(data, /)", "data is gone"),
        ("(folder, /)", "()", "folder is gone"),
        ("(size=1, seed=0)", "(seed=0, size=1)", "size is no longer argument 1"),
        ("(data, size=1)", "(data, new=0, size=1)", "size is no longer argument 2"),
        ("(data, size=1)", "(data, *, size=1)", "size is no longer argument 2"),
        ("(size=1)", "(size=2)", "the default of size is 2, and was 1"),
        ("(*, seed=None)", "(*, seed=0)", "the default of seed is 0, and was None"),
        ("(size=1)", "(size)", "size has lost its default"),
        ("(*, workers=...)", "(*, workers)", "workers has lost its default"),
        ("(data)", "(data, new)", "new is new, and has no default"),
        ("(data)", "(data, *, new)", "new is new, and has no default"),
        ("(*arrays)", "(arrays=())", "*arrays is gone"),
        ("(*arrays)", "(new=0, *arrays)", "a new argument takes the first of *arrays"),
    ],
)
def test_a_change_that_breaks_a_call_is_named(released, current, problem):
    assert problem in breaks(from_text(released), from_text(current))


def test_a_signature_is_written_without_annotations_or_defaults_that_are_not_plain():
    def function(data: list, /, size: tuple = (1, 2.5), *more, key=abs) -> None: ...

    assert as_text(inspect.signature(function)) == "(data, /, size=(1, 2.5), *more, key=...)"


def module_of(**names):
    return SimpleNamespace(__all__=list(names), **names)


class Reader:
    def __init__(self, path): ...
    def __len__(self): ...
    def read(self, count=1): ...
    def _private(self): ...


def problems_after(change):
    """What is wrong with a module after `change` has altered a dict of its names."""
    names = {"Reader": Reader, "PHOTOS": {}, "Pad": d2lloader.Pad, "count": lambda data: 0}
    lines = list(interface.lines_of(module_of(**names)))
    change(names)
    return interface.broken_in_module(module_of(**names), lines)


def test_a_new_name_and_methods_that_move_to_a_base_class_pass():
    class Newer(Reader):
        def close(self): ...

    assert problems_after(lambda names: names.update(Reader=Newer, new=0)) == []


@pytest.mark.parametrize("name", ["PHOTOS", "Pad", "count", "Reader"])
def test_a_name_that_is_removed_is_named(name):
    assert f"{name} is gone" in problems_after(lambda names: names.pop(name))


def test_a_name_that_only_leaves_all_is_named():
    assert interface.broken_in_module(SimpleNamespace(__all__=[], x=1), ["x"]) == ["x is gone"]


def test_a_shared_name_must_stay_shared():
    problems = problems_after(lambda names: names.update(Pad=d2lloader.Stack))
    assert problems == ["Pad is no longer d2lloader.Pad"]


def test_constructors_and_public_methods_are_compared():
    class Newer:
        def __init__(self, path, mode): ...
        def read(self, count=2): ...

    assert problems_after(lambda names: names.update(Reader=Newer)) == [
        "Reader: mode is new, and has no default",
        "Reader.__len__ is gone",
        "Reader.read: the default of count is 2, and was 1",
    ]


def loader_with(signature):
    def constructor(): ...

    constructor.__signature__ = from_text(signature)
    return module_of(DataLoader=type("DataLoader", (), {"__init__": constructor}))


@pytest.mark.parametrize(
    ("spelled_out", "problems"),
    [
        ("seed=None, on_error='raise'", []),
        ("seed=None, **options", []),
        ("seed=None", ["DataLoader: on_error is gone"]),
        ("seed=0, **options", ["DataLoader: the default of seed is 0, and was None"]),
    ],
)
def test_options_may_be_spelled_out_but_not_lost_or_changed(spelled_out, problems, monkeypatch):
    ours = loader_with("(dataset, *, seed=None, on_error='raise')")
    monkeypatch.setattr(interface, "d2lloader", ours)
    lines = list(interface.lines_of(loader_with("(dataset, **options)")))
    current = loader_with(f"(dataset, *, {spelled_out})")
    assert interface.broken_in_module(current, lines) == problems


def command_line(command="copy", flags=("--solutions",), default="course"):
    parser = argparse.ArgumentParser()
    copy = parser.add_subparsers().add_parser(command)
    copy.add_argument("folder", nargs="?", default=default)
    for flag in flags:
        copy.add_argument(flag, action="store_true")
    return interface.commands_of(parser, "run")


@pytest.mark.parametrize(
    ("change", "problems"),
    [
        ({"flags": ["--dry-run", "--solutions"]}, []),
        ({"flags": ["--answers"]}, ["run copy: solutions is gone"]),
        ({"command": "write"}, ["run copy can no longer be called"]),
        ({"default": "."}, ["run copy: the default of folder is '.', and was 'course'"]),
    ],
)
def test_commands_and_flags_are_compared(change, problems):
    lines = [name + as_text(signature) for name, signature in command_line().items()]
    assert interface.broken_in_commands(command_line(**change), lines) == problems
