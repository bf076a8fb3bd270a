"""NASA's airfoil self-noise table, on which the book compares optimisers (lesson 3)."""

import numpy as np

from d2lloader.datasets.named.locate import Root, obtain
from d2lloader.datasets.named.published import PublishedFile

ROWS, FEATURES = 1503, 5
AIRFOIL = PublishedFile(
    folder="airfoil",
    name="airfoil_self_noise.dat",
    size=59_984,
    sha256="688ef109540c29d41907b3c8b66bccd2bdfeb85f9e6812c76d6f535827eb6c1d",
    mirrors=(
        "http://d2l-data.s3-accelerate.amazonaws.com/",
        "https://archive.ics.uci.edu/ml/machine-learning-databases/00291/",
    ),
    text=True,
)


def read_airfoil(root: Root, sample: bool) -> np.ndarray:
    """All 1,503 rows: five features, then the target, each with mean 0 and deviation 1."""
    if sample:
        table = _generated_table()
    else:
        instead = "Or pass sample=True to use a generated table of the same shape."
        [(_, contents)] = obtain([AIRFOIL], root, instead=instead)
        table = np.array([float(word) for word in contents.split()]).reshape(ROWS, FEATURES + 1)
    return ((table - table.mean(axis=0)) / table.std(axis=0)).astype(np.float32)


def _generated_table() -> np.ndarray:
    """Made-up rows with correlated features, of whose target a line explains about half."""
    rng = np.random.RandomState(0)  # NumPy promises never to change this generator's draws
    features = rng.normal(size=(ROWS, FEATURES))
    features[:, 4] += features[:, 1]
    features[:, 2] -= 0.5 * features[:, 1]
    target = features @ [-0.6, -0.2, -0.4, 0.3, -0.3] + 0.9 * rng.normal(size=ROWS)
    return np.column_stack([features, target])
