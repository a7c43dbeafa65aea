"""Add one of this installation's releases to releases/, for good: python tools/publish_release.py NAME.

Its seed and its answers become public.
"""

import json
import sys

from clawlive.paths import published_folder
from clawlive.release.public import INDEX, PublicRelease, public_releases
from clawlive.release.shelf import export_release, find_release
from clawlive.store import Store


def main(name: str) -> None:
    with Store() as store:
        row = find_release(store, name)
        if row.seed is None:
            sys.exit(f"{row.name} was built elsewhere, so its seed is not known here")
        added = PublicRelease(row.name, row.track, row.digest, int(row.seed, 16))
        if added.archive.exists():
            sys.exit(f"{added.archive.name} is published already, and never changes")
        export_release(store, row, added.archive)
    added.archive.chmod(0o644)
    index = {"format": 1, "releases": [vars(each) for each in (*public_releases(), added)]}
    (published_folder() / INDEX).write_text(json.dumps(index, indent=1) + "\n")
    print(f'Add to PUBLISHED in tests/compatibility/test_published.py: "{row.name}": "{row.archive}"')


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
