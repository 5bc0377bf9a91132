"""The hint for a missing extra leads back to where tfr came from."""

import json
from importlib import metadata

import pytest

from tests.support import ROOT
from tfr_cli.errors import UsageError, require_extra

GIT = {"url": "ssh://git@code.test/tfr.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("origin", "requirement"),
    [
        (None, "'tfr-cli[sql]'"),
        (GIT, "'tfr-cli[sql] @ git+ssh://git@code.test/tfr.git@abc'"),
        ({"url": "file:///src/tfr", "dir_info": {}}, "'tfr-cli[sql] @ file:///src/tfr'"),
        ({"url": "file:///x", "dir_info": {"editable": True}}, f"--editable '{ROOT}[sql]'"),
    ],
)
def test_the_hint_names_the_source(tmp_path, monkeypatch, origin, requirement):
    (tmp_path / "INSTALLER").write_text("pip")
    if origin:
        (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.setattr(
        metadata, "distributions", lambda name: [metadata.Distribution.at(tmp_path)]
    )
    with pytest.raises(UsageError) as refusal:
        require_extra("sql", "no_such_module", "it", "DuckDB")
    hint = refusal.value.problem.hint
    assert f"`pip install {requirement}`" in hint
    assert "`uv tool install`" in hint and "`pipx install --force`" in hint
