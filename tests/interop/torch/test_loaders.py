"""PyTorch's and Grain's loaders shuffle, shard and resume over `Records`."""

import json
import os
import subprocess
import sys

import grain
import pytest
import torch
from torch.utils.data import DataLoader, DistributedSampler

import tfr_cli
from tests.pages import blocks, run_in
from tests.support import ROOT

COUNT = 240


@pytest.fixture(params=["a.tfrecord", "a.avro"])
def records(request, tmp_path):
    rows = ({"id": [n], "x": [n / 2] * 3} for n in range(COUNT))
    tfr_cli.write(rows, tmp_path / request.param, shards=3)
    return tfr_cli.Records(tmp_path)


@pytest.mark.parametrize(
    ("records", "start"),
    [("a.tfrecord", "fork"), ("a.avro", "fork"), ("a.tfrecord", "spawn")],
    indirect=["records"],
)
def test_each_record_comes_exactly_once_an_epoch(records, start):
    records[0]  # So that the workers inherit an open file.
    ranks = [DistributedSampler(records, num_replicas=2, rank=rank) for rank in range(2)]
    epochs = [[], []]
    for sampler in ranks:
        how = {"multiprocessing_context": start, "persistent_workers": True}
        loader = DataLoader(records, 16, sampler=sampler, num_workers=2, **how)
        for epoch, seen in enumerate(epochs):
            sampler.set_epoch(epoch)
            for batch in loader:
                assert torch.equal(batch["x"][2] * 2, batch["id"][0].double())
                seen += batch["id"][0].tolist()
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(COUNT))
    assert epochs[0] != epochs[1]


def test_grain_resumes_in_a_new_loader_where_it_stopped(records, tmp_path):
    def batches(source):
        sampler = grain.samplers.IndexSampler(COUNT, shuffle=True, num_epochs=1, seed=1)
        return iter(grain.DataLoader(data_source=source, sampler=sampler))

    first = batches(records)
    seen = [next(first) for _ in range(100)]
    second = batches(tfr_cli.Records(tmp_path))
    second.set_state(first.get_state())
    assert sorted(row["id"][0] for row in [*seen, *second]) == list(range(COUNT))


# Notes the ids of each step, by recipe and epoch.
SPY = """
seen, train = {}, step
def step(batch):
    seen.setdefault(f"{recipe} {epoch}", []).append(batch["id"].tolist())
    train(batch)
"""


def test_the_recipes_train_on_two_ranks(tmp_path):
    page = ROOT / "docs/training.md"
    run_in(tmp_path, [sys.executable, "-c"], blocks(page, "python")[0])
    start, *recipes = blocks(page, "python torch")
    numbered = [f"recipe = {number}\n{recipe}" for number, recipe in enumerate(recipes)]
    script = "\n".join([start, SPY, *numbered, "import json; print(json.dumps(seen))"])
    ranks = []
    for rank in range(2):  # They meet through a file, and talk over the loopback alone.
        meeting = f'"gloo", "file://{tmp_path}/meeting", rank={rank}, world_size=2'
        command = [sys.executable, "-c", script.replace('"gloo"', meeting)]
        env = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
        ranks.append(subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE))
    try:
        first, second = (json.loads(rank.communicate(timeout=120)[0]) for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0]
    for recipe, steps in enumerate([7, 6, 7]):
        epochs = []
        for key in (f"{recipe} 0", f"{recipe} 1"):
            assert len(first[key]) == len(second[key]) == steps
            epochs.append({id for batch in first[key] + second[key] for id in batch})
            assert len(epochs[-1]) == 2 * steps * 32
        assert epochs[0] != epochs[1]
