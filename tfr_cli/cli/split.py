from typing import Any

import click

from tfr_cli.cli import exits, options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.outcome import conclude
from tfr_cli.cli.values import DURATION, FEATURE, POSITIVE, SIZE
from tfr_cli.operations.convert import Written
from tfr_cli.operations.split import Layout, split


@declare(
    "split",
    examples=[
        "tfr split data/ --shards 8 --shuffle -o out/train.tfrecord.gz",
        "tfr split data/ --ratio train=80,test=20 --by user -o out/data.tfrecord",
    ],
    shared=[options.inputs, options.writing, options.transforms, options.decoding],
)
@options.output("The shards' name: out/a.tfrecord gives out/a-00000-of-00004.tfrecord.")
@click.option("--shards", type=POSITIVE, metavar="N", help="Write N even, contiguous shards.")
@click.option("--records", type=POSITIVE, metavar="N", help="Put N records in each shard.")
@click.option("--size", type=SIZE, help="Put at most this much in each, before compression.")
@click.option("--window", type=DURATION, help="Close a shard of a live input this often.")
@click.option("--ratio", metavar="NAME=WEIGHT,...", help="Deal records at random among parts.")
@click.option(
    "--by", type=FEATURE, metavar="FEATURE", help="Keep the records of each value in one part."
)
@click.option(
    "--stratify",
    type=FEATURE,
    metavar="FEATURE",
    help="Deal the records of each value in the ratio.",
)
@click.option("--template", metavar="TEXT", help="Beam's template.  [default: -SSSSS-of-NNNNN]")
@click.option("--suffix", metavar="TEXT", help="Name each shard OUT + template + this.")
def command(run: Invocation, output: str, **how: Any) -> int:
    """Split a dataset into shards, or into parts such as train and test."""
    layout = Layout(**how)
    layout.check()

    def on_shard(shard: Written) -> None:
        conclude(run, shard)

    with run.dataset(None if layout.window else "Splitting") as dataset:
        if layout.window:
            from tfr_cli.operations.windows import split_windows

            written = split_windows(dataset, run.settings, output, layout, on_shard)
            return exits.DROPPED if written.dropped else exits.CLEAN
        written = split(dataset, run.settings, output, layout)
    return conclude(run, written)
