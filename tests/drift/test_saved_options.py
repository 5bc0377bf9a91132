"""Saved statistics say which options made them, and `drift` treats both sides alike."""

import json
from pathlib import Path

import pytest

import tfr_cli
from tests.support import example, tfr, write_records


@pytest.fixture(autouse=True)
def data(here):
    write_records(here / "d", [example(n=[n], x=[n % 7], kind=["ab"[n % 2]]) for n in range(200)])


def save(*options, name="s.json"):
    Path(name).write_text(tfr("stats", "d", "--json", *options).out)
    return json.loads(Path(name).read_text())


def refusal(*options, sides=("s.json", "d")):
    error = tfr("drift", *sides, *options, code=1).err
    assert "--allow saved-options" in error
    return error


def test_the_same_options_give_what_the_records_would():
    options = ["--where", "n < 100", "--set", "x=x * 2", "--rename", "x=n,n=x", "--drop", "kind"]
    assert save(*options, "-j", "1")["options"] == {
        "where": ["n < 100"],
        "set": ["x=x * 2"],
        "drop": ["kind"],
        "rename": ["x=n,n=x"],
    }
    expected = tfr("drift", "d", "d", *options, "--json").json
    options[1] = "n<100"
    for sides in (("s.json", "d"), ("d", "s.json"), ("s.json", "s.json")):
        run = tfr("drift", *sides, *options, "--json")
        assert (run.json, run.err) == (expected, "")


def test_an_option_that_only_the_records_would_get_is_refused():
    assert save()["options"] == {}
    assert "not saved with --where 'n < 50'" in refusal("--where", "n < 50")
    assert "--limit 50" in refusal("-n", "50")
    assert "--set" in refusal("--set", "x=1", sides=("s.json", "s.json"))
    with pytest.raises(tfr_cli.DataError, match="not saved with"):
        tfr_cli.drift("d", "s.json", unique_by="x")
    run = tfr("drift", "s.json", "d", "--where", "n < 50", "--allow", "saved-options", code=1)
    assert "warning" in run.err and "d, 50 records" in run.out


@pytest.mark.parametrize("option", [("--where", "n < 50"), ("--drop", "n"), ("--rename", "n=m")])
def test_an_option_that_only_the_statistics_got_is_refused(option):
    save(*option)
    assert f"saved with {option[0]}" in refusal()


def test_a_sample_stands_for_its_dataset():
    save("--shuffle", "-n", "150")
    tfr("drift", "s.json", "d")
    tfr("drift", "s.json", "d", "--sample", "0.8")
    tfr("drift", "s.json", "d", "--shuffle", "-n", "160")


def test_two_saved_parts_are_compared_as_they_are():
    save("--where", 'kind == "a"', "--fields", "x,n")
    save("--where", 'kind == "b"', "--fields", "x,n", name="t.json")
    assert """t.json (--where 'kind == "b"' """ in tfr("drift", "s.json", "t.json").out


def test_a_choice_of_folders_needs_no_match():
    save()
    for day in (1, 2):
        tfr("convert", "d", "-o", f"table/day={day}/part.tfrecord")
    run = tfr("drift", "s.json", "table", "--where", "day == 2", "--drop", "day", "--json")
    assert run.json["records"] == {"baseline": 200, "new": 200}


def test_statistics_that_do_not_say_still_open():
    document = save()
    del document["options"]
    Path("s.json").write_text(json.dumps(document))
    tfr("drift", "s.json", "d", "--drop", "n")
    assert "do not say which options" in refusal("--where", "n >= 0")
    tfr("drift", "s.json", "d", "--where", "n >= 0", "--allow", "saved-options")
    Path("s.json").write_text(json.dumps(document | {"options": {"drop": 3}}))
    assert "options is wrong" in tfr("drift", "s.json", "d", code=2).err
