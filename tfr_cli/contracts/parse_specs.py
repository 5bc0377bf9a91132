"""A contract in the words of other systems: TensorFlow's parse spec, and Spark's schema."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from tfr_cli.contracts.contract import Contract, FeatureRule

# A name, and whether it is a feature list's.
Names = Collection[tuple[str, bool]]

_TENSORFLOW_TYPES = {"int64": "tf.int64", "float": "tf.float32", "bytes": "tf.string"}
_SPARK_TYPES = {"int64": "long", "float": "float"}
_PARSE_EXAMPLE = "tf.io.parse_example(serialized, feature_spec)"
_PARSE_SEQUENCE = "tf.io.parse_sequence_example(serialized, context_features, sequence_features)"


def tensorflow_spec(contract: Contract, mixed: Names) -> list[str]:
    """Lines of Python. No spec can parse the features of `mixed` kinds, so they are left out."""
    features = list(_entries(contract.features, False, mixed))
    if contract.feature_lists or contract.decoder == "sequence-example":
        lists = list(_entries(contract.feature_lists, True, mixed))
        body = [*_table("context_features", features), *_table("sequence_features", lists)]
        call, result = _PARSE_SEQUENCE, "the context, the feature lists and their lengths"
    else:
        body, call, result = _table("feature_spec", features), _PARSE_EXAMPLE, "their features"
    return [
        "import tensorflow as tf",
        "",
        *body,
        "",
        "def parse(serialized):",
        f'    """Takes a batch of records, and gives {result}."""',
        f"    return {call}",
    ]


def _table(variable: str, entries: list[str]) -> list[str]:
    return [f"{variable} = {{", *(f"    {entry}" for entry in entries), "}", ""]


def _entries(rules: dict[str, FeatureRule], is_list: bool, mixed: Names) -> Iterator[str]:
    for name, rule in rules.items():
        if (name, is_list) in mixed:
            yield f"# {_quoted(name)} is left out: it has several kinds, and no spec parses them."
        elif rule.type is None:
            yield f"{_quoted(name)}: tf.io.VarLenFeature(tf.string),  # It never has a kind."
        else:
            yield f"{_quoted(name)}: {_tensorflow_feature(rule, is_list)},"


def _quoted(name: str) -> str:
    """A literal, in which `repr` has escaped whatever is not printable."""
    literal = repr(name)
    return literal if '"' in name else f'"{literal[1:-1]}"'


def _tensorflow_feature(rule: FeatureRule, is_list: bool) -> str:
    """What is sometimes missing is sparse, since a default would be a value made up."""
    dtype, length = _TENSORFLOW_TYPES[str(rule.type)], rule.min_length
    if not length or length != rule.max_length or not (rule.required or is_list):
        return f"tf.io.VarLenFeature({dtype})"
    shape = [] if length == 1 else [length]
    if not is_list:
        return f"tf.io.FixedLenFeature({shape}, {dtype})"
    missing = "" if rule.required else ", allow_missing=True"
    return f"tf.io.FixedLenSequenceFeature({shape}, {dtype}{missing})"


def spark_schema(contract: Contract, binary: Names) -> dict[str, Any]:
    """A StructType, in the JSON form that `StructType.fromJson` takes."""
    fields = [
        {
            "name": name,
            "type": _spark_type(rule, is_list, (name, is_list) in binary),
            "nullable": not rule.required,
            "metadata": {},
        }
        for is_list, rules in ((False, contract.features), (True, contract.feature_lists))
        for name, rule in rules.items()
    ]
    return {"type": "struct", "fields": fields}


def _spark_type(rule: FeatureRule, is_list: bool, binary: bool) -> Any:
    """The connectors fail on, or silently cut, a scalar that ever has another length."""

    def array(items: Any) -> Any:
        return {"type": "array", "elementType": items, "containsNull": True}

    value = _SPARK_TYPES.get(str(rule.type), "binary" if binary else "string")
    if is_list:
        return array(array(value))
    return value if rule.min_length == rule.max_length == 1 else array(value)
