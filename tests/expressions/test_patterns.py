"""`matches` gives the answers of Python's `re`, in bounded time."""

import pickle
import random
import re
import warnings

import pytest

from tests.random_tables import column_of
from tests.support import tfr
from tfr_cli import count, write
from tfr_cli.errors import LimitError
from tfr_cli.expressions.columns import Planner
from tfr_cli.expressions.patterns import Pattern
from tfr_cli.expressions.syntax import parse
from tfr_cli.limits import Limits
from tfr_cli.native import CORE
from tfr_cli.native.columns.column import ColumnType
from tfr_cli.native.columns.expression import ASK, judge_columns

ATOMS = re.split(
    " ",
    r"a b k s i é İ . ^ $ \w \W \d \s \S \b \B \A \Z \n [a-k] [^a] [^\W\d] [[:alpha:]] [a&&b] "
    r"a{e<=1} (?=a) (?!b) (?<=a) (?<!\w) (a)\1 (a)?(?(1)b|k) (?>a*) "
    r"a++ (?!) [kK] [^k] [^\s\S] [\w-] \D \udcff [^\udcff] ſ \U00010400 a{1001} a{,1001} a?(?u:\w)",
)
ESCAPE = "surrogateescape"
LETTERS = "aAbkKKsſiIıİéÉ_1²٣ \n\x1c\u0301\u093e:]{\U00010400\U00010428\U000e0100"


def random_pattern(rng, depth=2):
    if not depth or rng.random() < 0.3:
        return rng.choice(ATOMS)
    parts = [random_pattern(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    opening = rng.choice(["(?:", "(?:", "(?i:", "(?s:", "(?m:", "(?-i:"])
    repeat = rng.choice(["", "", "*", "+", "?", "{2}", "{1,2}?"])
    return f"{opening}{rng.choice(['', '|']).join(parts)}){repeat}"


def compare(rng):
    """One pattern, on rows and on columns. Gives the core's truths."""
    source = rng.choice(["", "", "(?i)", "(?a)", "(?ai)", "(?m)"]) + random_pattern(rng)
    source = source.encode() if rng.random() < 0.2 else source
    with warnings.catch_warnings(action="ignore"):
        try:
            theirs = re.compile(source)
        except re.error:
            return b""
        node = parse(f"matches(t, {source!r})")
    values = [
        "".join(rng.choices(LETTERS, k=rng.randrange(4))).encode()
        + rng.choice([b""] * 20 + [b"\n", b"\xff", b"\xc3", b"\xed\xb3\xbf"])
        for _ in range(40)
    ]
    texts = values if isinstance(source, bytes) else [v.decode(errors=ESCAPE) for v in values]
    expected = [bool(theirs.search(text)) for text in texts]
    assert list(map(node.value.is_found_in, values)) == expected, (source, texts)
    if not CORE:
        return b""
    column = column_of(values, ColumnType("bytes"))
    step = Planner({"t": column.type}, {}).condition(node)
    (truths,) = judge_columns((step,), (column,), len(values))
    for truth, right, text in zip(truths, expected, texts, strict=True):
        assert truth in (right, ASK), (source, text)
    return truths


def test_the_answers_are_pythons():
    rng = random.Random(1)
    truths = b"".join(compare(rng) for _ in range(120))
    assert not CORE or min(truths.count(0), truths.count(1)) > 1000


def test_columns_give_the_count_of_re_on_any_threads(tmp_path):
    rng = random.Random(2)
    texts = ["".join(rng.choices("abcé \n", k=rng.randrange(600))) for _ in range(5000)]
    write(({"t": text} for text in texts), path := tmp_path / "texts.tfrecord")
    for source, jobs in (r"(?i)ABC[a-b]É", 1), (r"\babc\b", 3), (r"(?<=a)bcé$", 2):
        expected = sum(bool(re.search(source, text)) for text in texts)
        assert count(path, where=f"matches(t, {source!r})", jobs=jobs) == expected > 0


@pytest.mark.parametrize("source", ["(?ai:s)|x", "(?ai:k)|x", "a|(?i:a)", "(?:(S)|(s))|x"])
def test_branches_of_one_letter_keep_their_case(source):
    for text in "sSſkK\u212aaAx":
        assert Pattern(source, Limits()).is_found_in(text.encode()) == bool(re.search(source, text))


def test_a_pattern_pickles():
    assert pickle.loads(pickle.dumps(Pattern(r"^\d+$", Limits()))).is_found_in(b"12")


def test_nested_repeats_get_an_answer():
    assert not Pattern(r"^(\w+\s?)*$", Limits()).is_found_in(b"word " * 12 + b"x!")


def test_endless_backtracking_is_a_limit_at_its_record():
    lines = b'{"t":"a"}\n' * 5 + b'{"t":"%s!"}\n' % (b"a" * 80)
    where = r'matches(t, r"^(a|aa)+\1$")'
    run = tfr("count", "--from=jsonl", "--where", where, "--max", "search=30", stdin=lines, code=1)
    assert "record 5" in run.err and "--max search=" in run.err


def test_repeats_that_would_fill_memory_are_a_limit():
    with pytest.raises(LimitError, match="'expression' limit"):
        Pattern("((a{1000}){1000}){1000}", Limits())
