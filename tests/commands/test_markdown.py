"""--markdown: what it adds, where it refuses to, and that data stays text."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support import example, tfr, write_records
from tfr_cli.render.markdown import markdown

ODD = "a|b`c```\n```\n# h <img src=x> [l](u) www.x.test @me #1 $x$ :+1: \x1b[31m\r\u202e"


def blocks(path="s.md"):
    """Each report's heading and code. The parser must find nothing else."""
    tokens = MarkdownIt("commonmark").enable("table").parse(Path(path).read_text())
    kinds = ["heading_open", "inline", "heading_close", "fence"]
    assert [token.type for token in tokens] == kinds * (len(tokens) // 4)
    return [(tokens[at + 1].content, tokens[at + 3].content) for at in range(0, len(tokens), 4)]


def avsc(path, **fields):
    listed = [{"name": name, "type": kind} for name, kind in fields.items()]
    Path(path).write_text(json.dumps({"type": "record", "name": "R", "fields": listed}))


@pytest.fixture(autouse=True)
def data(here):
    write_records(here / "a", [example({ODD: [ODD], "n": [n]}) for n in range(60)])
    write_records(here / "b", [example({ODD: [ODD + "!"], "n": [n]}) for n in range(60)])


def test_each_command_adds_its_verdict_and_data_stays_text():
    Path("cut").write_bytes(Path("a").read_bytes()[:-3])
    avsc("old.avsc", x="int")
    avsc("new.avsc", x="string")
    runs = {
        "validate a": (0, "passed", "OK: 1 file, 60 records"),
        "validate cut": (1, "failed", "error truncated"),
        "diff a a": (0, "passed", "The same 60 records"),
        "diff a b": (1, "failed", "60 of 60 records differ"),
        "diff a b --overlap --by n": (1, "failed", "share 60 distinct values"),
        "diff a cut": (1, "failed", "error: cut: record 59"),
        "diff a gone": (4, "no verdict", "no such file"),
        "drift a cut --skip-corrupt": (3, "skipped damaged records", "No drift"),
        "drift a b --json": (1, "failed", "1 of 2 features drifted"),
        "compat old.avsc new.avsc -q": (1, "failed", "new.avsc cannot read old.avsc"),
    }
    for line, (code, _, _) in runs.items():
        tfr(*line.split(), "--markdown", "s.md", code=code)
    for (line, (_, verdict, said)), (heading, text) in zip(runs.items(), blocks(), strict=True):
        assert f"tfr {line.split()[0]}" in heading and heading.endswith(verdict)
        assert said in text and text.replace("\n", "").isprintable()
    assert "<img src=x>" in blocks()[3][1]


def test_it_follows_what_another_program_wrote():
    Path("summary").write_text("<details>\nTonight")
    tfr("validate", "a", "--markdown", "summary")
    tokens = MarkdownIt().parse(Path("summary").read_text())
    assert (tokens[0].content, tokens[-1].type) == ("<details>\nTonight\n", "fence")


def test_it_is_short_and_keeps_the_failure(here):
    (here / "d").mkdir()
    for n in range(80):
        write_records(here / f"d/{n:02}.tfrecord", [example({f"f{n}" * 900: [1]})] * (n % 2))
    (here / "d/40.tfrecord").write_bytes(Path("a").read_bytes()[:-3])
    tfr("validate", "d", "--markdown", "s.md", code=1)
    write_records(here / "wide", [example({f"f{n}" * 200: [1] for n in range(100)})])
    tfr("drift", "a", "wide", "--markdown", "s.md", code=1)
    (_, validation), (_, drift) = blocks()
    assert "Read d" in validation and "d/40.tfrecord" in validation and "FAILED" in validation
    assert "lines left out" in drift and "102 of 102 features drifted" in drift
    assert Path("s.md").stat().st_size < 20_000


def test_urls_lose_their_secrets():
    lines = ["https://me:hush@127.0.0.1/a?sig=hush: failed", '"https://me:hush…', "x" * 999]
    text = markdown("tfr", lines)
    assert "hush" not in text and "https://127.0.0.1/a: failed" in text and len(text) < 400


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a", None),
        ("b", None),
        ("new.csv", None),
        ("rows", b'{"a": 1}\n'),
        ("part-00000", b'a,b\n1,"x,y"\n'),
        ("shard.md", b"Obj\x01\x02"),
        ("report.xml", b"<?xml version='1.0'?>"),
    ],
)
def test_a_data_file_is_refused(name, content):
    if content:
        Path(name).write_bytes(content)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    refusal = tfr("validate", "a", "--markdown", name, code=2).err
    assert ("an input" if name == "a" else "data file") in refusal
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_job_summary_may_look_like_a_table(here, monkeypatch):
    summary, earlier = here / "step_summary_1", "Built 3 wheels, all fine\nRan 20 tests, too\n"
    summary.write_text(earlier)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    tfr("validate", "a", "--markdown", str(summary))
    assert summary.read_text("utf-8").startswith(f"{earlier}\n\n### ✅")


def test_an_input_and_another_report_are_refused():
    Path("table.md").write_text("x\n1\n")
    run = tfr("diff", "table.md", "gone", "--from", "csv", "--markdown", "table.md", code=2)
    assert "an input" in run.err and Path("table.md").read_text() == "x\n1\n"
    assert "same file" in tfr("validate", "a", "--junit", "r", "--markdown", "./r", code=2).err
    assert "stdout" in tfr("diff", "a", "a", "--json", "--markdown", "-", code=2).err
    assert "empty" in tfr("validate", "a", "--markdown", "", code=2).err
    assert tfr("diff", "a", "a", "--markdown", "-").out.count("The same") == 1
