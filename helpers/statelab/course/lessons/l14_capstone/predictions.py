"""Questions whose answers do not depend on which stages have been solved."""

from statelab.course.grading.authoring import Option, Prediction, raises

SAVED = Prediction(
    "14-saved",
    "With `no_repeats`, one review gives 3 findings. Then the same folder is reviewed again, on the same thread. "
    "How many findings are there after the second review?",
    ask=lambda run: len(run.output["findings"]),
    usual=Option(raises("TypeError"), "The checkpoint returns each finding as a list, and a set cannot hold a list."),
    misconceptions=(
        Option(3, "That would be right if `left` still held tuples. But `left` was loaded from a checkpoint."),
        Option(
            6, "The old findings are lists and the new ones are tuples, but the reducer fails before it keeps both."
        ),
        Option(
            7, "That is the 3 old findings and all 4 new ones. But the second review also goes through the reducer."
        ),
    ),
    picture={"fields": ["findings"]},
)

BROKEN = Prediction(
    "14-broken",
    "Three files are the same as before, and have 4 findings. The fourth file has a syntax error. "
    "How many findings does `invoke` return?",
    ask=lambda output: len(output["findings"]),
    usual=Option(raises("SyntaxError"), "One `scan` raises the exception, and that stops the whole run."),
    misconceptions=(
        Option(4, "The three good files may have been checked, but `invoke` returns nothing when a node raises."),
        Option(5, "LangGraph does not turn an exception into a finding. The node has to do that itself."),
        Option(0, "LangGraph does not hide the exception and continue. The exception reaches the caller."),
    ),
)

AGAIN = Prediction(
    "14-again",
    "The second review is of the folder `tax`. Its only file, `rates.py`, has no mistakes. "
    "Which files does `findings` name after the second review?",
    ask=lambda run: sorted({finding[0] for finding in run.output["findings"]}),
    usual=Option(
        ["basket.py", "till.py"],
        "The second review starts with the findings of the first review, and no node resets them.",
    ),
    misconceptions=(
        Option([], "The name `Task` means nothing to LangGraph. These fields keep their values until you reset them."),
        Option(["rates.py"], "`rates.py` has no findings, so its check adds an empty list to the old findings."),
        Option(
            raises("FileNotFoundError"),
            "The old paths are still in `status`, but they are marked as reviewed, so no node opens them.",
        ),
    ),
    # In step 7 a solved reducer turns the saved lists into tuples, which would be drawn as removed and added again.
    picture={"fields": ["folder", "findings"], "steps": [5, 6]},
)

RESUME = Prediction(
    "14-resume",
    "The review pauses, and you answer `'approve'`. Which nodes run after your answer?",
    ask=lambda run: [node for step in run.steps if step.turn == run.steps[-1].turn for node in step.nodes],
    usual=Option(["approve", "publish"], "The paused node runs again from its first line. The earlier nodes do not."),
    misconceptions=(
        Option(
            ["publish"],
            "`approve` has not returned yet. It runs again, and this time `interrupt` returns your answer.",
        ),
        Option(
            ["write_draft", "approve", "publish"],
            "The draft is in the checkpoint. Resuming does not repeat a step that has finished.",
        ),
        Option(
            ["reset", "list_files", "approve", "publish"],
            "An answer is not a new input, so the run does not go back to `START`.",
        ),
    ),
    picture={"fields": ["messages", "score"], "steps": [6, 7, 8, 9]},
)

PREDICTIONS = (SAVED, BROKEN, AGAIN, RESUME)
