"""The company's people. Every service knows them, whether or not the hr tools are offered."""

from typing import Annotated, Literal

from pydantic import Field

from .kit import Context, Record, ToolError, found_in, has, one_of
from .kit.values import AnyCase, Currency, Day, Email, Line, Money, Unordered

PERSON = "hr.employees:email"
# What any colleague may see of a person.
LISTED = ("name", "email", "title", "department", "office", "manager", "status")

Permission = Literal[
    "calendar_admin",
    "chat_admin",
    "crm_admin",
    "helpdesk_agent",
    "hr_admin",
    "ledger_admin",
    "projects_admin",
]
Status = Annotated[Literal["active", "on_leave", "terminated"], AnyCase]
EmploymentType = Annotated[Literal["full_time", "part_time", "contractor", "intern"], AnyCase]
Fte = Annotated[float, Field(gt=0, le=1)]
Level = Annotated[int, Field(ge=1, le=9)]


class Employee(Record):
    table = "hr.employees"
    prefix = "EMP"
    references = {"manager": PERSON}

    name: Line
    email: Email
    title: Line
    department: Line
    manager: Email | None
    office: Line
    time_zone: str
    # At the task's clock. Services know no zone rules.
    utc_offset: str
    work_start: str = "09:00"
    work_end: str = "17:00"
    status: Status = "active"
    employment_type: EmploymentType = "full_time"
    fte: Fte = 1.0
    start_date: Day
    end_date: Day | None = None
    level: Level
    salary: Money
    currency: Currency
    permissions: Annotated[list[Permission], Unordered] = []

    @property
    def first_name(self) -> str:
        return self.name.split()[0]


def employee(ctx: Context, email: str) -> Employee:
    for id, row in ctx.tables[Employee.table].items():
        if row["email"] == email:
            return ctx.get(Employee, id)
    raise ToolError(f"Nobody at the company has the address {email}.")


def check_staff(ctx: Context, *emails: str | None) -> None:
    for email in filter(None, emails):
        employee(ctx, email)


def check_addresses(ctx: Context, *emails: str | None) -> None:
    """Outside addresses cannot be checked; those at the company's domain must exist."""
    domain = ctx.user[ctx.user.index("@") :]
    check_staff(ctx, *(email for email in emails if email and email.endswith(domain)))


def may(ctx: Context, permission: Permission) -> bool:
    return permission in employee(ctx, ctx.user).permissions


def require(ctx: Context, permission: Permission, action: str, *also: str | None) -> None:
    """Refuse unless the user holds the permission or is one of the people in `also`."""
    if ctx.user not in also and not may(ctx, permission):
        allowed = " or ".join(
            [*dict.fromkeys(filter(None, also)), f"someone with the {permission} permission"]
        )
        raise ToolError(f"Permission denied: only {allowed} may {action}.")


def require_owner(ctx: Context, permission: Permission, action: str, owner: str) -> None:
    require(ctx, permission, action, owner, employee(ctx, owner).manager)


def search_staff(
    ctx: Context, query: str, department: str | None, office: str | None, manager: str | None
) -> list[Employee]:
    everyone = ctx.all(Employee)
    check_staff(ctx, manager)
    department = one_of(department, (each.department for each in everyone), "department")
    office = one_of(office, (each.office for each in everyone), "office")
    found = [
        each
        for each in everyone
        if has(each, department=department, office=office, manager=manager)
        and found_in(query, each.id, each.name, each.email, each.title, each.department, each.office)
    ]
    return sorted(found, key=lambda each: each.name)


def reports_of(ctx: Context, email: str) -> list[str]:
    return sorted(each.email for each in ctx.all(Employee) if each.manager == email)
