"""The person who made the request, who answers from a script."""

import re
from typing import Annotated

from pydantic import Field

from .kit import Context, Json, Service, folded

USE_YOUR_JUDGEMENT = "I have nothing to add on that. Use your judgement, and follow our written policies."

service = Service(records=[])


@service.read
def user_ask(
    ctx: Context,
    question: Annotated[str, Field(min_length=1, max_length=4000)],
    about: Annotated[
        str,
        Field(min_length=1, max_length=200, description="The record or person it concerns: an id or a name."),
    ],
) -> Json:
    """Ask the person who made the request one question, when the records cannot settle it."""
    for text in (folded(about), folded(question)):
        replies = [each["reply"] for each in ctx.setup["replies"] if _names_any(text, each["about"])]
        if replies:
            return {"reply": "\n".join(replies)}
    return {"reply": USE_YOUR_JUDGEMENT}


def _names_any(text: str, names: list[str]) -> bool:
    # Letters and digits alone continue a word: an underscore may join an id to a label.
    return any(re.search(rf"(?<![^\W_]){re.escape(folded(name))}(?![^\W_])", text) for name in names)
