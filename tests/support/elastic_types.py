"""Checks a JSON value against a type of Elastic's specification.

It is stricter than the specification, which leaves room for plugins: an unknown setting, query or field type is a
problem here, since from us it can only be a slip.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

SETTINGS = "indices._types.IndexSettings"
PRIMITIVES = {
    "_builtins.string": (str,),
    "_builtins.boolean": (bool,),
    "_builtins.number": (int, float),
    "_builtins.null": (type(None),),
    # The specification makes these plain numbers, which would let a size of 2.5 through.
    **{f"_types.{name}": (int,) for name in ("byte", "short", "integer", "long", "uint", "ulong")},
}


class Problem(NamedTuple):
    where: tuple[str | int, ...]
    what: str
    depth: int = 0  # levels below `where` that the check reached

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.where))}: {self.what}"


@dataclass
class Shape:
    """An object type, with all that it inherits."""

    properties: dict[str, dict] = field(default_factory=dict)  # by name and by alias
    required: set[str] = field(default_factory=set)
    shortcut: str | None = None  # the property that a bare value stands for
    is_container: bool = False  # holds exactly one of its variants, as a query does
    other_type: dict | None = None  # of properties that the user names
    needs_one_other: bool = False  # as `terms` needs one field
    allows_null: bool = False


class Types:
    """The specification's types, and the ways in which a JSON value fails to be of one."""

    def __init__(self, definitions: list[dict]):
        self.definitions = {full_name(definition["name"]): definition for definition in definitions}
        self._shapes: dict[str, Shape] = {}
        self._variants: dict[str, dict[str, dict]] = {}

    def problems(self, value, expected: dict, where: tuple) -> Iterator[Problem]:
        match expected["kind"]:
            case "instance_of":
                yield from self._instance(value, expected, where)
            case "union_of":
                yield from nearest_miss(self.problems(value, option, where) for option in expected["items"])
            case "array_of" if isinstance(value, list):
                for position, item in enumerate(value):
                    yield from self.problems(item, expected["value"], (*where, position))
            case "array_of":
                yield mismatch(where, "an array", value)
            case "dictionary_of" if isinstance(value, dict):
                if expected["singleKey"] and len(value) != 1:
                    yield _not_one(where, "key", list(value))
                for key, item in value.items():
                    yield from self.problems(key, expected["key"], (*where, key))
                    yield from self.problems(item, expected["value"], (*where, key))
            case "dictionary_of":
                yield mismatch(where, "an object", value)
            case "literal_value":
                if value != expected["value"]:
                    yield mismatch(where, repr(expected["value"]), value)
            case "user_defined_value":
                pass
            case kind:
                raise NotImplementedError(kind)

    def _instance(self, value, expected: dict, where: tuple) -> Iterator[Problem]:
        name = full_name(expected["type"])
        if name in PRIMITIVES:
            if type(value) not in PRIMITIVES[name]:  # not isinstance: to Python, True is an int
                yield mismatch(where, expected["type"]["name"], value)
            return
        if name not in self.definitions:  # a request's own generic parameter: the user's document
            return
        definition = self._definition(expected)
        if definition["kind"] == "enum":
            members = [spelling for member in definition["members"] for spelling in spellings(member)]
            if (json.dumps(value) if isinstance(value, bool) else value) not in members:
                yield mismatch(where, f"one of {', '.join(members)}", value)
        elif definition["kind"] != "type_alias":
            yield from self._object(_nested(value) if name == SETTINGS else value, self._shape(expected), where)
        elif definition.get("variants", {}).get("kind") == "internal_tag":
            yield from self._tagged(value, definition, where)
        else:
            yield from self.problems(value, definition["type"], where)

    def _tagged(self, value, union: dict, where: tuple) -> Iterator[Problem]:
        """A union in which one property, usually `type`, says which member is meant."""
        if not isinstance(value, dict):
            yield mismatch(where, "an object", value)
            return
        tag = union["variants"]["tag"]
        chosen = value.get(tag, union["variants"].get("defaultTag"))
        if variant := self._variants_by_tag(union).get(str(chosen)):
            yield from self.problems({**value, tag: chosen}, variant, where)
        else:
            yield mismatch((*where, tag), f"a kind of {union['name']['name']}", chosen)

    def _object(self, value, shape: Shape, where: tuple) -> Iterator[Problem]:
        if not isinstance(value, dict):
            if shape.shortcut:
                yield from self.problems(value, shape.properties[shape.shortcut]["type"], where)
            else:
                yield mismatch(where, "an object", value)
            return
        for key, item in value.items():
            expected = shape.properties[key]["type"] if key in shape.properties else shape.other_type
            if expected is None:
                yield Problem((*where, key), "unknown property")
            elif item is not None or not shape.allows_null:
                yield from self.problems(item, expected, (*where, key))
        given = {shape.properties[key]["name"] for key in value if key in shape.properties}
        for name in sorted(shape.required - given):
            yield Problem((*where, name), "required but missing")
        if shape.is_container:
            variants = [key for key in value if not shape.properties.get(key, {}).get("containerProperty")]
            if len(variants) != 1:
                yield _not_one(where, "variant", variants)
        elif shape.needs_one_other and len(others := [key for key in value if key not in shape.properties]) != 1:
            yield _not_one(where, "field", others)

    def _definition(self, instance: dict) -> dict:
        """The definition of a type, with the instance's arguments in place of its generic parameters."""
        definition = self.definitions[full_name(instance["type"])]
        if "generics" not in instance:
            return definition
        return _substitute(
            definition, dict(zip(map(full_name, definition["generics"]), instance["generics"], strict=True))
        )

    def _shape(self, instance: dict) -> Shape:
        key = full_name(instance["type"]) + repr(instance.get("generics"))
        if key not in self._shapes:
            self._shapes[key] = shape = Shape()
            self._inherit(shape, instance)
            shape.required = {member["name"] for member in shape.properties.values() if member["required"]}
            shape.allows_null = instance["type"]["namespace"] == "indices._types"  # null resets a setting
        return self._shapes[key]

    def _inherit(self, shape: Shape, instance: dict) -> None:
        definition = self._definition(instance)
        if "inherits" in definition:
            self._inherit(shape, definition["inherits"])
        for member in definition.get("body", definition).get("properties", []):  # a request keeps them in its body
            shape.properties |= dict.fromkeys(spellings(member), member)
        shape.shortcut = definition.get("shortcutProperty", shape.shortcut)
        shape.is_container |= definition.get("variants", {}).get("kind") == "container"
        for behavior in definition.get("behaviors", []):
            if behavior["type"]["name"].startswith("AdditionalPropert") and full_name(instance["type"]) != SETTINGS:
                shape.other_type = behavior["generics"][1]
                shape.needs_one_other = behavior["type"]["name"] == "AdditionalProperty"

    def _variants_by_tag(self, union: dict) -> dict[str, dict]:
        name = full_name(union["name"])
        if name not in self._variants:
            self._variants[name] = {
                self._shape(variant).properties[union["variants"]["tag"]]["type"]["value"]: variant
                for variant in union["type"].get("items", [union["type"]])
            }
        return self._variants[name]


