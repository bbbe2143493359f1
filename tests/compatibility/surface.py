"""Everything that a program can be written against, as plain data.

`accepts` is a JSON schema of what the caller may send, and `returns` one of what it gets back.
"""

import inspect
import tempfile
from typing import get_type_hints

import typer.main
from pydantic import BaseModel, TypeAdapter

import keepwell
from keepwell.cli.app import app
from keepwell.importers.reading import FORMAT_NAMES
from keepwell.server.http.app import build_app
from keepwell.server.prompts import PROMPTS
from keepwell.server.resources import RESOURCES
from keepwell.server.tools import TOOLS
from keepwell.service.runtime import Service
from keepwell.settings import Settings, load_settings

# Wording may change freely, and a default can be a path on the machine that reads it.
NO_PROMISE = ("title", "description", "default", "$defs")


def surface():
    return {
        **_tools(),
        **_resources_and_prompts(),
        **dict(_commands(typer.main.get_command(app), "keepwell")),
        **{f"import format {name}": {} for name in FORMAT_NAMES},
        **_routes(),
        "settings": {"accepts": plain(Settings.model_json_schema())},
        **_python(),
    }


def plain(schema, definitions=None):
    """With each reference replaced by what it refers to."""
    definitions = schema.get("$defs", definitions)
    if "$ref" in schema:
        return plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    kept = {key: value for key, value in schema.items() if key not in NO_PROMISE}
    for key in ("items", "additionalProperties", "propertyNames"):
        if isinstance(kept.get(key), dict):
            kept[key] = plain(kept[key], definitions)
    if "anyOf" in kept:
        kept["anyOf"] = [plain(option, definitions) for option in kept["anyOf"]]
    if "properties" in kept:
        kept["properties"] = {k: plain(v, definitions) for k, v in kept["properties"].items()}
    return kept


def _object(properties, required=()):
    return {"type": "object", "properties": properties, "required": sorted(required)}


def _tools():
    declared = (tool.declaration() for tool in TOOLS.values())
    return {
        f"tool {tool.name}": {
            "accepts": plain(tool.input_schema),
            "returns": plain(tool.output_schema),
        }
        for tool in declared
    }


def _resources_and_prompts():
    found = {}
    for resource in RESOURCES.values():
        uri, _, query = resource.template.partition("{?")
        names = filter(None, query.rstrip("}").split(","))
        found[f"resource {uri}"] = {"accepts": _object({name: {} for name in names})}
    for prompt in PROMPTS.values():
        arguments = prompt.declaration().arguments
        required = [argument.name for argument in arguments if argument.required]
        found[f"prompt {prompt.name}"] = {
            "accepts": _object({argument.name: {} for argument in arguments}, required)
        }
    return found


def _commands(command, path):
    properties, required = {}, []
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        positional = parameter in arguments
        names = [*parameter.opts, *parameter.secondary_opts]
        names = [f"argument {arguments.index(parameter) + 1}"] if positional else names
        properties |= dict.fromkeys(names, _parameter(parameter))
        required += names[:1] if parameter.required else []
    yield f"command {path}", {"accepts": _object(properties, required)}
    for name, child in getattr(command, "commands", {}).items():
        yield from _commands(child, f"{path} {name}")


def _parameter(parameter):
    if getattr(parameter, "is_flag", False):
        return {"type": "boolean"}
    schema = plain(TypeAdapter(parameter.type_descriptor.annotation).json_schema())
    repeats = schema.get("type") == "array"
    one = schema["items"] if repeats else schema
    for ours, theirs in (("minimum", "min"), ("maximum", "max")):
        if (bound := getattr(parameter, theirs, None)) is not None:
            one[ours] = bound
    options = [one]
    if one.get("type") == "string" and "enum" not in one:
        options.append({"type": "number"})  # on a command line, a number is text too
    return {"anyOf": [*options, {"type": "array"}] if repeats else options}


def _routes():
    http = {
        "public_url": "https://memory.example",
        "oauth": {"issuer": "https://issuer.example", "audience": "keepwell"},
    }
    with (
        tempfile.TemporaryDirectory() as home,
        Service(load_settings(home=home, user="ana", http=http)) as service,
    ):
        routes = build_app(service, host="127.0.0.1", port=0).routes
    return {
        f"route {method} {route.path}": {} for route in routes for method in route.methods or ["*"]
    }


def _python():
    found = {f"python keepwell.{name}": {} for name in keepwell.__all__}
    for name, method in inspect.getmembers(keepwell.Memory, inspect.isfunction):
        if not name.startswith("_") or name.endswith("__"):
            found[f"python Memory.{name}"] = _signature(method)
    return found


def _signature(method):
    """What it takes as `**options` are the arguments of its tool, or the settings."""
    hints, properties, required = get_type_hints(method), {}, []
    for position, parameter in enumerate(inspect.signature(method).parameters.values()):
        if position == 0 or parameter.kind is parameter.VAR_POSITIONAL:
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            properties["**"] = {}
            continue
        schema = plain(TypeAdapter(hints[parameter.name]).json_schema())
        properties[parameter.name] = schema
        if parameter.kind is not parameter.KEYWORD_ONLY:
            properties[f"argument {position}: {parameter.name}"] = {}
        required += [parameter.name] if parameter.default is parameter.empty else []
    described = {"accepts": _object(properties, required)}
    result = hints.get("return")
    if inspect.isclass(result) and issubclass(result, BaseModel):
        described["returns"] = plain(result.model_json_schema(mode="serialization"))
    return described
