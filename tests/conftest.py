from importlib import import_module

import pytest

import d2lloader

FRAMEWORKS = [
    pytest.param(f"d2lloader.{name}", id=name, marks=pytest.mark.needs(name))
    for name in ("torch", "mxnet")
]


@pytest.fixture(params=[pytest.param("d2lloader", id="numpy"), *FRAMEWORKS], scope="session")
def d2l(request):
    """Each of the three public namespaces in turn."""
    return import_module(request.param)


@pytest.fixture
def np_mode():
    from mxnet import npx

    npx.set_np()
    yield
    npx.reset_np()


@pytest.fixture(scope="session")
def airfoil():
    try:
        return d2lloader.get_data_ch7()
    except d2lloader.DataNotFoundError:
        pytest.skip("the airfoil table is in no folder of D2LLOADER_DATA")


@pytest.fixture(scope="session")
def full_fashion_mnist():
    try:
        return d2lloader.FashionMNIST()
    except d2lloader.DataNotFoundError:
        pytest.skip("full Fashion-MNIST is not on this computer (Debian: dataset-fashion-mnist)")


@pytest.fixture
def no_data(tmp_path, monkeypatch):
    """A computer with no datasets on it. Returns its empty cache folder."""
    monkeypatch.setattr("d2lloader.datasets.named.locate.USUAL_FOLDERS", ())
    monkeypatch.delenv("D2LLOADER_DATA", raising=False)
    monkeypatch.setenv("D2LLOADER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "v1"
