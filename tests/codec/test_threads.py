"""How far threads work ahead."""

import threading
import time

from tfr_cli.threads import MOST_WEIGHT, ordered_map


def test_large_results_of_small_tasks_do_not_pile_up():
    begun = []
    results = ordered_map(begun.append, range(200), jobs=3, weigh_result=lambda _: 1 << 30)
    ahead = [len(begun) - taken for taken, _ in enumerate(results)]
    assert len(ahead) == 200
    assert max(ahead) <= 3


def test_room_is_taken_for_a_result_before_it_is_made():
    """Each result is an eighth of the room, and each task an eighth of that."""
    size, drawn = MOST_WEIGHT // 8, []
    tasks = (drawn.append(n) for n in range(100))
    results = ordered_map(
        lambda _: time.sleep(0.001), tasks, 32, lambda _: size // 8, lambda _: size
    )
    assert max(len(drawn) - taken for taken, _ in enumerate(results)) <= 8


def test_threads_start_only_as_the_work_needs_them():
    def work(_):
        time.sleep(0.001)
        return threading.get_ident()

    assert len(set(ordered_map(work, range(50), 32, lambda _: MOST_WEIGHT // 2))) <= 3


def test_all_the_threads_work_at_once():
    meeting = threading.Barrier(8, timeout=10)
    assert sorted(ordered_map(lambda _: meeting.wait(), range(8), 8)) == list(range(8))
