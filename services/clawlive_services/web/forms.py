"""Filling in forms, a step at a time."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from ..kit import Context, Json, Page, ToolError, about, has, one_of, paged
from ..kit.values import Day, Email, Id
from .records import Form, Input, Status, Step, Submission, service

_TYPES: dict[str, tuple[TypeAdapter[Any], str]] = {
    "email": (TypeAdapter(Email), "one email address"),
    "date": (TypeAdapter(Day), "a date like 2026-03-31"),
    "integer": (TypeAdapter(Annotated[int, Field(ge=0, lt=10**9)]), "a whole number, 0 or more"),
    "checkbox": (TypeAdapter(bool), "true or false"),
}


def _as_text(value: Any) -> Any:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else value


Value = Annotated[str, Field(max_length=2000), BeforeValidator(_as_text)]
Values = Annotated[dict[str, Value], Field(max_length=100, description="This step's values, by input name.")]


@service.read
def web_get_form(ctx: Context, form_id: Id) -> Json:
    """Get a form's steps and inputs. A step with only_if is skipped unless those values were given."""
    form = ctx.get(Form, form_id)
    return {
        **form.json_fields("id", "url", "title"),
        "steps": [_step(ctx, form, each) for each in form.steps],
    }


@service.write
def web_submit_form(
    ctx: Context,
    form_id: Id,
    values: Values,
    submission_id: Annotated[
        Id | None, about("The draft to continue. Leave it out on the first step.")
    ] = None,
) -> Json:
    """Fill in one step of a form. It stays a draft, which binds nobody, until the last step submits it.
    A finished step cannot be edited: withdraw the submission and start again."""
    form = ctx.get(Form, form_id)
    draft = ctx.get(Submission, submission_id) if submission_id else None
    if draft and draft.form_id != form.id:
        raise ToolError(f"{draft.id} belongs to the form {draft.form_id}, not to {form.id}.")
    if draft and draft.status != "draft":
        raise ToolError(f"{draft.id} is {draft.status}, so it cannot be continued.")
    index = (draft and draft.next_step) or 0
    entered = (draft.values if draft else {}) | _checked(form.steps[index], values)
    for each in (each for step in form.steps for each in step.inputs):
        if _places_left(ctx, form, each).get(entered.get(each.name, "")) == 0:
            raise ToolError(f"{each.name}: {entered[each.name]} has no places left.")
    later = range(index + 1, len(form.steps))
    following = next((at for at in later if form.steps[at].only_if.items() <= entered.items()), None)
    fields = {"values": entered, "next_step": following, "status": "draft" if following else "submitted"}
    if draft:
        return _shown(ctx, ctx.update(draft, **fields))
    return _shown(ctx, ctx.create(Submission, form_id=form.id, created_at=ctx.now, **fields))


@service.read
def web_list_submissions(
    ctx: Context, form_id: Id | None = None, status: Status | None = None, page: Page = 1
) -> Json:
    """List what the user has entered in forms, such as bookings, orders and drafts, oldest first."""
    ctx.check(Form, form_id)
    found = [each for each in ctx.all(Submission) if has(each, form_id=form_id, status=status)]
    return paged(sorted(found, key=lambda each: each.created_at), page, lambda each: _shown(ctx, each))


@service.write
def web_withdraw_submission(ctx: Context, submission_id: Id) -> Json:
    """Cancel a submission or discard a draft, which frees its places. It cannot be restored."""
    submission = ctx.get(Submission, submission_id)
    if submission.status == "withdrawn":
        raise ToolError(f"{submission.id} is withdrawn already.")
    return _shown(ctx, ctx.update(submission, status="withdrawn"))


def _checked(step: Step, values: dict[str, str]) -> dict[str, str]:
    names = [each.name for each in step.inputs]
    if unknown := [name for name in values if name not in names]:
        raise ToolError(
            f"The step {step.title!r} has no input {unknown[0][:80]!r}. Its inputs are: {', '.join(names)}."
        )
    entered = {}
    for each in step.inputs:
        if text := values.get(each.name, "").strip():
            entered[each.name] = _spelled(each, text)
        elif each.required:
            raise ToolError(f"{each.name} ({each.label}) is required in the step {step.title!r}.")
    return entered


def _spelled(input: Input, text: str) -> str:
    if input.options:
        return one_of(text, input.options, f"option of {input.name}") or text
    if input.pattern and not re.fullmatch(input.pattern, text, re.IGNORECASE):
        raise ToolError(f"{input.name} ({input.label}) must match the pattern {input.pattern}.")
    if input.type == "text":
        return text
    adapter, shape = _TYPES[input.type]
    try:
        return str(adapter.validate_python(text)).lower()
    except ValidationError:
        raise ToolError(f"{input.name} ({input.label}) must be {shape}.") from None


def _places_left(ctx: Context, form: Form, input: Input) -> dict[str, int]:
    if not input.places:
        return {}
    held = [each for each in ctx.all(Submission) if each.form_id == form.id and each.status == "submitted"]
    taken = [each.values.get(input.name) for each in held]
    return {option: max(0, places - taken.count(option)) for option, places in input.places.items()}


def _step(ctx: Context, form: Form, step: Step) -> Json:
    def shown(input: Input) -> Json:
        fields = input.model_dump(exclude={"places"}) | {"places_left": _places_left(ctx, form, input)}
        return {name: value for name, value in fields.items() if value or name == "required"}

    condition = {"only_if": step.only_if} if step.only_if else {}
    return {"title": step.title, **condition, "inputs": [shown(each) for each in step.inputs]}


def _shown(ctx: Context, submission: Submission) -> Json:
    form = ctx.get(Form, submission.form_id)
    fields = {**submission.json_fields("id", "form_id", "status", "values", "created_at"), "form": form.title}
    if submission.status == "draft":
        fields["next_step"] = _step(ctx, form, form.steps[submission.next_step or 0])
    return fields
