"""Everything that a user's program may rely on, as lines of text.

`PYTHONPATH=tests python -m support.surface` adds what is new to the record. It never takes a line out.
"""

import inspect
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Union, get_args, get_origin, get_type_hints

import click

import medphrase
from medphrase.cli.main import main
from medphrase.cli.mcp import Tools
from medphrase.engines import mappings
from medphrase.engines.base import ROLES
from medphrase.engines.server import templates
from medphrase.web import api
from medphrase.web.pages import routes

RECORD = Path(__file__).parents[1] / "promises" / "surface.txt"
_PROTOCOLS = ("__enter__", "__exit__", "__iter__")


def recorded():
    return set(RECORD.read_text().splitlines())


def present():
    return {*_python(), *_commands(main, "medphrase"), *_routes(), *_mapped_fields(), *_other_names()}


def _python():
    for name in medphrase.__all__:
        yield f"name {name}"
        if inspect.isfunction(value := getattr(medphrase, name)):
            yield from calls(name, value)
        elif not inspect.isclass(value):  # a limit or a type alias
            continue
        elif issubclass(value, Exception):
            yield from (f"error {name} is {base.__name__}" for base in value.__mro__[1:-3])
        else:
            yield from _members(name, value)


def _members(name, kind):
    if is_dataclass(kind):
        yield from json_fields(name, kind)
    elif kind is medphrase.Deadline:  # the one class that users construct
        yield from calls(name, kind.__init__)
    for member, _ in inspect.getmembers(kind, lambda each: isinstance(each, property)):
        yield f"name {name}.{member}"
    for member, method in inspect.getmembers(kind, inspect.isfunction):
        if not member.startswith("_"):
            yield from calls(f"{name}.{member}", method)
        elif member in _PROTOCOLS:
            yield f"name {name}.{member}"


def calls(name, function):
    """The first line changes if an argument comes to be needed."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    needed = (each.name for each in parameters if each.default is each.empty and each.kind != each.VAR_KEYWORD)
    yield f"call {name}({', '.join(needed)})"
    for place, each in enumerate(parameters, 1):
        if each.kind == each.VAR_KEYWORD:
            (keywords,) = get_args(get_type_hints(function)[each.name])
            yield from (f"call {name} takes {keyword}" for keyword in keywords.__annotations__)
        else:
            yield f"call {name} takes {each.name}" + f"={each.default!r}" * (each.default is not each.empty)
        if each.kind == each.POSITIONAL_OR_KEYWORD:
            yield f"call {name} takes {each.name} as argument {place}"


def json_fields(path, kind):
    """By their paths, since the classes of nested results have no public names."""
    inner = [each for each in get_args(kind) if each not in (NoneType, Ellipsis)]
    if is_dataclass(kind):
        hints = get_type_hints(kind)
        for field in fields(kind):
            yield from json_fields(f"{path}.{field.name}", hints[field.name])
    elif get_origin(kind) in (Union, UnionType):
        for each in inner:
            yield from json_fields(path + "?" * (NoneType in get_args(kind)), each)
    elif inner:
        for each in inner[-1:] if get_origin(kind) is dict else inner:
            yield from json_fields(path + ("{}" if get_origin(kind) is dict else "[]"), each)
    else:
        yield f"field {path}: {kind.__name__}"


def _commands(command, name):
    yield f"command {name}" + "".join(f" {each.make_metavar(None)}" for each in command.params if each.required)
    for each in command.params:
        for spelling in each.opts if isinstance(each, click.Option) else ():
            yield f"command {name} {spelling}" + " VALUE" * (not each.is_flag) + "..." * each.multiple
            yield from (f"command {name} {spelling} {choice}" for choice in getattr(each.type, "choices", ()))
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{name} {word}")


def _routes():
    for route in (*api.router().routes, *routes.router().routes):
        yield from (f"route {method} {route.path}" for method in route.methods)
    for route in api.router().routes:
        yield from (f"route {route.path}?{each['name']}" for each in route.openapi_extra.get("parameters", ()))
        if route.response_model:
            yield from _reply(route.path, route.response_model)
    yield from json_fields("/api error", api.Problem)


def _reply(path, result):
    for kind in get_args(result) if get_origin(result) is UnionType else [result]:
        (row,) = get_args(kind) or [kind]
        if row.__name__ in medphrase.__all__:
            yield f"route {path} gives {'a list of ' * (row is not kind)}{row.__name__}"
        else:
            yield from json_fields(path, kind)


def _mapped_fields():
    definitions = {role: mappings.definition(role)["mappings"] for role in ROLES}
    for role, definition in (definitions | {"enriched": mappings.definition("enriched")}).items():
        for path, mapping in mappings.fields(properties := definition["properties"]).items():
            marks = *mapping.get("meta", ()), *properties[path.partition(".")[0]].get("meta", ())
            if "private" not in marks and mapping["type"] != "alias":  # which can have no `meta`
                yield from (
                    f"mapping {role} {path}.{name}: {each['type']}" for name, each in mapping.get("fields", {}).items()
                )
                yield f"mapping {role} {path}: {mapping['type']}"
                if mapping.get("index", True):
                    yield f"mapping {role} {path} can be searched"
                if mapping.get("doc_values", mapping["type"] not in ("text", "rank_features")):
                    yield f"mapping {role} {path} can be counted"


def _other_names():
    yield from (f"template {name}" for name in templates.NAMES)
    for name, tool in inspect.getmembers(Tools, inspect.isfunction):
        if not name.startswith("_"):
            yield from (line for line in calls(f"mcp.{name}", tool) if " as argument " not in line)


if __name__ == "__main__":
    RECORD.touch()
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | present())))
