"""What every service is built from. The types of arguments and fields are in `values`."""

from .context import Context, Json, Nested, Record, ToolError
from .editing import amended, edits
from .listing import Page, Query, folded, found_in, has, one_of, paged, preview, within
from .service import Service, about

__all__ = [
    "Context",
    "Json",
    "Nested",
    "Page",
    "Query",
    "Record",
    "Service",
    "ToolError",
    "about",
    "amended",
    "edits",
    "folded",
    "found_in",
    "has",
    "one_of",
    "paged",
    "preview",
    "within",
]
