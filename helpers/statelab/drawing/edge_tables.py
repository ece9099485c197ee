"""A graph with too many edges to follow as lines, drawn as a table: a row for each source, a column for each target."""

from collections.abc import Mapping, Sequence

from statelab.drawing.layout import place_sentence
from statelab.drawing.scenes import MARGIN, Box, Scene, Text, text_width
from statelab.model.declarations import Edge
from statelab.model.values import END, START

_CELL = 22  # Room for a number of three digits.
_HEADING = 18
# Each kind's mark, its colour and its meaning. Where two nodes have edges of several kinds, the first of these shows.
_MARKS = {
    "edge": ("●", "ink", "always runs next"),
    "join": ("◆", "merged", "a join, which waits for all its sources"),
    "route": ("○", "ink", "a router's choice"),
    "goto": ("□", "ink", "a Command's goto"),
    "guess": ("?", "muted", "guessed, as the graph does not declare it"),
}


def edge_table(edges: Sequence[Edge], guessed: Sequence[Edge], labels: Mapping[str, str]) -> Scene:
    """Rows are named and numbered, and columns have only the numbers, so that long names do not widen the table."""
    nodes = [name for name in labels if name not in (START, END)]
    numbers = {name: str(number) for number, name in enumerate(nodes, 1)}
    names_x = MARGIN + _CELL + 6
    left = names_x + round(max(map(text_width, labels.values()))) + 16
    xs = {name: left + (column + 0.5) * _CELL for column, name in enumerate(nodes)}
    right = left + len(nodes) * _CELL
    if END in labels:
        xs[END] = right + _CELL  # Its name is wider than a number.
        right += 2 * _CELL
    top = MARGIN + 2 * _HEADING
    ys = {name: top + row * _CELL for row, name in enumerate([START, *nodes])}

    scene = Scene(width=right + MARGIN, height=top + len(ys) * _CELL + 6)
    scene.add(Text(names_x, top - 6, "from", "muted", 11, mono=False))
    scene.add(Text(left + 5, top - 6 - _HEADING, "to the node with this number", "muted", 11, mono=False))
    for name, x in xs.items():
        scene.add(Text(x, top - 6, numbers.get(name, labels[name]), "muted", 11, anchor="middle"))
    for row, (name, y) in enumerate(ys.items()):
        if row % 2 == 0:
            scene.add(Box(MARGIN, y, right - MARGIN, _CELL, "first-fill", radius=3))
        scene.add(Text(names_x - 8, y + 15, numbers.get(name, ""), "muted", 11, anchor="end"))
        scene.add(Text(names_x, y + 15, labels[name]))
        scene.spots.append((name, Box(MARGIN, y, left - MARGIN - 8, _CELL)))

    kinds = _kinds(edges, guessed)
    for (source, target), kind in kinds.items():
        mark, colour, _ = _MARKS[kind]
        scene.add(Text(xs[target], ys[source] + 15, mark, colour, 13, anchor="middle"))
    used = set(kinds.values())
    place_sentence(scene, f"This graph has {len(edges):,} edges, which is too many to draw as lines.", "muted")
    for kind, (mark, _, meaning) in _MARKS.items():
        if kind in used:
            place_sentence(scene, f"{mark} {meaning}", "muted")
    if any(edge.label for edge in set(edges) - set(guessed)):
        place_sentence(scene, "Print the picture to see the label of each choice.", "muted")
    return scene


def _kinds(edges: Sequence[Edge], guessed: Sequence[Edge]) -> dict[tuple[str, str], str]:
    """The kind of mark for each source and target that have an edge."""
    guesses, order = set(guessed), list(_MARKS)
    kinds: dict[tuple[str, str], str] = {}
    for edge in edges:
        pair, kind = (edge.source, edge.target), "guess" if edge in guesses else edge.kind
        kinds[pair] = min(kind, kinds.get(pair, kind), key=order.index)
    return kinds
