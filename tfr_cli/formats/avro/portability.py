"""What other readers refuse or misread in an Avro file that is sound."""

from __future__ import annotations

import json
from collections.abc import Iterator

from tfr_cli.errors import Place, Problem
from tfr_cli.formats.avro.container.codecs import CODECS
from tfr_cli.formats.avro.container.header import Header
from tfr_cli.formats.base import OpenInput
from tfr_cli.model.avro_schema.graph import ParsedSchema
from tfr_cli.model.avro_schema.json_values import invalid_defaults

_Finding = tuple[str, str, str]  # A topic, a message and a hint.
_MEND_SCHEMA = "Write the file again with a corrected schema."
_BEAM_DECOMPRESSES = (".gz", ".deflate", ".bz2", ".zst", ".zstd", ".xz", ".lzma")


def warnings(
    source: OpenInput, header: Header, parsed: ParsedSchema, out_of_range: bool
) -> list[Problem]:
    findings = [*_in_file(source, header), *_in_schema(header, parsed)]
    if out_of_range:
        message = "a date, time or UUID is out of its type's range, and fastavro and Beam may raise"
        findings.append(("range", message, "Correct the value; `tfr cat` prints it as stored."))
    place = Place(source.input.path)
    return [
        Problem("portability", message, hint, place, topic=f"avro-{topic}")
        for topic, message, hint in findings
    ]


def _in_file(source: OpenInput, header: Header) -> Iterator[_Finding]:
    if source.compression != "none":
        yield (
            "wrapped",
            f"Java, Spark and fastavro cannot read Avro with {source.compression} around it",
            "Compress the blocks instead: `tfr convert --codec deflate`.",
        )
    elif source.input.path.lower().endswith(_BEAM_DECOMPRESSES):
        yield (
            "suffix",
            "Beam would try to decompress this plain Avro file, because of its suffix",
            "Rename it to end in .avro.",
        )
    if header.codec not in CODECS:
        yield (
            "codec",
            f"the codec '{header.codec}' is not part of Avro, and Java and Spark refuse it",
            "Rewrite the file with `tfr convert --codec deflate`.",
        )
    for key, value in header.metadata.items():
        name = key.encode(errors="surrogateescape")
        if not _is_utf8(name) or not _is_utf8(value):
            shown = name.decode(errors="replace")
            yield (
                "metadata",
                f"the metadata entry '{shown}' is not UTF-8, so fastavro and Beam cannot open it",
                "Have the writer store that entry as text, such as base64.",
            )


def _in_schema(header: Header, parsed: ParsedSchema) -> Iterator[_Finding]:
    if names := parsed.illegal_names:
        more = f" (and {len(names) - 1} more)" if len(names) > 1 else ""
        yield (
            "name",
            f"the name '{names[0]}'{more} is illegal in Avro, and Java's schema parser refuses it",
            "Use only letters, digits and underscores in names, and do not start with a digit.",
        )
    for flaw in map(str, parsed.flaws[:1]):
        yield "schema", f"Java and Spark refuse the schema: {flaw}", _MEND_SCHEMA
    for flaw in invalid_defaults(parsed)[:1]:
        yield "default", f"fastavro and Beam refuse the schema: {flaw}", _MEND_SCHEMA
    for flaw in parsed.invalid_logical[:1]:
        yield "logical", f"{flaw}, so it is read as stored, and fastavro may raise", _MEND_SCHEMA
    constants: list[str] = []
    json.loads(header.schema, parse_constant=constants.append)
    for constant in constants[:1]:
        message = f"the schema holds a bare {constant}, which is not JSON, and Java refuses it"
        yield "json", message, "`tfr convert` writes the file again with that value quoted."


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
