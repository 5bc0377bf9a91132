"""Avro schemas, and rows for them in every encoding that the format allows."""

from copy import deepcopy

from tests.avro.kit import array, logical, long, record, sized

_PLAIN = ("long", "string", "null", "boolean", "int", "float", "double", "bytes")
_TIMES = ("time-micros", "timestamp-millis", "timestamp-micros", "timestamp-nanos")
_LOGICAL = (
    *map(logical, _TIMES),
    *(logical(f"local-{name}") for name in _TIMES[1:]),
    *(logical(name, "int") for name in ("date", "time-millis")),
    logical("uuid", "string"),
    logical("big-decimal", "bytes"),
    logical("decimal", "bytes", precision=20, scale=3),
    logical("decimal", "fixed", size=4, precision=9, scale=9),
    logical("uuid", "fixed", size=16),
    logical("duration", "fixed", size=12),
)
_UUID = b"00112233-4455-6677-8899-aabbccddeeff"
_ATTRIBUTES = ("type", "name", "namespace", "fields", "items", "values", "symbols", "size")
_ATTRIBUTES += ("logicalType", "precision", "scale", "default", "aliases", "tfr.name", "doc")
_ODD_VALUES = (
    *(None, True, 0, -1, 1.5, 16, 2**31, 2**70, float("nan"), "", "n0", "a.n0", "d", "\ud800"),
    *("null", "int", "record", "error", "fixed", "decimal", "uuid", "date", "a/b", [], {}, [[]]),
    *(["A", "A"], ["null", "null"], [1], ["\ud800"], {"type": {"type": "int"}}, array("n0")),
)


def spoil(schema, choices):
    """Sets or removes one attribute, or one branch, anywhere in `schema`."""
    holders = [schema]
    for holder in holders:
        members = holder.values() if isinstance(holder, dict) else holder
        holders += [member for member in members if member and isinstance(member, dict | list)]
    holder, odd = choices.pick(holders), deepcopy(choices.pick(_ODD_VALUES))
    if isinstance(holder, list):
        holder[choices.below(len(holder))] = odd
    elif choices.one_in(8):
        del holder[choices.pick(list(holder))]
    else:
        holder[choices.pick(_ATTRIBUTES if choices.one_in(2) else list(holder))] = odd


def evolve(schema, choices):
    """Changes one record of `schema` as a reader's schema might."""
    holders = [schema]
    for holder in holders:
        members = holder.values() if isinstance(holder, dict) else holder
        holders += [member for member in members if isinstance(member, dict | list)]
    fields = choices.pick([h for h in holders if isinstance(h, dict) and "fields" in h])["fields"]
    field = choices.pick(fields or [{"name": "none", "type": "null"}])
    type_ = field["type"]
    match choices.below(8):
        case 0:
            fields[:] = [other for other in fields if other is not field]
        case 1:
            fields.reverse()
        case 2:
            fields.insert(0, {"name": "new", "type": ["null", "long"], "default": None})
        case 3:
            field |= {"name": "renamed", "aliases": [field["name"]]}
        case 4:
            field["type"] = type_[::-1][: 1 + choices.below(4)] if type(type_) is list else [type_]
        case 5 if isinstance(type_, dict) and "symbols" in type_:
            type_ |= {"symbols": ["C", "A"], **choices.pick([{}, {"default": "A"}])}
        case 6 if isinstance(type_, dict) and type_["type"] in ("array", "map"):
            type_["items" if "items" in type_ else "values"] = choices.pick(_PLAIN)
        case _:
            field["type"] = choices.pick([choices.pick(_PLAIN), ["null", choices.pick(_PLAIN)]])


class Builder:
    def __init__(self, choices):
        self._choices, self._named, self._count = choices, {}, 0

    def schema(self, depth=3):
        choices = self._choices
        match choices.below(12 if depth else 7):
            case 3:
                chosen = choices.pick(_LOGICAL)
                return self._name(chosen) if "name" in chosen else chosen
            case 4:
                return self._name({"type": "enum", "symbols": ["A", "B", "C"]})
            case 5:
                return self._name({"type": "fixed", "size": choices.below(4)})
            case 6 if self._named:
                return ["null", choices.pick(list(self._named))]
            case 7:
                return array(self.schema(depth - 1))
            case 8:
                return {"type": "map", "values": self.schema(depth - 1)}
            case 9 | 10:
                return self._union(depth)
            case 11:
                return self.record(depth)
        return choices.pick(_PLAIN)

    def record(self, depth=3):
        schema = self._name(record())
        for name in "dbca"[: self._choices.pick([1, 2, 3, 4, 0])]:
            schema["fields"].append({"name": name, "type": self.schema(depth - 1)})
        return schema

    def _name(self, schema):
        name = f"n{len(self._named)}"
        return self._named.setdefault(name, {**schema, "name": name})

    def _union(self, depth):
        branches = {}
        for _ in range(self._choices.pick([1, 1, 2, 3])):
            schema = self.schema(depth - 1)
            for branch in schema if isinstance(schema, list) else [schema]:
                key = branch if isinstance(branch, str) else branch.get("name", branch["type"])
                # A later one may refer to a name that an earlier one defines.
                if key in branches and isinstance(branch, dict) and key in ("array", "map"):
                    branch = self._name(record(x=branch))
                    key = branch["name"]
                branches.setdefault(key, branch)
        return list({**branches, "null": "null"}.values())

    def row(self, schema):
        choices = self._choices
        self._count += 1
        if choices.one_in(100) or self._count > 300:
            return choices.blob(11)
        if isinstance(schema, list):
            index = choices.below(len(schema))
            return long(index) + self.row(schema[index])
        schema = self._named.get(schema, {"type": schema}) if isinstance(schema, str) else schema
        match schema["type"], schema.get("logicalType"):
            case "record", _:
                return b"".join(self.row(field["type"]) for field in schema["fields"])
            case "array", _:
                return self._runs(lambda: self.row(schema["items"]))
            case "map", _:
                return self._runs(lambda: self.row("string") + self.row(schema["values"]))
            case "string", "uuid":
                return sized((choices.blob(2) + _UUID)[:36] if choices.one_in(3) else _UUID)
            case "bytes", "big-decimal":
                return sized(sized(choices.blob(9)) + long(choices.integer(32)))
        return self._scalar(schema)

    def _scalar(self, schema):
        choices, kind = self._choices, schema["type"]
        if kind in ("int", "long"):
            return long(choices.integer(32 if kind == "int" else 64))
        if kind in ("string", "bytes"):
            return sized(choices.text(12).encode() if kind == "string" else choices.blob(10))
        if kind in ("boolean", "enum"):
            return bytes([choices.below(2)]) if kind == "boolean" else long(choices.below(3))
        return choices.exactly({"float": 4, "double": 8}.get(kind, schema.get("size", 0)))

    def _runs(self, item):
        runs = b""
        for _ in range(self._choices.pick([0, 1, 1, 2])):
            items = [item() for _ in range(1 + self._choices.below(3))]
            body = b"".join(items)
            skippable = self._choices.one_in(3)
            runs += long(-len(items)) + sized(body) if skippable else long(len(items)) + body
        return runs + b"\0"
