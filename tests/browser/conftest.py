import os

import pytest
from tests.browser.jupyter import browsing, find_chromium, serving


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A new learner's JupyterLab: the browser's page, the link to a notebook, and their course folder."""
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no Chromium on PATH.")
    home = tmp_path_factory.mktemp("learner")
    with serving(home) as (_, link), browsing() as page:
        yield page, link, home / "my course"
