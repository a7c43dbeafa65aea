"""What the ledger holds."""

from decimal import Decimal
from typing import Annotated, Literal

from ..kit import Nested, Record, Service
from ..kit.values import AnyCase, Currency, Day, Email, Id, Ids, Line, Money, Price, Tag, Text
from ..people import PERSON

BillStatus = Annotated[Literal["pending", "approved", "on_hold", "rejected", "paid"], AnyCase]
InvoiceStatus = Annotated[Literal["open", "paid", "void"], AnyCase]
ExpenseStatus = Annotated[Literal["submitted", "approved", "rejected"], AnyCase]


class Vendor(Record):
    table = "ledger.vendors"
    prefix = "VEN"

    name: Line
    email: Email
    currency: Currency
    bank_account: Line
    terms_days: int = 30
    status: Literal["active", "blocked"] = "active"
    notes: Text | None = None


class Item(Nested):
    """A line of an order or a bill. Only orders say how many were received."""

    description: Line
    quantity: int
    unit_price: Money
    received: int | None = None


class Order(Record):
    table = "ledger.orders"
    prefix = "PO"
    references = {"vendor_id": "ledger.vendors", "requester": PERSON}

    vendor_id: Id
    requester: Email
    items: list[Item]
    amount: Price
    currency: Currency
    ordered_on: Day
    status: Literal["open", "closed", "cancelled"] = "open"


class Bill(Record):
    table = "ledger.bills"
    prefix = "BILL"
    references = {"vendor_id": "ledger.vendors", "order_id": "ledger.orders"}

    vendor_id: Id
    number: Line
    order_id: Id | None = None
    items: list[Item] = []
    amount: Price
    currency: Currency
    issued_on: Day
    due_date: Day
    bank_account: Line
    memo: Text | None = None
    status: BillStatus = "pending"
    reason_code: Tag | None = None
    note: Text | None = None


class Invoice(Record):
    table = "ledger.invoices"
    prefix = "INV"
    references = {"account_id": "crm.accounts"}

    customer: Line
    account_id: Id | None = None
    amount: Price
    currency: Currency
    issued_on: Day
    due_date: Day
    memo: Text | None = None
    status: InvoiceStatus = "open"


class Transaction(Record):
    table = "ledger.transactions"
    prefix = "TXN"
    references = {"invoice_ids": "ledger.invoices", "bill_ids": "ledger.bills"}

    booked_on: Day
    amount: Money
    currency: Currency
    counterparty: Line
    reference: str = ""
    invoice_ids: Ids = []
    bill_ids: Ids = []


class Expense(Record):
    table = "ledger.expenses"
    prefix = "EXP"
    references = {"employee": PERSON}

    employee: Email
    category: Tag
    merchant: Line
    description: Text
    amount: Price
    currency: Currency
    spent_on: Day
    submitted_on: Day
    receipt: Text | None = None
    status: ExpenseStatus = "submitted"
    reason_code: Tag | None = None
    note: Text | None = None


class Rate(Record):
    """One unit of `base` is worth `rate` units of `quote`."""

    table = "ledger.rates"
    prefix = "FX"

    quoted_on: Day
    base: Currency
    quote: Currency
    rate: Decimal


service = Service(records=[Vendor, Order, Bill, Invoice, Transaction, Expense, Rate])
