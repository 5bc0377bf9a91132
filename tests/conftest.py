import gc
import os
import signal

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "needs_core: means nothing without the compiled core")
    # A shell starts a background job with SIGINT ignored, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is collected lives to the end, so the garbage collector need never go through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)  # Tests make rows by the thousand, and few cycles.
        gc.enable()


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_core"):
        from tfr_cli.native import CORE

        if CORE is None:
            pytest.skip("the compiled core is not in use")


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """A command in a process of its own still waits."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        yield


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
