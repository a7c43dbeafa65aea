"""Fit the classifier's shipped coefficients: python -m tools.fit_families FOLDER

The folder holds the saved rankings that family_labels.json names. It is not in the repository.

Besides the folder's families.csv it learns from family_labels.json, which gives model-made labels for more
of the folder's skills by their place in each file's ranking, and from the shipped taxonomy. The labels under
`held_out` are for benchmarks/families.py alone: never fit to them, or edit the taxonomy to suit them.
"""

import csv
import json
import sys
from dataclasses import dataclass
from pathlib import Path

from clawlive.signals import classifier, read_file
from clawlive.signals.encoder import DEFAULT_ENCODER, Encoder, load_encoder
from clawlive.signals.models import Skill
from clawlive.signals.taxonomy import load_taxonomy
from clawlive.signals.text import describe, own_summaries

LABELS = Path(__file__).with_name("family_labels.json")
OCTOBER = "top-2026-10-26.json"
GIVEN = "families.csv"
BUSINESS = ("cross-system", "hr", "management", "sales", "support")


@dataclass(frozen=True)
class Example:
    skill: Skill
    summary: str
    label: str
    origin: str


class Corpus:
    """Labelled skills, followed in `features` by the taxonomy's exemplars."""

    def __init__(self, folder: Path, encoder: Encoder | None) -> None:
        self.examples = labelled(folder, "fitted")
        taxonomy = load_taxonomy()
        texts, self.exemplar_labels = classifier.exemplars(taxonomy)
        described = [describe(example.skill, example.summary) for example in self.examples]
        self.features = classifier.features(described + texts, taxonomy, encoder)
        self.exemplar_rows = list(range(len(described), len(described) + len(texts)))
        self.families = list(taxonomy.families)
        # The label `business` stands for five families; the exemplars alone choose among them.
        known = self.features.rows(self.exemplar_rows)
        scores = classifier.score(
            self.features, known, self.exemplar_labels, classifier.fit(known, self.exemplar_labels)
        )
        split = scores[:, [self.families.index(name) for name in BUSINESS]].argmax(axis=1)
        self.labels = [
            BUSINESS[split[row]] if example.label == "business" else example.label
            for row, example in enumerate(self.examples)
        ]

    def fit(self, rows: list[int]) -> classifier.Coefficients:
        labels = [self.labels[row] for row in rows] + self.exemplar_labels
        return classifier.fit(self.features.rows(rows + self.exemplar_rows), labels)


def labelled(folder: Path, part: str) -> list[Example]:
    with (folder / GIVEN).open(encoding="utf-8", newline="") as file:
        given = {row["slug"]: row["family"] for row in csv.DictReader(file)}
    examples = []
    for name, places in json.loads(LABELS.read_bytes())[part].items():
        labels = {int(place): family for family, listed in places.items() for place in listed.split()}
        skills = read_file(folder / name).skills
        for place, (skill, summary) in enumerate(zip(skills, own_summaries(skills), strict=True)):
            if name == OCTOBER and skill.slug in given:
                examples.append(Example(skill, summary, given[skill.slug], GIVEN))
            elif place in labels:
                examples.append(Example(skill, summary, labels[place], name))
    return examples


def main(folder: Path) -> None:
    encoder, _ = load_encoder(DEFAULT_ENCODER)
    assert encoder is not None
    corpus = Corpus(folder, encoder)
    corpus.fit(list(range(len(corpus.examples)))).save(encoder)
    print(f"Fitted to {len(corpus.examples)} skills: {classifier.COEFFICIENTS.stat().st_size} bytes")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
