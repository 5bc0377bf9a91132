"""The profile and the contract check, against their twins and a plain count of the rows."""

import pickle
from collections import Counter
from random import Random

import pytest

from tests.contracts.records import NAMES, VALUES, odd_feature, values, wild_record
from tests.support import entry, example, field, frames, needs_core
from tfr_cli.contracts.check import EXTRAS_NAMED, ContractCheck, _compiled
from tfr_cli.contracts.contract import Contract, FeatureRule
from tfr_cli.contracts.profile import Profile
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import LimitError, ProblemLog
from tfr_cli.formats.batch import Places
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.limits import Limits
from tfr_cli.native import TWINS
from tfr_cli.native.example import contract, diff, profile, repeats
from tfr_cli.native.example.projection import project_examples
from tfr_cli.native.example.wire import ParsedExample


def batch_of(payloads, first=0):
    return FrameBatch.of(payloads, Places("f", first), "sequence-example", DecoderOptions())


def cut(random, payloads):
    """Runs of the payloads, each with where it starts."""
    starts = sorted({0, *random.choices(range(len(payloads)), k=random.randrange(5))})
    return [(a, payloads[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True)]


def payloads_for(seed):
    random = Random(seed)
    payloads = [wild_record(random) for _ in range(60)]
    # A feature that is there for a while; and an odd encoding.
    until = random.choice([1, 45, 60])
    payloads[:until] = [payload + example(steady=[1]) for payload in payloads[:until]]
    payloads.append(field(1, entry("odd", odd_feature(random, values(random)))))
    return random, payloads


def random_rules(random):
    def rule():
        name, kind = random.choice([("int64", int), ("float", float), ("bytes", bytes), (None, 0)])
        allowed = tuple(random.sample(VALUES[kind], 4)) if kind and random.random() < 0.5 else None
        bounds = random.choice([(None, None), (0, None), (-0.5, 0.1)])
        return FeatureRule(
            name,
            *random.choice([(0, None), (1, 1), (1, 2)]),
            random.random() < 0.5,
            *(bounds if kind in (int, float) else (None, None)),
            allowed,
            random.choice([None, False, True]),
            *random.choice([(0, None), (2, 3)]),
        )

    return {name: rule() for name in random.sample(NAMES, 4)}


def both(module):
    """The module's functions as they are in use, and their twins."""
    return [lambda name: getattr(module, name), TWINS.get]


@pytest.mark.parametrize("seed", range(15))
@needs_core
def test_the_twins_agree(seed):
    random, payloads = payloads_for(seed)
    runs = [frames(run) for _, run in cut(random, payloads)] + [frames([b"", b"\xff", b""])]
    rules = [[_compiled(*pair, True) for pair in random_rules(random).items()] for _ in range(2)]
    others = frames(random.sample(payloads, len(payloads)))

    def profiled(get):
        state = get("new_profile")(5 if seed % 5 == 0 else 100)
        return [get("profile_examples")(state, run, 0) for run in runs], get("read_profile")(state)

    def checked(get):
        state = get("new_checker")(*rules, seed % 4 == 0, 0xFF0, 3, 2)
        check, unlisted = get("check_examples"), get("take_unlisted")
        found = [(check(state, run, 0), sorted(unlisted(state))) for run in runs]
        return repr(found), sorted(get("take_value_counts")(state))

    def compared(get):
        digests = get("digest_records")(b"".join(runs) * 2, True, 0)
        folded = get("fold_digests")(digests + get("digest_records")(others, seed % 2, 2**63))
        unmatched = [get("unmatched_digests")(folded, side, 3) for side in (0, 1)]
        return digests, folded, unmatched, get("differing_rows")(frames(payloads), others, True)

    def sifted(get):
        digests = diff.digest_records(frames(payloads) + others, True, 0)
        table = get("new_digest_table")(seed * 3)
        return get("sift_digests")(table, digests, 7), get("deal_digests")(digests, seed, 8)

    modules = {profiled: profile, checked: contract, compared: diff, sifted: repeats}
    for work, module in modules.items():
        ours, theirs = map(work, both(module))
        assert ours == theirs


@pytest.mark.parametrize("seed", range(15))
def test_a_profile_is_a_plain_count_however_it_is_cut(seed):
    random, payloads = payloads_for(seed)
    total = Profile(Limits())
    for shift, unit in cut(random, payloads):
        part = Profile(Limits())
        for first, run in cut(random, unit):
            assert all(p.severity == "warning" for p in list(part.add(batch_of(run, first))))
        total.merge(pickle.loads(pickle.dumps(part)) if seed % 2 else part, shift)

    records = [ParsedExample(payload).features for payload in payloads]
    assert total.features.keys() == {name for record in records for name in record}
    for name, found in total.features.items():
        seen = [name in r and (r[name].kind, len(r[name].values)) for r in records]
        assert total.place(found.streak).record == seen.index(False)
        assert found.named == len(seen) - seen.count(False)
        for kind, lengths in found.kinds.items():
            counts = Counter(one[1] for one in seen if one and one[0] == kind)
            kept = counts if len(counts) <= profile.LENGTHS_KEPT else (min(counts), max(counts))
            assert lengths.total == counts.total()
            assert {n: (c, total.place(at).record) for n, (c, at) in lengths.kept.items()} == {
                length: (counts[length], seen.index((kind, length))) for length in kept
            }


def test_many_lengths_keep_their_extremes():
    lengths = [*range(5, 25), 2, 40, 2, 7]
    found = Profile(Limits())
    assert not list(found.add(batch_of([example(a=[1] * length) for length in lengths])))
    [tallies] = found.settle().features["a"].kinds.values()
    assert (tallies.complete, tallies.kept) == (False, {2: (2, 20), 40: (1, 21)})


def test_too_many_names_are_refused_at_the_record():
    payloads = [example({f"f{number}": [1]}) for number in range(50)]
    with pytest.raises(LimitError, match="record 10: the number of distinct feature names"):
        list(Profile(Limits(features=10)).add(batch_of(payloads)))


def log_of(rules, runs):
    check = ContractCheck(rules, Limits())
    log = ProblemLog(problem for first, run in runs for problem in check.add(batch_of(run, first)))
    return repr(list(log)), log


@pytest.mark.parametrize("seed", range(15))
def test_a_check_does_not_depend_on_the_batches(seed):
    random, payloads = payloads_for(seed)
    payloads.insert(30, b"\xff")
    rules = Contract("sequence-example", random_rules(random), random_rules(random))
    whole, log = log_of(rules, [(0, payloads)])
    assert log_of(rules, cut(random, payloads))[0] == whole
    assert all(len(places) == min(problem.repeats, 10) for problem, places in log)
    others = ProblemLog(batch_of(payloads).check())
    assert [folded for folded in log if folded.problem.code != "schema"] == list(others)


def test_endless_extra_names_fold_into_one_problem():
    payloads = [example({f"a{number}": [1], f"b{number}": [1]}) for number in range(500)]
    _, log = log_of(Contract("example", {}, {}), [(0, payloads)])
    assert [problem.repeats for problem, _ in log] == [1] * EXTRAS_NAMED + [500 - EXTRAS_NAMED // 2]


@pytest.mark.parametrize("seed", range(10))
@needs_core
def test_excerpts_are_what_projecting_gives(seed):
    random, payloads = payloads_for(seed)
    names = {name: name for name in random.sample(NAMES, 2)}
    state = contract.new_checker([], [], True, 0, 0, 0)
    contract.keep_excerpts(state, [name.encode() for name in names])
    kept = 0
    for record in map(frames, zip(payloads)):
        contract.check_examples(state, record, 0)
        if excerpt := contract.last_excerpts(state):
            projected = project_examples(record, 0, False, names, False)[0]
            assert not diff.differing_rows(excerpt, projected, True)
            kept += 1
    assert kept
