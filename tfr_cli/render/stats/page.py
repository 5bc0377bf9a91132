"""The statistics as one page."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice

from tfr_cli.formats.tfds.folder import LabelNames
from tfr_cli.native.example.wire import BYTES
from tfr_cli.operations.saved_options import spelled
from tfr_cli.operations.stats import SampleRecord, ShardStats, Stats
from tfr_cli.render.html_page import page
from tfr_cli.render.html_parts import Markup, bar, chart, note, section, table, tag
from tfr_cli.render.inline import series, with_names
from tfr_cli.render.stats import words
from tfr_cli.render.stats.page_features import features_section, figures, histogram
from tfr_cli.render.stats.page_gallery import faulty_boxes, gallery_section
from tfr_cli.render.text import plural, safe, size

_FINDINGS_SHOWN = 50
_SHARDS_LISTED, _SHARD_BARS = 12, 120
_RECORDS_SHOWN, _FIELDS_SHOWN, _VALUE_ROOM = 5, 200, 160


def stats_page(stats: Stats) -> bytes:
    return page(
        "stats",
        _title(stats.shards),
        [*words.overview(stats), *filter(None, [spelled(stats.options)])],
        _findings(stats),
        tag("div", _splits(stats), _shards(stats.shards), _record_sizes(stats), class_="pair"),
        features_section(stats) if stats.features else "",
        gallery_section(stats),
        _records(stats),
    )


def _title(shards: list[ShardStats]) -> str:
    paths = [shard.path for shard in shards]
    if len(set(paths)) == 1:
        return "stdin" if paths[0] == "-" else paths[0]
    return words.shared_folder(shards) or plural(len(paths), "file")


def _findings(stats: Stats) -> str:
    found = chain(words.findings(stats), faulty_boxes(stats))
    items = [
        tag("li", tag("code", name), f" {text}") for name, text in islice(found, _FINDINGS_SHOWN)
    ]
    if more := sum(1 for _ in found):
        items.append(tag("li", f"and {more:,} more"))
    return section("Worth a look", tag("ul", items, class_="card findings")) if items else ""


def _splits(stats: Stats) -> str:
    if len(splits := stats.splits()) < 2:
        return ""
    rows = (
        [name, f"{split.records:,}", size(split.size), bar(split.records, stats.records)]
        for name, split in splits.items()
    )
    listing = table(("Split", "Records", "Bytes", ""), rows, "shards")
    return section(
        "Splits", tag("div", listing, note("The other figures pool them."), class_="card")
    )


def _shards(shards: list[ShardStats]) -> str:
    if not shards:
        return ""
    paths, largest = words.short_paths(shards), max(shard.size for shard in shards)
    listed, overview = shards, []
    if len(shards) > _SHARDS_LISTED:
        by_size = sorted(shards, key=lambda shard: -shard.size)
        listed = by_size[:3] + by_size[-3:]
        overview = [_shard_chart(shards, paths), note("The three largest and the three smallest:")]
    rows = (
        [
            tag("code", paths[s.path], title=s.path),
            f"{s.records:,}",
            size(s.size),
            bar(s.size, largest),
        ]
        for s in listed
    )
    listing = table(("File", "Records", "Bytes", ""), rows, "shards")
    return section("Shard balance", tag("div", overview, listing, class_="card"))


def _shard_chart(shards: list[ShardStats], paths: dict[str, str]) -> Markup:
    """Where there are too many to draw, a bar is the largest of some neighbours."""
    bars = []
    for group in words.grouped(shards, _SHARD_BARS):
        shard = max(group, key=lambda shard: shard.size)
        about = f"{paths[shard.path]}: {plural(shard.records, 'record')}, {size(shard.size)}"
        bars.append((shard.size, about, False))
    return chart(bars, "first file", "last file")


def _record_sizes(stats: Stats) -> str:
    if not stats.sizes:
        return ""
    varied = stats.sizes.least < stats.sizes.most
    parts = (histogram(stats.sizes, BYTES) if varied else "", figures(stats.sizes, BYTES))
    return section("Record sizes", tag("div", parts, class_="card sizes"))


def _records(stats: Stats) -> str:
    samples, paths = stats.samples[:_RECORDS_SHOWN], words.short_paths(stats.shards)
    if not samples:
        return ""
    blocks = (
        tag(
            "details",
            tag("summary", f"Record {sample.place.record} of {paths[sample.place.path]}"),
            table((), _fields(sample, stats.label_names), "record"),
            class_="card",
            open=None if number else "",
        )
        for number, sample in enumerate(samples)
    )
    return section("Sample records", blocks)


def _fields(sample: SampleRecord, labels: LabelNames) -> Iterator[list[str]]:
    filled = [(name, values) for name, values in sample.features.items() if values]
    for name, values in filled[:_FIELDS_SHOWN]:
        values = with_names(values, labels.get(name, ()))
        text = "".join(text for _, text in series(values, sample.lengths[name], _VALUE_ROOM).spans)
        yield [
            tag("code", words.cut(safe(name[:300]), 200)),
            tag("code", words.cut(text, 2 * _VALUE_ROOM)),
        ]
    if len(filled) > _FIELDS_SHOWN:
        yield [f"and {len(filled) - _FIELDS_SHOWN:,} more", ""]
