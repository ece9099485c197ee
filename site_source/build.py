"""Build the lessons and docs as a static site. The pages show stored outputs, and the viewer for each explorer."""

import argparse
import importlib.util
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=ROOT / "site", help="default: site/")
    folder = parser.parse_args().folder
    if not all(map(importlib.util.find_spec, ("myst_nb", "furo"))):
        sys.exit('The site needs myst-nb and furo. In the checkout, run: python -m pip install -e ".[site]"')

    from sphinx.cmd.build import build_main

    # Starting afresh repeats every warning, and a failed build leaves the last good site as it was.
    with tempfile.TemporaryDirectory() as scratch:
        pages = Path(scratch, "html")
        options = ["--quiet", "--fail-on-warning", "--conf-dir", str(HERE), "--doctree-dir", f"{scratch}/doctrees"]
        if build_main([*options, str(ROOT), str(pages)]):
            sys.exit("The site was not built. Fix what is reported above.")
        shutil.copyfile(pages / "README.html", pages / "index.html")
        shutil.copytree(pages, folder, dirs_exist_ok=True)
    print(f"Open {folder / 'index.html'}")


if __name__ == "__main__":
    main()
