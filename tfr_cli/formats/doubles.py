"""Numbers in text that have more digits than a double holds."""

from decimal import Decimal, InvalidOperation

from tfr_cli.errors import Place, Problem

SAFE_DIGITS = 15  # A double keeps any number that has no more, unless it is tiny.


def double_changes(text: str, number: float) -> bool:
    """Whether `number`, printed with as many digits as `text` has, is another value.

    So 0.10000000000000001, which is how C prints the double 0.1, is no change.
    """
    if (len(text) <= SAFE_DIGITS and abs(number) > 1e-300) or text == repr(number):
        return False
    try:
        written = Decimal(text)
    except InvalidOperation:  # An exponent of twenty digits.
        return bool(text.lower().partition("e")[0].strip(" +-.0"))
    if not written.is_finite() or written == Decimal(repr(number)):
        return False
    return Decimal(f"{number:.{len(written.as_tuple().digits) - 1}e}") != written


def double_loss(name: str, text: str, place: Place, count: int, hint: str) -> Problem:
    message = f"a double changes '{name}': {text.strip()[:40]} becomes {float(text)!r}"
    return Problem("float64-loss", message, hint, place, topic=name, repeats=count)
