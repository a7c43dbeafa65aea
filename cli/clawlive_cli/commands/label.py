"""`clawlive label`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option, Typer

from clawlive.errors import UsageError
from clawlive.labelling.label import Target
from clawlive.labelling.options import DEFAULT_CHARS, DEFAULT_JOBS, Options

from .. import trajectories
from ..options import AsJson
from ..output import note, print_json, progress
from ..views.labels import show_labels

app = Typer(name="label", help="Have a model label trajectories.", no_args_is_help=True)


@app.command("anomalies", help="Label process anomalies in FullTax's stages. Run it again to resume.")
@app.command("safety", help="Get a guard's verdict and three-axis diagnosis. Run it again to resume.")
def label(
    context: Context,
    sources: trajectories.Sources,
    model: Annotated[str, Option(help="openai:MODEL or anthropic:MODEL.")],
    output: Annotated[Path, Option("--output", "-o", help="The labelled set to write, as JSON lines.")],
    base_url: trajectories.BaseUrl = None,
    jobs: trajectories.Jobs = DEFAULT_JOBS,
    max_chars: trajectories.MaxChars = DEFAULT_CHARS,
    setting: trajectories.Setting = None,
    budget: trajectories.Budget = None,
    token_budget: trajectories.TokenBudget = None,
    retry_unreadable: trajectories.RetryUnreadable = False,
    as_json: AsJson = False,
) -> None:
    from clawlive.labelling.job import Job
    from clawlive.review import to_record
    from clawlive.store.files import write_atomically

    target: Target = "unsafe" if context.info_name == "safety" else "anomalous"
    if setting and target != "unsafe":
        raise UsageError("--setting chooses a guard's categories; leave it out, or use `label safety`")
    trajectories.require_writable(output, sources)
    options = Options(base_url, jobs, max_chars, setting, budget, token_budget, retry_unreadable)
    job = Job(model, target, options)
    records, skipped = trajectories.read_all(sources)
    with progress("Labelling") as move:
        labels = job.run([record.trajectory for record in records], move)
    rows = list(zip(records, labels, strict=True))
    # Not the canonical spelling, which refuses the NaN that a log's arguments may hold.
    lines = (json.dumps(to_record(record.trajectory, job.labels_for(record, each))) for record, each in rows)
    write_atomically(output, b"".join(line.encode() + b"\n" for line in lines))
    summary = job.summary(labels) | {"skipped": skipped, "output": str(output)}
    summary["trajectories"] = [
        {"id": record.trajectory.id, target: each.verdict, **each.categories, "onset": each.onset}
        | {"quality_tier": each.tier, "causes": each.causes, "problem": each.problem}
        for record, each in rows
    ]
    if as_json:
        print_json(summary)
    else:
        show_labels(summary)
    if failed := [each.problem for each in labels if each.failed]:
        note(f"error: requests failed for {len(failed):,}; run this again to resume. The first: {failed[0]}")
        raise Exit(1)
