"""Says how to add an extra to this installation of tfr."""

import json
from importlib import metadata
from pathlib import Path

_NAME = "tfr-cli"


def install_hint(extra: str) -> str:
    return (
        f"Install tfr again with the '{extra}' extra: `pip install {_requirement(extra)}`. "
        "If you used uv or pipx, write `uv pip install`, `uv tool install` or "
        "`pipx install --force` in place of `pip install`, and list every extra that you need."
    )


def _requirement(extra: str) -> str:
    """It names the source that tfr came from, since an index may give the name to someone else."""
    source_folder = f"--editable '{Path(__file__).parent.parent}[{extra}]'"
    # A build leaves an .egg-info in the source folder, which no installer wrote.
    installed = (one for one in metadata.distributions(name=_NAME) if one.read_text("INSTALLER"))
    if not (package := next(installed, None)):
        return source_folder
    if not (text := package.read_text("direct_url.json")):
        return f"'{_NAME}[{extra}]'"
    origin = json.loads(text)
    if origin.get("dir_info", {}).get("editable"):
        return source_folder
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"'{_NAME}[{extra}] @ {url}'"
