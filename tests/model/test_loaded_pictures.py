"""A loaded trace draws as the original did."""

import json
import random
import subprocess
import sys

import pytest
from tests.catalogue import CASES, variant
from tests.model.round_trip import pictures, reloaded, writing
from tests.model.user_values import USER_VALUES
from tests.odd_values import ODD_VALUES
from tests.recording.generated import Built, make_spec
from tests.recording.test_generated_graphs import converse

import statelab as sl

DRAW_EACH_FILE = """
import json, pathlib, sys
import statelab as sl

drawn = {}
for path in pathlib.Path().glob("*.json"):
    run = sl.load(path)
    drawn[path.stem] = [[repr(view), view.to_svg()] for view in (sl.timeline(run), sl.draw_boundaries(run))]
assert not [name for name in sys.modules if name.partition(".")[0] == "tests"]
print(json.dumps(drawn))
"""


def case_run(name, mended):
    build, inputs = variant(name, mended)
    return sl.trace(build(), *inputs)


@pytest.mark.parametrize("name", CASES)
def test_a_fixed_case(name, tmp_path):
    run = case_run(name, mended=True)
    assert pictures(reloaded(run, tmp_path, untracked=True)) == pictures(run)


@pytest.mark.parametrize("name", ODD_VALUES)
def test_an_odd_value(name, tmp_path):
    make, _ = ODD_VALUES[name]
    run = writing(make(), "between", make())
    assert pictures(reloaded(run, tmp_path)) == pictures(run)


@pytest.mark.parametrize("seed", range(25))
def test_a_generated_graph(seed, tmp_path):
    run, _ = converse(Built(make_spec(random.Random(seed))))
    assert pictures(reloaded(run, tmp_path, untracked=True)) == pictures(run)


def test_a_run_beside_its_fork(tmp_path):
    run = writing([1], [2])
    fork = run.fork(1, {"item": [3]})
    loaded = sl.timeline(reloaded(run, tmp_path), reloaded(fork, tmp_path))
    assert loaded.to_svg() == sl.timeline(run, fork).to_svg()


def test_faulty_cases_and_objects_in_a_process_that_lacks_their_code(tmp_path):
    runs = {name: case_run(name, mended=False) for name in CASES}
    runs |= {name: writing(make(1), make(1), make(2)) for name, make in USER_VALUES.items()}
    for name, run in runs.items():
        run.save(tmp_path / f"{name}.json", untracked=True)

    done = subprocess.run([sys.executable, "-c", DRAW_EACH_FILE], cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    drawn = json.loads(done.stdout)
    assert [name for name, run in runs.items() if drawn[name] != pictures(run)] == []
