import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

pytestmark = pytest.mark.slow

two_ranks = pytest.importorskip("tests.torch.two_ranks")


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    loopback = {"linux": {"GLOO_SOCKET_IFNAME": "lo"}, "darwin": {"GLOO_SOCKET_IFNAME": "lo0"}}
    # The variables that torchrun sets. It cannot itself start with PyPI's torch for Windows.
    job = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    environment = os.environ | job | loopback.get(sys.platform, {})
    command = [sys.executable, two_ranks.__file__, folder]
    processes = [subprocess.Popen(command, env=environment | {"RANK": rank}) for rank in "01"]
    try:
        assert [process.wait(timeout=240) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in (0, 1)]


def test_two_ranks_train_and_validate_exactly_as_one_process_does(ranks):
    alone = two_ranks.train(1)
    assert alone["counts"][1] == 201 and 100 < alone["counts"][0] < 201
    for rank in ranks:
        np.testing.assert_allclose(rank["weights"], alone["weights"], atol=1e-12, rtol=0)
        assert rank["counts"] == alone["counts"]


def test_a_loader_that_gives_every_rank_everything_warns_unless_told_to(ranks):
    [unsharded], *others, _ = ranks[0]["warnings"]
    assert "gives each of them every sample" in unsharded
    assert others == [[], [], [], []]


def test_ranks_that_shuffle_with_different_seeds_are_warned(ranks):
    [warning] = ranks[0]["warnings"][-1] + ranks[1]["warnings"][-1]
    assert "Give every rank the same seed" in warning
