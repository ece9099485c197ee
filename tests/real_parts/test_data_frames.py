"""A pandas table in the state is copied, and a change to it is seen."""

import io
from typing import Any, TypedDict

import pandas
import pytest
from tests.recording.graphs import chain

import statelab as sl


class Report(TypedDict, total=False):
    table: Any
    total: int


def sales():
    table = pandas.read_csv(io.StringIO("item,count,price,day\ntea,1,5.5,2026-01-01\n,2,,2026-01-02\n"))
    table["day"] = pandas.to_datetime(table["day"], utc=True)
    table["size"] = pandas.Categorical(["small", "large"])
    table["tags"] = [[], ["hot"]]
    return table


def double(table):
    table["count"] *= 2


def set_a_cell(table):
    table.loc[0, "price"] = 9.0


def relabel(table):
    table.index = ["first", "second"]


CHANGES = {
    "column": double,
    "cell": set_a_cell,
    "list in a cell": lambda table: table.at[0, "tags"].append("new"),
    "new column": lambda table: table.insert(0, "shop", "north"),
    "labels": relabel,
    "removed column": lambda table: table.pop("price"),
    "attrs": lambda table: table.attrs.update(checked=True),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_to_a_data_frame_is_seen_and_does_not_reach_the_caller(change):
    table = sales()
    run = sl.trace(chain(Report, change=lambda state: change(state["table"])).compile(), {"table": table})

    assert (run.error, run.uncopied, table.attrs) == (None, (), {})
    pandas.testing.assert_frame_equal(table, sales())
    pandas.testing.assert_frame_equal(run.steps[0].state["table"], sales())
    pandas.testing.assert_frame_equal(run.steps[1].tasks[0].mutations[0].after, run.output["table"])


@pytest.mark.parametrize("make", [sales, lambda: sales()["count"], lambda: sales().set_index(["item", "size"])])
def test_reading_a_table_is_not_a_change(make):
    def read(state):
        return {"total": len(state["table"].describe()) + len(state["table"].values)}

    run = sl.trace(chain(Report, read=read).compile(), {"table": make()})

    assert (run.error, run.uncopied, run.steps[1].tasks[0].mutations) == (None, (), ())
    assert run.steps[1].state["table"] is run.steps[0].state["table"]


def test_every_trace_starts_from_the_same_series():
    def add_one(state):
        state["table"].iloc[0] += 1
        return {"total": int(state["table"].sum())}

    counts, graph = pandas.Series([1, 2]), chain(Report, add_one=add_one).compile()

    assert [sl.trace(graph, {"table": counts}).output["total"] for _ in range(3)] == [4, 4, 4]
