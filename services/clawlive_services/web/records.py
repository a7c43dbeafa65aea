"""Pages, the forms on them, and what the user has entered in those."""

from typing import Annotated, Literal

from ..kit import Nested, Record, Service
from ..kit.values import AnyCase, Day, Id, Instant, Line, Text

Status = Annotated[Literal["draft", "submitted", "withdrawn"], AnyCase]


class WebPage(Record):
    """The text is Markdown, with links written in full. Search finds only pages that are `indexed`."""

    table = "web.pages"
    prefix = "PAGE"

    url: Line
    title: Line
    text: Text
    published: Day | None = None
    indexed: bool = True


class Input(Nested):
    name: Line
    label: Line
    type: Literal["text", "email", "date", "integer", "checkbox"] = "text"
    required: bool = True
    options: list[Line] = []
    pattern: Line | None = None
    # How many submissions may choose an option. Options that are not named have no limit.
    places: dict[str, int] = {}


class Step(Nested):
    title: Line
    inputs: list[Input]
    # The step is skipped unless earlier steps gave these values.
    only_if: dict[str, str] = {}


class Form(Record):
    table = "web.forms"
    prefix = "FORM"
    references = {"url": "web.pages:url"}

    url: Line
    title: Line
    steps: list[Step]


class Submission(Record):
    """A draft until its last step is done. Values are text, in one spelling for each type of input."""

    table = "web.submissions"
    prefix = "SUB"
    references = {"form_id": "web.forms"}

    form_id: Id
    status: Status = "submitted"
    values: dict[str, str]
    next_step: int | None = None
    created_at: Instant


service = Service(records=[WebPage, Form, Submission])
