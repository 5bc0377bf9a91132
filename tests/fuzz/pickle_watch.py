"""Watches what reading a pickle imports, opens and calls."""

import sys
import tracemalloc
from contextlib import contextmanager
from types import ModuleType

# A pickled time zone is looked up by name, in the system's files or else in the tzdata package.
_MAY_IMPORT = ("tzdata", "encodings")
_MAY_CALL = {"tfr_cli", "atheris", "tests", "abc", "codecs", "contextlib", "encodings", "enum"}
_MAY_CALL |= {"fractions", "json", "pickle", "pickletools", "re", "uuid", "namedtuple_Finished"}
_MAY_CALL |= {"namedtuple_Problem", "namedtuple_JsonStyle", "collections"}
_HARMLESS = {"builtins.id", "sys._getframe", "sys.setprofile", "object.__getattr__", "import"}


class _Watch(ModuleType):
    """Also the module `canary`, which pickles may name and nothing may touch."""

    def __init__(self):
        super().__init__("canary")
        self.active, self.breaches = False, []

    def __getattr__(self, name):
        self._note(f"canary.{name}")
        raise AttributeError(name)

    def _note(self, breach):
        if self.active:
            self.breaches.append(breach)

    def find_spec(self, name, *_):
        if not name.startswith(_MAY_IMPORT):
            self._note(f"import {name}")

    def audit(self, event, arguments):
        if self.active and event not in _HARMLESS and not _finding_a_zone(sys._getframe()):
            self._note(event)

    def profile(self, frame, event, _):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        name = frame.f_code.co_name
        allowed = package in _MAY_CALL or name == "_handle_fromlist"  # Our own `from` statements.
        if event == "call" and not allowed and not _finding_a_zone(frame):
            self._note(f"a call of {name} in {package}")


def _finding_a_zone(frame):
    while frame and not frame.f_globals.get("__name__", "").startswith("zoneinfo"):
        frame = frame.f_back
    return frame is not None


_WATCH = sys.modules["canary"] = _Watch()
sys.meta_path.insert(0, _WATCH)
sys.addaudithook(_WATCH.audit)


@contextmanager
def watched(most_memory=None):
    """With `most_memory`, every call and allocation is followed too, which is slow."""
    if most_memory:
        tracemalloc.start()
        sys.setprofile(_WATCH.profile)
    _WATCH.active, _WATCH.breaches = True, []
    try:
        yield
    finally:
        _WATCH.active = False
        sys.setprofile(None)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert not _WATCH.breaches, _WATCH.breaches
        assert peak <= (most_memory or 0), f"{peak:,} bytes"
