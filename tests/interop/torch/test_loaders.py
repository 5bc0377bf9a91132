"""PyTorch's and Grain's loaders shuffle, shard and resume over `Records`."""

import sys

import grain
import pytest
import torch
from torch.utils.data import DataLoader, DistributedSampler

import tfr_cli
from tests.demo_data import write_demo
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


def test_the_recipes_run(tmp_path):
    write_demo(tmp_path / "data")
    scripts = blocks(ROOT / "docs/recipes.md", "python torch")
    assert len(scripts) == 3
    run_in(tmp_path, [sys.executable, "-c"], "\n".join(scripts))
