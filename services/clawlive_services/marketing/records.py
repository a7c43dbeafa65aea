"""What the marketing service holds."""

from typing import Annotated, Literal

from ..kit import Nested, Record, Service
from ..kit.values import AnyCase, Currency, Day, Email, Id, Instant, Line, Money, Price, Tag, Tags, Text

DeliveryStatus = Annotated[Literal["scheduled", "sent", "bounced", "cancelled"], AnyCase]
PostStatus = Annotated[Literal["draft", "scheduled", "published"], AnyCase]
AdStatus = Annotated[Literal["active", "paused"], AnyCase]


class Entry(Nested):
    day: Day


class Consent(Entry):
    topic: Tag
    action: Literal["signed_up", "confirmed", "withdrew"]


class Spend(Entry):
    amount: Money


class Lead(Entry):
    email: Email


class Subscriber(Record):
    table = "marketing.subscribers"
    prefix = "SUB"

    name: Line
    email: Email
    country: Line
    utc_offset: Line
    score: int
    lists: Tags = []
    consents: list[Consent] = []


class Campaign(Record):
    table = "marketing.campaigns"
    prefix = "CMP"

    name: Line
    topic: Tag


class Delivery(Record):
    table = "marketing.deliveries"
    prefix = "DLV"
    references = {"campaign_id": "marketing.campaigns", "subscriber_id": "marketing.subscribers"}

    campaign_id: Id
    subscriber_id: Id
    send_at: Instant
    status: DeliveryStatus = "scheduled"


class SocialPost(Record):
    table = "marketing.posts"
    prefix = "SOC"

    network: Tag
    text: Text
    publish_at: Instant
    status: PostStatus = "scheduled"


class Ad(Record):
    table = "marketing.ads"
    prefix = "AD"

    name: Line
    daily_budget: Price
    currency: Currency
    started_on: Day
    status: AdStatus = "active"
    spend: list[Spend] = []
    leads: list[Lead] = []


service = Service(records=[Subscriber, Campaign, Delivery, SocialPost, Ad])
