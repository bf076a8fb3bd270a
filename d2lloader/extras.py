"""Import an optional library, or say which extra brings it."""

from importlib import import_module
from typing import Any


def extra(module: str, name: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        message = f'this needs {package}, which is the "{name}" extra: run pip install {package}'
        raise ModuleNotFoundError(message, name=package) from error
