"""JSON schemas in the flat form that every client accepts: no $ref and no anyOf."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from types import ModuleType
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

Schema = dict[str, Any]


class _Described(GenerateJsonSchema):
    """Describes each field by the string below it, as `use_attribute_docstrings` would.

    That reads the source as each class is defined, which slows every start, and every hook.
    """

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        for model in reversed(schema["cls"].__mro__[:-2]):
            for name, text in _field_docstrings(inspect.getmodule(model)).get(model.__name__, ()):
                described["properties"][name]["description"] = text
        return described


@cache
def _field_docstrings(module: ModuleType) -> dict[str, list[tuple[str, str]]]:
    """By class."""
    return {
        model.name: [
            (ast.unparse(field.target), inspect.cleandoc(ast.literal_eval(below.value)))
            for field, below in pairwise(model.body)
            if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
        ]
        for model in ast.parse(inspect.getsource(module)).body
        if isinstance(model, ast.ClassDef)
    }


def input_schema(arguments: type[BaseModel]) -> Schema:
    schema = arguments.model_json_schema(schema_generator=_Described)
    flat = _flatten(schema, schema.get("$defs", {}), nullable=False)
    flat["properties"]["project"] = flat["properties"].pop("project")  # the least used goes last
    return flat


def output_schema(result: type[BaseModel]) -> Schema:
    schema = result.model_json_schema(mode="serialization")
    schema["properties"]["remarks"] = {"type": "array", "items": {"type": "string"}}
    return _flatten(schema, schema.get("$defs", {}), nullable=True)


def _flatten(schema: Schema, definitions: Schema, *, nullable: bool) -> Schema:
    """An optional argument may be left out or null, so only results need to declare null."""
    schema = {key: value for key, value in schema.items() if key not in ("title", "$defs")}
    if schema.get("default", 0) in (None, []) or schema.get("default") is False:
        del schema["default"]
    if reference := schema.pop("$ref", None):
        schema = definitions[reference.rpartition("/")[2]] | schema
        return _flatten(schema, definitions, nullable=nullable)
    if options := schema.pop("anyOf", None):
        (only,) = (option for option in options if option != {"type": "null"})
        flat = _flatten(only | schema, definitions, nullable=nullable)
        return {"anyOf": [flat, {"type": "null"}]} if nullable else flat
    if "properties" in schema:
        schema.pop("additionalProperties", None)
        schema["properties"] = {
            name: _flatten(field, definitions, nullable=nullable)
            for name, field in schema["properties"].items()
        }
    if "items" in schema:
        schema["items"] = _flatten(schema["items"], definitions, nullable=nullable)
    return schema
