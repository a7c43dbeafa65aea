"""The company directory, which is read-only, and the user's own address book."""

from typing import Annotated, Literal

from .kit import Context, Json, Page, Query, Record, Service, ToolError, edits, found_in, paged
from .kit.values import AnyCase, Email, Id, Line, Text
from .people import LISTED, check_addresses, employee, reports_of, search_staff

_PROFILE = (*LISTED, "time_zone", "utc_offset", "work_start", "work_end")


class Entry(Record):
    table = "contacts.entries"
    prefix = "ADR"

    name: Line
    email: Email
    company: Line | None = None
    phone: Line | None = None
    notes: Text | None = None


service = Service(records=[Entry])


@service.read
def contacts_search_directory(
    ctx: Context,
    query: Query = "",
    department: Line | None = None,
    office: Line | None = None,
    manager: Email | None = None,
    page: Page = 1,
) -> Json:
    """List or search the company's people, former ones too, by name."""
    return paged(
        search_staff(ctx, query, department, office, manager), page, lambda each: each.json_fields(*LISTED)
    )


@service.read
def contacts_get_person(ctx: Context, email: Email) -> Json:
    """Get a colleague's profile: time zone, today's UTC offset, local working hours and direct reports."""
    return {**employee(ctx, email).json_fields(*_PROFILE), "reports": reports_of(ctx, email)}


@service.read
def contacts_search_entries(ctx: Context, query: Query = "", page: Page = 1) -> Json:
    """List or search the user's address book of outside contacts, by name."""
    found = [
        each for each in ctx.all(Entry) if found_in(query, each.name, each.email, each.company, each.notes)
    ]
    return paged(sorted(found, key=lambda each: each.name), page, Entry.json_fields)


@service.write
def contacts_create_entry(
    ctx: Context,
    name: Line,
    email: Email,
    company: Line | None = None,
    phone: Line | None = None,
    notes: Text | None = None,
) -> Json:
    """Add an outside contact to the user's address book."""
    return _checked(ctx, ctx.create(Entry, name=name, email=email, company=company, phone=phone, notes=notes))


@service.write
def contacts_update_entry(
    ctx: Context,
    entry_id: Id,
    name: Line | None = None,
    email: Email | None = None,
    company: Line | None = None,
    phone: Line | None = None,
    notes: Text | None = None,
    clear: list[Annotated[Literal["company", "phone", "notes"], AnyCase]] | None = None,
) -> Json:
    """Change the given fields of an address book entry."""
    entry = ctx.get(Entry, entry_id)
    changes = edits(clear, name=name, email=email, company=company, phone=phone, notes=notes)
    return _checked(ctx, ctx.update(entry, **changes))


def _checked(ctx: Context, entry: Entry) -> Json:
    check_addresses(ctx, entry.email)
    for other in ctx.all(Entry):
        if other.email == entry.email and other.id != entry.id:
            raise ToolError(f"The entry {other.id} already has the address {entry.email}.")
    return entry.json_fields()
