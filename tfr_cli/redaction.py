"""Keeps the passwords and signatures in URLs out of every message and report."""

import re

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+://"
# A URL in a sentence ends before a space, and before the signs that close the sentence or a quote.
_URL_IN_TEXT = _SCHEME + r"""\S*[^\s.,:;'"`)]"""
_WEB = ("http", "https")
# Here a user with no password is part of the address: Azure's container@account, and git@host.
_USER_IN_ADDRESS = ("abfs", "abfss", "wasb", "wasbs", "git+ssh")
_NAMES_AN_INPUT = r"versionId=[^&]*"  # Of an S3 object. It grants nothing.


def without_secrets(path: str) -> str:
    """A URL without its user part and its query. Any other path stays as it is."""
    if "://" not in path or not re.match(_SCHEME, path) or not re.search("[@?#]", path):
        return path
    from urllib.parse import urlsplit

    scheme, _, rest = path.partition("://")
    kind = scheme.lower()
    try:
        parts = urlsplit(path, allow_fragments=False)
        parts.port  # noqa: B018 (it raises unless it is a number)
    except ValueError:  # A password holds a slash, a ? or a bracket that was not escaped.
        return f"{scheme}://{re.split('[?#]', rest.rpartition('@')[2])[0]}"
    user, _, host = parts.netloc.rpartition("@")
    if kind in _USER_IN_ADDRESS and ":" not in user:
        host = parts.netloc
    if kind in _WEB:
        number = re.fullmatch(r"#\d+", parts.query)  # See `numbered`.
        return f"{scheme}://{host}{parts.path}".partition("#")[0] + (
            f"?{number[0]}" if number else ""
        )
    # In a bucket, a ? is a wildcard or part of a name, unless a setting follows it.
    is_setting = re.match(r"[\w.%-]+=", parts.query) and not re.fullmatch(
        _NAMES_AN_INPUT, parts.query
    )
    if is_setting:
        return f"{scheme}://{host}{parts.path}"
    return f"{scheme}://{host}{rest[len(parts.netloc) :]}"


def numbered(shown: str, number: int) -> str:
    """The name for one of several URLs that differ only in what is left out."""
    return f"{shown}?#{number}"


def redacted(text: str) -> str:
    """`text`, with each URL in it as `without_secrets` gives it."""
    if "://" not in text:
        return text
    return re.sub(_URL_IN_TEXT, lambda url: without_secrets(url[0]), text)
