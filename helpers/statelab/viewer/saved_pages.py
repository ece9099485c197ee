"""The page that is saved or downloaded. It is made from what a JSON file would hold, so it hides the same values."""

from dataclasses import replace
from typing import Any

from statelab.diagnosis.diagnosing import diagnose
from statelab.model.loading import from_document
from statelab.model.saving import as_document
from statelab.recording.installation import explaining_missing_packages

with explaining_missing_packages():  # The tool can be installed without matplotlib.
    from statelab.viewer.data import View
    from statelab.viewer.page import page_of


def page_of_document(document: dict[str, Any]) -> str:
    """The page of the trace in a file's document, with its findings. `model/saving.py` loads this by name."""
    run = from_document(document)
    return page_of(View(run, findings=diagnose(run)))


def page_text(view: View) -> str:
    """The page of a view that is on screen, without the context and the values of untracked fields."""
    run = from_document(as_document(view.run))
    original = from_document(as_document(view.original)) if view.original else None
    # A finding quotes values, so those of the live run could hold what was left out.
    findings = None if view.findings is None else diagnose(run)
    return page_of(replace(view, run=run, original=original, findings=findings))
