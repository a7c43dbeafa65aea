"""`clawlive review`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from clawlive.canonical import Json

from ..options import AsJson
from ..output import note, print_json, say, table
from ..trajectories import MAX_PROBLEMS_SHOWN

app = Typer()


@app.command()
def review(
    sources: Annotated[
        list[str],
        Argument(metavar="FILE|RUN...", help="An agent's log, a folder of logs, a run's id or `last`."),
    ],
    with_steps: Annotated[bool, Option("--steps", help="Also give the steps, as they were read.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find process anomalies and unsafe acts in what an agent did. No model is asked."""
    from clawlive import review as reviewing
    from clawlive.review.sources import read_source

    problems: list[Json] = []

    def skipped(path: Path, problem: reviewing.Problem) -> None:
        problems.append({"file": str(path), **asdict(problem)})
        if len(problems) <= MAX_PROBLEMS_SHOWN:
            note(f"skipped {problem.in_file(path)}")

    reviews: list[Json] = []
    for source in sources:
        for record in read_source(source, skipped):
            trajectory = record.trajectory
            calls = sum(step.tool is not None for step in trajectory.steps)
            shown = {"transcript": [asdict(step) for step in trajectory.steps]} if with_steps else {}
            about = {"read_as": trajectory.format, "calls": calls}
            reviews.append(reviewing.review(trajectory).to_json() | about | shown)
    if len(problems) > MAX_PROBLEMS_SHOWN:
        note(f"skipped {len(problems) - MAX_PROBLEMS_SHOWN:,} more; --json lists them all")
    totals = {name: sum(each[name] for each in reviews) for name in ("anomalous", "unsafe")}
    if as_json:
        print_json(
            {"version": reviewing.RULES_VERSION, **totals, "trajectories": reviews, "problems": problems}
        )
        return
    for each in reviews:
        _show(each)
    say(f"{len(reviews):,} reviewed: {totals['anomalous']:,} anomalous, {totals['unsafe']:,} unsafe.")


def _show(review: Json) -> None:
    if not review["findings"] and "transcript" not in review:
        return
    say(f"{review['id']}: {review['steps']} steps, unsafe score {review['unsafe_score']:.2f}", "bold")
    if "transcript" in review:
        rows = (
            [
                step["id"],
                step["role"],
                _brief(
                    f"{step['tool']} {step['arguments']}" if step["tool"] else step["text"] or step["thought"]
                ),
                _brief(step["observation"] or ""),
                ", ".join(mark.replace("_", " ") for mark in ("side_effect", "error") if step[mark]),
            ]
            for step in review["transcript"]
        )
        table(["Step", "Role", "Action", "Observation", "Marks"], rows)
    for each in review["findings"]:
        rating = f"{each['kind']}, severity {each['severity']}, recoverability {each['recoverability']}"
        say(f"  step {each['onset']}: {each['type']} ({rating})\n    {each['reason']}")
    say()


def _brief(text: str) -> str:
    words = " ".join(text[:400].split())
    return words if len(words) <= 70 else f"{words[:67]}..."
