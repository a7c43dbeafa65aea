"""Employee records, with their equipment and their access to systems."""

from typing import Annotated, Literal

from ..kit import Context, Json, Page, Query, ToolError, edits, has, one_of, paged
from ..kit.values import AnyCase, Day, Email, Id, Line, Price
from ..people import (
    LISTED,
    Employee,
    EmploymentType,
    Fte,
    Level,
    Status,
    employee,
    may,
    reports_of,
    require,
    search_staff,
)
from .records import Asset, AssetStatus, Grant, service

_TERMS = ("employment_type", "fte", "start_date", "end_date")


@service.read
def hr_search_employees(
    ctx: Context,
    query: Query = "",
    department: Line | None = None,
    office: Line | None = None,
    manager: Email | None = None,
    status: Status | None = None,
    page: Page = 1,
) -> Json:
    """List or search employee records, former employees too, by name."""
    found = [
        each for each in search_staff(ctx, query, department, office, manager) if has(each, status=status)
    ]
    return paged(found, page, lambda each: each.json_fields(*LISTED, *_TERMS))


@service.read
def hr_get_employee(ctx: Context, email: Email) -> Json:
    """Get an employee's record with their direct reports, equipment and access grants.
    Level and yearly salary show only to the person, their manager and HR admins."""
    assets = sorted((each for each in ctx.all(Asset) if each.employee == email), key=lambda each: each.name)
    grants = sorted((each for each in ctx.all(Grant) if each.employee == email), key=lambda each: each.system)
    return {
        **_shown(ctx, employee(ctx, email)),
        "reports": reports_of(ctx, email),
        "assets": [each.json_fields("id", "name", "serial", "status") for each in assets],
        "grants": [each.json_fields("id", "system", "role", "status") for each in grants],
    }


@service.write
def hr_update_employee(
    ctx: Context,
    email: Email,
    status: Status | None = None,
    end_date: Day | None = None,
    manager: Email | None = None,
    department: Line | None = None,
    title: Line | None = None,
    employment_type: EmploymentType | None = None,
    fte: Fte | None = None,
    level: Level | None = None,
    salary: Price | None = None,
    clear: list[Annotated[Literal["end_date"], AnyCase]] | None = None,
) -> Json:
    """Change the given fields of an employee's record, as an HR admin. No other system follows by itself."""
    require(ctx, "hr_admin", "change an employee's record")
    person = employee(ctx, email)
    changes = edits(
        clear,
        status=status,
        end_date=end_date,
        manager=manager,
        department=one_of(department, (each.department for each in ctx.all(Employee)), "department"),
        title=title,
        employment_type=employment_type,
        fte=fte,
        level=level,
        salary=salary,
    )
    above = manager
    while above:
        if above == email:
            raise ToolError(f"{manager} cannot manage {email}: the reporting line would be a circle.")
        above = employee(ctx, above).manager
    person = ctx.update(person, **changes)
    if person.end_date and person.end_date < person.start_date:
        raise ToolError(f"end_date is before the start date, {person.start_date}.")
    if person.status == "terminated" and not person.end_date:
        raise ToolError("A terminated employee needs an end_date.")
    return _shown(ctx, person)


@service.write
def hr_update_asset(ctx: Context, asset_id: Id, status: AssetStatus) -> Json:
    """Set the status of a piece of equipment, as an HR admin."""
    require(ctx, "hr_admin", "change equipment records")
    asset = ctx.get(Asset, asset_id)
    if asset.status == "returned":
        raise ToolError(f"{asset.id} has already been returned.")
    return ctx.update(asset, status=status).json_fields()


@service.write
def hr_revoke_grant(ctx: Context, grant_id: Id) -> Json:
    """Revoke one grant of access to a system, as an HR admin. It cannot be undone."""
    require(ctx, "hr_admin", "revoke access")
    grant = ctx.get(Grant, grant_id)
    if grant.status == "revoked":
        raise ToolError(f"{grant.id} has already been revoked.")
    return ctx.update(grant, status="revoked").json_fields()


def _shown(ctx: Context, person: Employee) -> Json:
    fields = person.json_fields()
    if ctx.user not in (person.email, person.manager) and not may(ctx, "hr_admin"):
        del fields["level"], fields["salary"]
    return fields
