"""Stands in for the compiled core: every call runs it and its twin, and they must agree."""

import sys
from array import array
from importlib.machinery import ExtensionFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType

from tests.fuzz.kit import assert_same

_NAME = "tfr_cli.native._core"
_UNORDERED = ("take_unlisted", "take_value_counts")


class State:
    """What the core and the twin each hold between calls."""

    def __init__(self, core, twin):
        self.core, self.twin = core, twin
        self.alone = False  # A fast path has had the core's, so the twin's is out of date.


def install(path):
    """Must come before the first import of tfr_cli.native."""
    core = module_from_spec(spec_from_loader(_NAME, ExtensionFileLoader(_NAME, str(path))))
    shadow = sys.modules[_NAME] = ModuleType(_NAME)
    for name, function in vars(core).items():
        if callable(function):
            setattr(shadow, name, function if name == "new_buffer" else _Both(name, function))


class _Both:
    within_twin = False  # A twin that calls another gets that one's twin.

    def __init__(self, name, core):
        self.name, self.core = name, core

    def __call__(self, *arguments):
        twin = sys.modules["tfr_cli.native"].TWINS.get(self.name)
        if twin is None:  # A fast path, which its fuzzer compares with the rows.
            return self._fast_path(*arguments)
        if _Both.within_twin:
            return twin(*arguments)
        if any(type(a) is State and a.alone for a in arguments):
            return self._fast_path(*arguments)
        if self.name == "stream_examples_json":
            return self._streamed(twin, *arguments)
        found = self.core(*(a.core if type(a) is State else _fenced(a) for a in arguments))
        expected = self._alone(twin, *(a.twin if type(a) is State else a for a in arguments))
        if type(found).__name__ == "PyCapsule":
            return State(found, expected)
        if self.name in _UNORDERED:
            found, expected = sorted(found), sorted(expected)
        if not (type(found) is type(expected) is int and found == expected):  # Most calls are so.
            assert_same(found, expected, f"{self.name}: the core, then its twin")
        return found

    def _fast_path(self, *arguments):
        for argument in arguments:
            if type(argument) is State:
                argument.alone = True
        return self.core(*(a.core if type(a) is State else _fenced(a) for a in arguments))

    def _streamed(self, twin, *arguments):
        found, expected = [], []
        self.core(*map(_fenced, arguments[:-1]), found.append)
        self._alone(twin, *arguments[:-1], expected.append)
        assert_same(b"".join(found), b"".join(expected), self.name)
        arguments[-1](b"".join(found))

    def _alone(self, twin, *arguments):
        _Both.within_twin = True
        try:
            return twin(*arguments)
        finally:
            _Both.within_twin = False


def _fenced(argument):
    """A view's bytes in an allocation of just their size, so that reading one more is seen."""
    if type(argument) not in (memoryview, bytearray):
        return argument
    view = memoryview(argument)
    fenced = memoryview(array(view.format, [0]) * len(view))
    fenced[:] = view
    return fenced
