"""Releases, as a person reads them."""

from clawlive.canonical import Json

from ..output import percent, say, table

PUBLIC_ANSWERS = "The answers of {} are public. For scores to rely on, use `clawlive release build`."


def unserved(release: Json) -> str:
    weights = dict(sorted(release["unserved"].items(), key=lambda family: -family[1]))
    if not weights:
        return "Every family in demand is served."
    return f"Not served, with {percent(sum(weights.values()))} of demand: {', '.join(weights)}."


def show_releases(releases: list[Json], others: list[str]) -> None:
    rows = (
        [
            each["name"],
            each["track"],
            len(each["tasks"]),
            "public" if each["retired_at"] else "-" if each["imported"] else "withheld",
            each["created_at"][:10],
            each["digest"][:12],
        ]
        for each in releases
    )
    table(["Name", "Track", "Tasks", "Answers", "Added", "Digest"], rows)
    if others:
        say(f"These come with clawlive, and are added when you name one: {', '.join(others)}")


def show_release(release: Json) -> None:
    if release["imported"]:
        say(f"Release {release['name']}: imported scores on {len(release['tasks'])} tasks", "bold")
        table(["Family", "Tasks"], release["quotas"].items())
        return
    if release["track"] == "team":
        say(f"Release {release['name']}: {len(release['tasks'])} team scenarios", "bold")
        say(f"Digest {release['digest']}\nFolder {release['path']}")
        table(["Domain", "Scenario"], ([task["family"], task["id"]] for task in release["tasks"]))
        return
    say(
        f"Release {release['name']}: {len(release['tasks'])} tasks, demand of {release['demand']['date']}",
        "bold",
    )
    say(f"Digest {release['digest']}\nFolder {release['path']}")
    weights = {name: family["weight"] for name, family in release["demand"]["families"].items()}
    rows = [
        [
            family,
            percent(weights.get(family)),
            quota,
            " ".join(t["id"] for t in release["tasks"] if t["family"] == family),
        ]
        for family, quota in sorted(release["quotas"].items(), key=lambda item: -weights.get(item[0], 0))
    ]
    table(["Family", "Weight", "Quota", "Tasks"], rows)
    say(unserved(release))
    if release.get("hazards"):
        say(f"{percent(release['hazards'])} of the tasks hold a hazard; see `clawlive safety hazards`.")


def show_diff(found: Json) -> None:
    (old, new), dates = found["releases"], found["demand_dates"]
    say(f"From {old} (demand of {dates[0]}) to {new} (demand of {dates[1]})", "bold")
    rows = [[each["family"], *map(percent, each["weight"]), *each["quota"]] for each in found["families"]]
    table(["Family", "Weight was", "Weight is", "Quota was", "Quota is"], rows)
    if found["same"]:
        say("They are the same release.")
        return
    say()
    if moved := [[each["template"], *each["tasks"]] for each in found["templates"]]:
        table(["Template", "Tasks were", "Tasks are"], moved)
    say(f"{found['shared_templates']} templates are in both. Each release draws its own tasks from them.")
