"""A pydantic model as a JSON Schema that admits what the model's validation does."""

import functools
from importlib import import_module
from typing import Any

_DECIMAL = r"^-?[0-9]+(\.[0-9]+)?$"
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"[0-2][0-9]:[0-5][0-9](:[0-5][0-9](\.[0-9]{1,6})?)?"
_OFFSETS = {None: "(Z|[+-][0-9]{2}:[0-9]{2})?", "naive": ""}


def _moment(pattern: str, format: str, core: dict[str, Any]) -> dict[str, str]:
    """The standard's formats demand an offset, which documents seldom give."""
    offset = _OFFSETS.get(core.get("tz_constraint"))
    if offset is None:
        return {"type": "string", "format": format}
    return {"type": "string", "pattern": f"^{pattern}{offset}$"}


@functools.cache
def _generator() -> type:
    methods = {
        # As a number, it would pass through a float.
        "decimal_schema": lambda _, core: {"type": "string", "pattern": _DECIMAL},
        "datetime_schema": lambda _, core: _moment(f"{_DATE}T{_TIME}", "date-time", core),
        "time_schema": lambda _, core: _moment(_TIME, "time", core),
    }
    return type("Generator", (import_module("pydantic.json_schema").GenerateJsonSchema,), methods)


@functools.lru_cache(maxsize=256)
def schema_of(model: Any) -> Any:
    return model.model_json_schema(schema_generator=_generator())
