"""Where today's tfr differs from the release on purpose.

Each pattern is matched against a command of cases.py, as a shell matches names. A command that
matches may differ in its output, but in its exit code only if it is also in CHANGED_EXITS. New keys
in a JSON report need no entry.
"""

CHANGED_OUTPUT = {
    "cat *--raw *-n 1 -o *.jpg": "One value goes to a file of that name, and not to a folder.",
}
CHANGED_EXITS = {}
