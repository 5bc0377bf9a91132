import json

import pytest

from tests.support import tfr


class Folder:
    """Runs tfr in a folder of its own, on files given as text or as rows."""

    def __init__(self, path):
        self.path = path

    def __call__(self, command, *more, **options):
        return tfr(*command.split(), *more, cwd=self.path, **options)

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, content):
        if isinstance(content, dict):
            content = json.dumps(content)
        elif isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def examples(self, name, *options, **more):
        """The rows of `name` once converted to TFRecord."""
        self(f"convert {name} -f -o out.tfrecord", *options, **more)
        return self("cat out.tfrecord").rows

    def refused(self, command, *words, code=1):
        run = self(command, code=code)
        assert all(word in run.err for word in words), run.err
        assert not list(self.path.glob("refused*"))


@pytest.fixture
def here(tmp_path):
    return Folder(tmp_path)
