"""A row of results for each kind of target, and its Markdown."""

from typing import NamedTuple

MB = 10**6
HEADING = "| Work | tfr | Peer | Ratio | Target | Result |\n" + "| --- " * 6 + "|"


class Row(NamedTuple):
    work: str
    tfr: str = ""
    peer: str = ""
    ratio: str = ""
    target: str = ""
    result: str = ""  # "met", "missed", "skipped" or "failed". Empty where there is no target.
    figures: tuple[float, ...] = ()  # Unrounded seconds, bytes or counts: ours, then the peer's.

    def markdown(self):
        return "| " + " | ".join(self[:-1]) + " |"


def verdict(met):
    return "met" if met else "missed"


def duration(seconds):
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def megabytes(size):
    return f"{size / MB:,.{0 if size >= 10 * MB else 1}f} MB"


def faster(work, ours, peer, theirs, target=None):
    """We must be `target` times as fast as the peer."""
    ratio = theirs / ours
    cells = duration(ours), f"{peer}: {duration(theirs)}", f"{ratio:.2f}× as fast"
    judged = (f"≥ {target}×", verdict(ratio >= target)) if target else ("", "")
    return Row(work, *cells, *judged, (ours, theirs))


def at_most(work, ours, peer, theirs, target, of="time", show=duration):
    """We may take `target` times what the peer takes."""
    ratio = ours / theirs
    cells = show(ours), f"{peer}: {show(theirs)}", f"{ratio:.2f}× the {of}"
    return Row(work, *cells, f"≤ {target}×", verdict(ratio <= target), (ours, theirs))


def memory(work, peak, limit):
    target, result = f"< {megabytes(limit)}", verdict(peak < limit)
    return Row(f"Peak memory, {work}", megabytes(peak), "", "", target, result, (peak,))


def throughput(work, size, seconds, least=None):
    rate = size / seconds
    judged = (f"≥ {least / MB:.0f} MB/s", verdict(rate >= least)) if least else ("", "")
    return Row(work, f"{megabytes(rate)}/s", "", "", *judged, (rate,))
