"""Fail with the remedy if MXNet is missing or cannot start. The package imports this first."""

import numpy as np

REMEDY = (
    'Install the "mxnet" extra: pip install mxnet==1.9.1 "numpy<1.24". That needs Python 3.10 or '
    "3.11 on x86-64 Linux or an Intel Mac. Elsewhere, use d2lloader.torch, as the main lessons do."
)

try:
    import mxnet  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"d2lloader.mxnet needs MXNet. {REMEDY}", name="mxnet") from error
except (AttributeError, OSError) as error:
    raise ImportError(
        f"MXNet is installed but does not start here, beside NumPy {np.__version__}. {REMEDY}"
    ) from error
