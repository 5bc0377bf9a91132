"""What a job's options mean for the features of a TFDS or Hugging Face dataset."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.plan.field_steps import FieldSteps
from tfr_cli.steps.changes import names_in

_CHANGING = For.FIELDS | For.DECODING | For.OUTPUT_TYPE


def changing_options(settings: Settings) -> set[str]:
    """The keywords of those given that change what a record holds."""
    given = {option.keyword for option in settings.given() if option.purpose in _CHANGING}
    return given - {"decoder"} | ({"schema"} if settings.schema else set())


def looks_at_values(settings: Settings) -> bool:
    steps = {option.keyword for option in settings.given() if option.step}
    return bool(steps - {"limit", "skip", "sample", "ratio"} or settings.by or settings.stratify)


def image_paths(settings: Settings) -> Sequence[str]:
    return names_in("--image", settings.image) if settings.image else ()


def label_paths(settings: Settings) -> Sequence[str]:
    return names_in("--label", settings.label) if settings.label else ()


def names_before(steps: FieldSteps) -> Callable[[str], str]:
    """What a path of the output was called in the input."""
    renamed = {}
    for step in steps.steps:
        for old in step.reads if not step.changes_values else ():
            if (new := step.name_after(old)) not in (None, old):
                renamed[new] = old
                renamed.setdefault(f"{old.rpartition('/')[0]}/{new}", old)

    def name_before(path: str) -> str:
        parents = [new for new in renamed if new and f"{path}/".startswith(f"{new}/")]
        new = max(parents, key=len, default="")
        return renamed.get(new, "") + path[len(new) :]

    return name_before