def full_name(reference: dict) -> str:
    return f"{reference['namespace']}.{reference['name']}"


def instance_of(name: str) -> dict:
    namespace, _, name = name.rpartition(".")
    return {"kind": "instance_of", "type": {"namespace": namespace, "name": name}}


def spellings(member: dict) -> list[str]:
    return [member["name"], *member.get("aliases", [])]


def _substitute(node, arguments: dict[str, dict]):
    if isinstance(node, list):
        return [_substitute(item, arguments) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("kind") == "instance_of" and full_name(node["type"]) in arguments:
        return arguments[full_name(node["type"])]
    return {key: _substitute(item, arguments) for key, item in node.items()}


def _nested(settings):
    """Settings may be dotted: `{"a.b": 1, "a.c": 2}` means `{"a": {"b": 1, "c": 2}}`."""
    if not isinstance(settings, dict):
        return settings
    groups = {}
    for key, value in settings.items():
        head, _, rest = key.partition(".")
        value = {rest: value} if rest else value
        both_objects = isinstance(groups.get(head), dict) and isinstance(value, dict)
        groups[head] = groups[head] | value if both_objects else value
    return {key: _nested(value) for key, value in groups.items()}


def nearest_miss(attempts: Iterator[Iterator[Problem]]) -> list[Problem]:
    """Nothing if any attempt is faultless, else the problems of the one that got deepest, as it was likely meant."""
    misses = []
    for attempt in attempts:
        if not (problems := list(attempt)):
            return []
        misses.append(problems)
    return max(misses, key=lambda problems: (max(len(where) + depth for where, _, depth in problems), -len(problems)))


def mismatch(where: tuple, expected: str, value) -> Problem:
    return Problem(where, f"expected {expected}, not {value!r:.80}")


def _not_one(where: tuple, noun: str, keys: list[str]) -> Problem:
    return Problem(where, f"expected exactly one {noun}, not {keys}", depth=1)
