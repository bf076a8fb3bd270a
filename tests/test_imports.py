import ast
from pathlib import Path

import pytest

import d2lloader
from tests.support import run_python

LAYERS = [
    "sampling",
    "datasets",
    "transforms",
    "loading",
    "plotting",
    "diagnostics",
    "training",
    "course",
]
FRAMEWORKS = ["torch", "mxnet"]


def test_importing_and_loading_pull_in_nothing_heavy():
    code = """
        import sys, d2lloader
        list(d2lloader.load_data_fashion_mnist(256, sample=True)[1])
        print(*{name.partition(".")[0] for name in sys.modules})
    """
    heavy = {"torch", "mxnet", "matplotlib", "cv2", "PIL", "pooch", "requests", "IPython", "pandas"}
    loaded = set(run_python(code).split())
    assert "numpy" in loaded and not heavy & loaded


def test_imports_point_one_way_and_only_a_frameworks_package_imports_it():
    package = Path(d2lloader.__file__).parent
    for position, layer in enumerate(LAYERS):
        forbidden = [f"d2lloader.{name}" for name in LAYERS[position + 1 :] + FRAMEWORKS]
        forbidden += [] if layer == "course" else FRAMEWORKS  # checks run students' Gluon code
        for path in (package / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    name = getattr(node, "module", node.names[0].name)
                    assert not name.startswith(tuple(forbidden)), f"{path} imports {name}"


def test_every_namespace_has_the_same_names(d2l):
    assert set(d2lloader.__all__) - set(d2l.__all__) <= {"Parameter"}
    for name in d2l.__all__:
        assert getattr(d2l, name).__doc__, f"{name} has no help"


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_missing_framework_names_its_extra(name):
    code = f"""
        import sys
        sys.modules["{name}"] = None
        try:
            import d2lloader.{name}
        except ImportError as error:
            print(error)
    """
    assert f'"{name}" extra' in run_python(code)
