"""Which parts of a notebook a save drops. test_lab.py saves one through a real server."""

from statelab.course.server.save_hook import WIDGET_VIEW, strip_widget_views


def notebook(*outputs):
    return {"cells": [{"cell_type": "markdown"}, {"cell_type": "code", "outputs": list(outputs)}]}


def test_our_view_goes_and_its_picture_stays():
    saved = notebook({"metadata": {"statelab": {}}, "data": {WIDGET_VIEW: {}, "text/html": "<img>"}})
    strip_widget_views(saved)
    assert saved == notebook({"metadata": {"statelab": {}}, "data": {"text/html": "<img>"}})


def test_other_outputs_are_left_alone():
    def others():
        return notebook({"metadata": {}, "data": {WIDGET_VIEW: {}}}, {"output_type": "stream", "text": "hello"})

    saved = others()
    strip_widget_views(saved)
    assert saved == others()
