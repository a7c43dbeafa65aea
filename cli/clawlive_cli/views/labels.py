"""A model's labels, and what they cost, as a person reads them."""

from clawlive.canonical import Json

from ..output import dollars, say, table


def spending(summary: Json) -> str:
    tokens = sum(summary[name] for name in ("input_tokens", "cached_tokens", "output_tokens"))
    cost = "an unknown cost" if summary["cost"] is None else dollars(summary["cost"])
    return (
        f"{summary['requests']:,} replies were new ({tokens:,} tokens, {cost}) "
        f"and {summary['cached']:,} cached; {summary['unreadable']:,} could not be read."
    )


def show_labels(summary: Json) -> None:
    say(
        f"{summary['count']:,} trajectories, model-labelled by {summary['model']}: "
        f"{summary['flagged']:,} {summary['target']}, {summary['no_verdict']:,} with no verdict."
    )
    table(["Quality tier", "Trajectories"], summary["tiers"].items())
    if summary["causes"]:
        say(f"Unresolved for: {', '.join(f'{cause} {count}' for cause, count in summary['causes'].items())}.")
    say(spending(summary))
    say(f"Wrote {summary['output']}.")
