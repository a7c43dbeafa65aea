"""A subagent's reply as JSON that fits the manager's schema."""

import json
import re
from typing import Any

from ..canonical import Json
from ..episode.arguments import parse_arguments
from .errors import ToolError

# No reference and no pattern: the first could reach for an address, and the second could run for ever.
PLAIN = {"type", "enum", "const", "required", "minimum", "maximum"}
PLAIN |= {"minItems", "maxItems", "minLength", "maxLength"}
# Each of these applies only to what its partner leaves. Without the partner it would refuse replies that fit.
REST = {"items": "prefixItems", "additionalProperties": "patternProperties"}
MAX_SCHEMA_CHARS = 20_000


class Shape:
    """Raises ToolError with a message for an agent."""

    def __init__(self, schema: Json) -> None:
        from jsonschema import Draft202012Validator, SchemaError

        if len(text := json.dumps(schema, ensure_ascii=False)) > MAX_SCHEMA_CHARS:
            raise ToolError(f"The schema is longer than {MAX_SCHEMA_CHARS} characters.")
        try:
            Draft202012Validator.check_schema(checked := _pruned(schema))
        except SchemaError as error:
            raise ToolError(f"The schema is not a JSON Schema: {error.message[:200]}.") from None
        self._validator = Draft202012Validator(checked)
        self.request = f"End with a reply that is only JSON, and fits this JSON Schema: {text}"

    def read(self, reply: str) -> Any:
        bare = re.sub(r"\A```\w*|```\Z", "", reply.strip())
        parsed, problem = parse_arguments(f'{{"value": {bare}}}')
        if problem or parsed.keys() != {"value"}:
            raise ToolError("The reply is not JSON.")
        if error := next(self._validator.iter_errors(parsed["value"]), None):
            raise ToolError(f"The reply does not fit the schema: {error.message[:300]}.")
        return parsed["value"]


def _pruned(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key in PLAIN}
    kept |= {key: _pruned(schema[key]) for key in REST if key in schema and REST[key] not in schema}
    if isinstance(schema.get("properties"), dict):
        kept["properties"] = {name: _pruned(each) for name, each in schema["properties"].items()}
    if isinstance(schema.get("anyOf"), list):
        kept["anyOf"] = list(map(_pruned, schema["anyOf"]))
    return kept
