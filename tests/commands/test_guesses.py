"""A guess names what does the job, and a hint offers only what the job can take."""

import re
import shlex
from pathlib import Path

import pytest

import tfr_cli
from tests.command_reference import contexts
from tests.support import example, tfr, write_records
from tfr_cli.cli import guesses
from tfr_cli.hints import without_options


@pytest.fixture(autouse=True)
def data(here):
    write_records(here / "a", [example(id=[n]) for n in range(3)])
    Path("bad.jsonl").write_text('{"a": 1}\n{bad\n')


def hint(line, code=2):
    return tfr(*shlex.split(line), code=code).err.partition("hint: ")[2]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("tojson a", "tfr cat INPUT"),
        ("fromjson --schema-file s.avsc a", "--from avro-json"),
        ("getschema a", "--as avro"),
        ("concat a b c", "tfr merge"),
        ("idl a", "Use avro-tools"),
        ("sort a", "order by"),
        ("join a a", "--table"),
        ("get a 3", "--skip N -n 1"),
        ("a", "tfr cat a"),
        ("-n 3 cat a", "after the command"),
        ("--verison", "--version"),
        ("cat a --record 3", "--skip N -n 1"),
        ("split a --record 3", "--records"),
        ("convert a --map x", "map(label"),
        ("cat a --offset 1", "--skip N"),
        ("count a -o n.txt", "> FILE"),
        ("convert a --out b", "--output"),
        ("convert a --shards 2", "option of split"),
        ("diff a a --junit j.xml", "option of validate, drift, compat"),
        ("manifest a --map x", "tfr manifest --help"),
        ("convert a b.avro", "give -o b.avro"),
        ("split a 'my b' --shards 2", "give -o 'my b'"),
        ("merge a bad.jsonl", "tfr merge INPUT -o OUT"),
    ],
)
def test_a_guess_names_what_does_the_job(line, said):
    assert said in hint(line)


def test_a_last_input_that_is_not_there_may_be_the_output():
    assert "give -o a.idx" in hint("index a a.idx", 4)
    assert "Did you mean bad.jsonl?" in hint("cat a bad.json", 4)
    assert "Did you mean" not in hint("cat bad.jsonl bad2.jsonl", 4)
    assert "-o" not in hint("cat a b -o c", 4) + hint("count a b", 4)


def test_the_commands_and_flags_in_these_hints_exist():
    flags = {c.info_name: {f for p in c.command.params for f in p.opts} for c in contexts()}
    for text in [*guesses._COMMANDS.values(), *(text for _, text in guesses._FLAGS.values())]:
        for name, rest in re.findall(r"`tfr (\w+)([^`]*)`", text):
            assert {word for word in shlex.split(rest) if word[0] == "-"} <= flags[name], text
    for needed, text in guesses._FLAGS.values():
        named = set(re.findall(r"(?<!\S)--?[a-z][\w-]*", re.sub("`.*`", "", text)))
        assert all(named <= own for own in flags.values() if needed in own), text


def test_a_hint_offers_no_option_that_the_job_lacks():
    assert hint("count bad.jsonl", 1).endswith(" with --skip-corrupt.\n")
    assert "`tfr convert --skip-corrupt`" in hint("manifest bad.jsonl -o m.json", 1)
    assert "`tfr convert --skip-corrupt`" in tfr("validate", "bad.jsonl", code=1).out
    [problem] = tfr_cli.validate("bad.jsonl")["files"][0]["problems"]
    assert "`tfr convert --skip-corrupt`" in problem["hint"]
    assert "`tfr convert`, which has --schema" in hint("manifest a --from avro-datum -o m", 2)
    with pytest.raises(tfr_cli.UsageError) as refusal:
        tfr_cli.validate("a", allow="truncated")
    assert "skip_corrupt" not in refusal.value.problem.hint


def test_a_hint_offers_no_option_that_would_not_help():
    assert "--allow-missing" not in hint("cat nothing", 4)
    assert "--allow-missing" in hint("count a nothing", 4)
    assert "leave out --from" in hint("cat a --from avro", 1)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Mend it, or give --x N. Then look.", "Mend it. Then look."),
        ("Lower --jobs or --x.", "Lower --jobs."),
        ("If a or b is so, give --x. Else wait.", "Else wait."),
        ("Use `tfr cat --x`, or name '--x'.", "Use `tfr cat --x`, or name '--x'."),
        ("Give --x-ray.", "Give --x-ray."),
    ],
)
def test_only_the_part_that_needs_the_option_goes(text, left):
    assert without_options(text, {"--x"}) == left


def test_python_is_told_the_ways_to_split_that_it_has():
    with pytest.raises(tfr_cli.UsageError) as refusal:
        tfr_cli.write([{"id": 1}], "out.tfrecord", by="id")
    assert refusal.value.problem.hint.endswith("`size` or `ratio`.")
