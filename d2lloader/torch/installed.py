"""Fail with the remedy if PyTorch is missing. The package imports this first."""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'd2lloader.torch needs PyTorch, which is the "torch" extra: run pip install torch',
        name="torch",
    ) from error
