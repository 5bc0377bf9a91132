"""The registry of payload types. Each is imported on first use."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import cast

from tfr_cli.decoders.base import Decoder, DecoderOptions, Encoder
from tfr_cli.errors import UsageError, near_miss

BUILT_IN: dict[str, str] = {
    "bytes": "opaque:BytesDecoder",
    "utf-8": "utf8:Utf8Decoder",
    "json": "json_text:JsonDecoder",
    "pickle": "pickled:PickleDecoder",
    "example": "example:ExampleDecoder",
    "sequence-example": "example:SequenceExampleDecoder",
    "tensor": "tensor:TensorDecoder",
    "event": "event:EventDecoder",
    "proto": "proto:ProtoDecoder",
    "elwc": "elwc:ElwcDecoder",
}
TFDS = "tfds"  # For -d too. It needs a folder's metadata, so it is a step of unpacking.


def decoder_names() -> list[str]:
    """The built-in decoders, then the installed plugins. `auto` chooses one, and is not one."""
    from tfr_cli.decoders.plugins import installed

    return [*BUILT_IN, *sorted(installed().keys() - BUILT_IN.keys())]


@cache
def load_decoder(name: str, options: DecoderOptions) -> Decoder:
    if name in BUILT_IN:
        module, _, class_name = BUILT_IN[name].partition(":")
        return cast(Decoder, getattr(import_module(f"{__name__}.{module}"), class_name)(options))

    from tfr_cli.decoders.plugins import installed, load_plugin

    if entry := installed().get(name):
        return load_plugin(entry, options)
    names = ["auto", *decoder_names(), TFDS]
    meant = near_miss(name, names)
    suggestion = f"Did you mean '{meant}'? " if meant else ""
    raise UsageError(
        f"there is no decoder or encoder named '{name}'",
        f"{suggestion}The choices are {', '.join(names)}.",
    )


def load_encoder(name: str, options: DecoderOptions) -> Encoder:
    if name == "proto" and not options.descriptor:
        raise UsageError(
            "the proto encoder needs to know the message's type",
            "Give --descriptor SET.pb and --message NAME.",
        )
    decoder = None if name == TFDS else load_decoder(name, options)
    if not hasattr(decoder, "encode"):
        raise UsageError(
            f"'{name}' can read payloads but not make them",
            "Choose another --encoder, such as example or json.",
        )
    return cast(Encoder, decoder)
