"""How far threads work ahead."""

from tfr_cli.threads import ordered_map


def test_large_results_of_small_tasks_do_not_pile_up():
    begun = []
    results = ordered_map(begun.append, range(200), jobs=3, weigh_result=lambda _: 1 << 30)
    ahead = [len(begun) - taken for taken, _ in enumerate(results)]
    assert len(ahead) == 200
    assert max(ahead) <= 3
