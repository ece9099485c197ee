"""Random graphs do the same under `sl.record` as without it, and are recorded as `sl.trace` records them."""

from contextlib import closing

from hypothesis import given, seed
from tests.recording.generated import Built, specs
from tests.recording.graphs import outline
from tests.recording.test_generated_graphs import converse, ending, play, settled, thoroughly

import statelab as sl


@seed(3)
@thoroughly
@given(specs)
def test_recording_changes_nothing_and_tells_what_a_trace_tells(spec):
    with closing(Built(spec)) as traced, closing(Built(spec)) as plain, closing(Built(spec)) as watched:
        run, inputs = converse(traced)
        expected = ending(*play(plain, inputs))
        with sl.record() as runs:
            assert ending(*play(watched, inputs)) == expected
        (recorded,) = runs
        assert ending(recorded.output, recorded.error) == expected
        assert settled(watched.called, run) == settled(plain.called, run)
        assert outline(recorded) == outline(run)
        assert [(step.state, step.waiting) for step in recorded.steps] == [
            (step.state, step.waiting) for step in run.steps
        ]
