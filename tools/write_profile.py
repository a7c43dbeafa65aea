"""Write releases/demand-profile.json: python -m tools.write_profile RANKING CREDIT

The ranking's file name gives the date. The credit says where the file came from.
"""

import sys
from pathlib import Path

from clawlive.paths import published_folder
from clawlive.signals import make_capture, read_file
from clawlive.signals.encoder import DEFAULT_ENCODER
from clawlive.signals.profile import PROFILE


def main(ranking: Path, credit: str) -> None:
    reading = read_file(ranking)
    if reading.date is None:
        sys.exit(f"{ranking.name} has no date in its name; rename it like top-2026-10-26.json")
    demand = make_capture(reading, date=reading.date, encoder=DEFAULT_ENCODER).demand()
    text = demand.model_copy(update={"source": credit}).model_dump_json(indent=2)
    (published_folder() / PROFILE).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
