"""A small job that `test_distributed.py` runs on two ranks, and again in one process."""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist

from d2lloader import torch as d2l

GLOBAL_BATCH = 16


def train(ranks):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(403, 6))
    dataset = d2l.ArrayDataset(features, (features[:, :3] + rng.normal(size=(403, 3))).argmax(1))
    options = {"distributed": ranks > 1, "num_workers": 1}
    # A foreign step, so that each rank starts a real worker process.
    training = dataset.take(202).transform_first(lambda row: 2 * row)
    training = d2l.DataLoader(training, GLOBAL_BATCH // ranks, True, seed=0, **options)
    validation = dataset.subset(range(202, 403))
    validation = d2l.DataLoader(validation, 8, even_shards=False, **options)

    torch.manual_seed(0)
    net = torch.nn.Linear(6, 3).double()
    model = torch.nn.parallel.DistributedDataParallel(net) if ranks > 1 else net
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    if ranks > 1 and dist.get_rank() == 0:
        next(iter(training))  # a peek, on one rank only
    for _ in range(3):
        for X, y in training:
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(X), y).backward()
            optimiser.step()

    counts = sum(torch.tensor([d2l.accuracy(net(X), y), len(y)]) for X, y in validation)
    if ranks > 1:
        dist.all_reduce(counts)
    return {"weights": net.weight.tolist(), "counts": counts.tolist()}


def warnings_from(**options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        list(d2l.DataLoader(range(4), **options))
    return [str(warning.message) for warning in caught]


if __name__ == "__main__":
    dist.init_process_group("gloo")
    result = train(dist.get_world_size())
    theirs = torch.utils.data.DistributedSampler(range(4))
    choices = [{}, {"distributed": False}, {"distributed": True}, {"sampler": theirs}]
    choices += [{"distributed": True, "shuffle": True, "seed": s} for s in (5, dist.get_rank())]
    result["warnings"] = [warnings_from(**options) for options in choices]
    Path(sys.argv[1], f"{dist.get_rank()}.json").write_text(json.dumps(result))
    dist.barrier()
    dist.destroy_process_group()
