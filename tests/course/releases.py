"""The course as it was released. See released/README.md."""

import json
import zipfile
from pathlib import Path

RELEASE = Path(__file__).parent / "released" / "475439f"
_CATALOGUE = json.loads(RELEASE.with_suffix(".json").read_text(encoding="utf-8"))
OPTIONS, SOLUTIONS = _CATALOGUE["options"], _CATALOGUE["solutions"]


def unpack(folder):
    """Make `folder` the course folder of a learner who has that release. Returns it."""
    with zipfile.ZipFile(RELEASE.with_suffix(".zip")) as archive:
        archive.extractall(folder)
    return folder
