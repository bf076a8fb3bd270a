"""List the public names and their arguments, and tell whether a released line still holds.

A line is a name, a name with its signature, or `Name = d2lloader.Name` for a name that the
namespaces share. Commands are written as signatures too, with their flags as keywords.
"""

import argparse
import inspect
import runpy
from contextlib import suppress
from importlib import import_module
from inspect import Parameter, Signature
from unittest.mock import patch

import d2lloader
from tests.released.recordings import FOLDER
from tests.released.signatures import as_text, breaks, from_text

MODULES = [
    "d2lloader",
    "d2lloader.transforms",
    "d2lloader.course",
    "d2lloader.torch",
    "d2lloader.mxnet",
]
COMMAND_LINE = "command-line"
# Python calls these by position, so the names of their arguments are free.
PROTOCOLS = ["__len__", "__getitem__", "__iter__", "__enter__", "__exit__"]


def released_lines(subject, folder=FOLDER):
    path = folder / "interface" / f"{subject}.txt"
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def record_missing_lines(folder=FOLDER, subjects=(*MODULES, COMMAND_LINE)):
    """Append the lines that are new. A function that gains an argument gains a second line."""
    (folder / "interface").mkdir(exist_ok=True)
    added = 0
    for subject in subjects:
        if subject == COMMAND_LINE:
            lines = [name + as_text(signature) for name, signature in commands().items()]
        else:
            lines = lines_of(import_module(subject))
        released = released_lines(subject, folder)
        missing = [line for line in lines if line not in released]
        path = folder / "interface" / f"{subject}.txt"
        with open(path, "a", encoding="utf-8", newline="\n") as file:
            file.writelines(line + "\n" for line in missing)
        added += len(missing)
    return added


def lines_of(module):
    for name in sorted(module.__all__):
        thing = getattr(module, name)
        if module is not d2lloader and thing is getattr(d2lloader, name, None):
            yield f"{name} = d2lloader.{name}"
            continue
        for path in [name, *(f"{name}.{method}" for method in _methods(thing))]:
            signature = signature_at(module, path)
            yield path if signature is None else path + as_text(signature)


def _methods(thing):
    """A class's public methods, apart from those that it inherits from another library."""
    if not inspect.isclass(thing):
        return []
    package = thing.__module__.partition(".")[0]
    ours = [base for base in thing.__mro__ if base.__module__.partition(".")[0] == package]
    names = {name for base in ours for name in vars(base) if inspect.isroutine(getattr(base, name))}
    special = [*PROTOCOLS, "__call__"]
    return sorted(name for name in names if not name.startswith("_") or name in special)


def signature_at(module, path):
    """How to call "name" or "Class.method", or None if it has no signature of our making."""
    name, _, method = path.partition(".")
    thing = getattr(module, name)
    if not callable(thing) or method in PROTOCOLS:
        return None
    if not inspect.isclass(thing):
        return _with_options_spelled_out(inspect.signature(thing), module, name)
    function = getattr(thing, method or "__init__")
    if function is object.__init__ and thing.__new__ is object.__new__:
        return Signature()
    if not inspect.isroutine(function) or inspect.ismethoddescriptor(function):
        return None  # such as the constructor of an exception or an array
    parameters = list(inspect.signature(function).parameters.values())
    signature = Signature([parameter for parameter in parameters if parameter.name != "self"])
    return signature if method else _with_options_spelled_out(signature, module, name)


def _with_options_spelled_out(signature, module, name):
    """Put in place of `**options` the keywords of the loader that they go to."""
    parameters = [p for p in signature.parameters.values() if p.kind is not Parameter.VAR_KEYWORD]
    if len(parameters) == len(signature.parameters):
        return signature
    is_loader = name == "DataLoader"
    taken = {*signature.parameters, "dataset", "batch_size"}
    if name in ("load_array", "get_data_ch11"):
        taken.add("shuffle")  # these choose it themselves
    for option in signature_at(
        d2lloader if is_loader else module, "DataLoader"
    ).parameters.values():
        if option.name not in taken:
            default = option.default if is_loader else ...  # a helper has defaults of its own
            parameters.append(option.replace(kind=Parameter.KEYWORD_ONLY, default=default))
    return Signature(parameters)


def broken_in_module(module, lines):
    """A sentence for each way in which a program that relied on these lines would now break."""
    problems = []
    for line in lines:
        path, signature = split_line(line.partition(" = ")[0])
        if not _exists(module, path):
            problems.append(f"{path} is gone")
        elif " = " in line and getattr(module, path) is not getattr(d2lloader, path, None):
            problems.append(f"{path} is no longer d2lloader.{path}")
        elif signature is not None:
            problems += _broken_calls(path, signature, signature_at(module, path))
    return problems


def broken_in_commands(current, lines):
    problems = []
    for command, signature in map(split_line, lines):
        problems += _broken_calls(command, signature, current.get(command))
    return problems


def _exists(module, path):
    name, _, method = path.partition(".")
    if name not in module.__all__ or not hasattr(module, name):
        return False
    # dir, because hasattr finds a __call__ on every class: the one that makes its objects.
    return not method or method in dir(getattr(module, name))


def split_line(line):
    name, bracket, rest = line.partition("(")
    return name, from_text(bracket + rest) if bracket else None


def _broken_calls(name, released, current):
    if current is None:
        return [f"{name} can no longer be called"]
    return [f"{name}: {problem}" for problem in breaks(released, current)]


def commands():
    """The command line's signatures, from the parser that `python -m d2lloader` builds."""
    stop_before_parsing = patch.object(
        argparse.ArgumentParser, "parse_known_args", autospec=True, side_effect=SystemExit
    )
    with stop_before_parsing as parse, suppress(SystemExit):
        runpy.run_module("d2lloader", run_name="__main__")
    return commands_of(parse.call_args.args[0], "d2lloader")


def commands_of(parser, name):
    positional, flags, subcommands = [], [], {}
    for action in parser._actions:  # argparse has no public way to list them
        default = Parameter.empty if action.required else action.default
        if isinstance(action, argparse._SubParsersAction):
            for command, subparser in action.choices.items():
                subcommands |= commands_of(subparser, f"{name} {command}")
        elif action.option_strings:
            default = ... if default == argparse.SUPPRESS else default
            for flag in action.option_strings:
                keyword = flag.lstrip("-").replace("-", "_")
                flags.append(Parameter(keyword, Parameter.KEYWORD_ONLY, default=default))
        elif action.nargs == "*":
            positional.append(Parameter(action.dest, Parameter.VAR_POSITIONAL))
        else:
            positional.append(Parameter(action.dest, Parameter.POSITIONAL_ONLY, default=default))
    return {name: Signature(positional + flags), **subcommands}
