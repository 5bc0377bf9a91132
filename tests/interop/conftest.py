"""Beside an oracle, the command runs as it was installed, in a process of its own."""

import os

from tests.support import TFR

os.environ["TFR_COMMAND"] = TFR
