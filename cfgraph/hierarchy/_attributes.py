"""The attribute dictionaries of nodes, edges and the graph, as live views."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

from cfgraph.errors import ReadOnlyError
from cfgraph.hierarchy._arrays import MASS, SETTINGS, Arrays, read_length
from cfgraph.hierarchy._extras import Extras, Store, entry, with_room_for_gaps

Readers: TypeAlias = Mapping[Hashable, Callable[[Arrays, int], Any]]

_PLACE: Readers = {
    "address": Arrays.address,
    "level": lambda arrays, node: arrays.tree.node_levels.item(node),
}
NODE_READERS: Readers = {
    **_PLACE,
    "centre": lambda arrays, node: arrays.centres[node],
    "cell": lambda arrays, node: arrays.cells[node],
}
_SLOT: Readers = {"slot": lambda arrays, child: arrays.slots.item(child)}
EDGE_READERS: Readers = {**_SLOT, "weight": lambda arrays, child: arrays.lengths.item(child)}
#: The graph attributes that carry a tree's axes through an ordinary graph.
AXIS_NAMES, ON_GLOBE = "point_columns", "on_globe"

_ABSENT = object()


@dataclasses.dataclass(frozen=True, slots=True)
class Source:
    """Where the attributes of all nodes, or of all edges, come from. The first to have one wins."""

    arrays: Arrays
    #: The built-in attributes that cannot be set.
    fixed: Readers
    store: Store
    columns: dict[Hashable, NDArray[Any]]
    #: The built-in attributes that give way to a user's. ``None`` means that a row has none.
    defaults: Readers


def node_source(arrays: Arrays, extras: Extras) -> Source:
    """The attributes of nodes."""
    fixed = dict(NODE_READERS if arrays.dim else _PLACE)
    defaults: dict[Hashable, Callable[[Arrays, int], Any]] = {}
    sizes, masses, observed = arrays.sizes, arrays.masses, arrays.observed
    if sizes is not None:
        # A rollout's sizes are only inherited, so there the name stays free for users.
        readers = fixed if observed is None and sizes.min() >= 0 else defaults
        readers["size"] = lambda _, node: size if (size := sizes.item(node)) >= 0 else None
    if masses is not None:
        defaults[MASS] = lambda _, node: entry(masses, node)
    if observed is not None:
        defaults["observed"] = lambda _, node: observed.item(node)
    return Source(arrays, fixed, extras.nodes, extras.columns, defaults)


def edge_source(arrays: Arrays, extras: Extras) -> Source:
    """The attributes of edges. Without centres, NetworkX's ``weight`` follows the ``length``."""
    lengths, store = arrays.given_lengths, extras.edges

    def length(_: Arrays, child: int) -> float | None:
        if "length" in store.get(child, ()):
            return None if math.isnan(own := read_length(store[child]["length"])) else own
        return None if lengths is None else entry(lengths, child)

    names = ["length"] if arrays.dim else ["weight", "length"]
    defaults: Readers = {} if arrays.dim and lengths is None else dict.fromkeys(names, length)
    return Source(arrays, EDGE_READERS if arrays.dim else _SLOT, store, {}, defaults)


class Attributes(MutableMapping[Hashable, Any]):
    """A live view of the attributes of one node or edge: built-in ones, then the user's."""

    __slots__ = ("_row", "_source")

    def __init__(self, source: Source, row: int) -> None:
        self._source, self._row = source, row

    def get(self, name: Hashable, default: Any = None) -> Any:
        """The value of an attribute, or ``default``."""
        source, row = self._source, self._row
        if name in source.fixed:
            return source.fixed[name](source.arrays, row)
        if row in source.store and name in source.store[row]:
            return source.store[row][name]
        value = entry(source.columns[name], row) if name in source.columns else None
        if value is None and name in source.defaults:
            value = source.defaults[name](source.arrays, row)
        return default if value is None else value

    def __getitem__(self, name: Hashable) -> Any:
        if (value := self.get(name, _ABSENT)) is _ABSENT:
            raise KeyError(name)
        return value

    def __setitem__(self, name: Hashable, value: object) -> None:
        self._check_writable(name)
        self._source.store.setdefault(self._row, {})[name] = value

    def __delitem__(self, name: Hashable) -> None:
        self._check_writable(name)
        if name not in self:
            raise KeyError(name)
        columns = self._source.columns
        own = self._source.store.get(self._row, {}).pop(name, _ABSENT)
        if name in columns:
            columns[name] = with_room_for_gaps(columns[name])
            columns[name][self._row] = None
        elif own is _ABSENT:
            raise _built_in(name)

    def __contains__(self, name: Hashable) -> bool:
        return name in self._source.fixed or self.get(name, _ABSENT) is not _ABSENT

    def __iter__(self) -> Iterator[Hashable]:
        source = self._source
        optional = filter(self.__contains__, (*source.defaults, *source.columns))
        return iter(dict.fromkeys((*source.fixed, *optional, *source.store.get(self._row, ()))))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __or__(self, other: Mapping[Hashable, object]) -> dict[Hashable, Any]:
        return {**self, **other}

    def __ror__(self, other: Mapping[Hashable, object]) -> dict[Hashable, Any]:
        return {**other, **self}

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (self.copy(),)

    def copy(self) -> dict[Hashable, Any]:
        """An ordinary dictionary, whose centre is its own."""
        fixed = self._source.fixed
        return {name: copy.copy(self[name]) if name in fixed else self[name] for name in self}

    def _check_writable(self, name: Hashable) -> None:
        if name in self._source.fixed:
            raise _built_in(name)


class GraphAttributes(Attributes):
    """``h.graph``: the settings, then the user's attributes."""

    __slots__ = ()

    def __init__(self, arrays: Arrays, store: Store) -> None:
        axes = {AXIS_NAMES: arrays.axes.names, ON_GLOBE: arrays.axes.lonlat or None}
        super().__init__(
            Source(arrays, _constants(arrays.settings), store, {}, _constants(axes)), 0
        )

    def _check_writable(self, name: Hashable) -> None:
        if name in SETTINGS:
            raise ReadOnlyError(
                f"{name!r} is fixed when a Hierarchy is built; pass it to Hierarchy.from_networkx"
            )


def _constants(values: Mapping[str, object]) -> Readers:
    def constant(value: object) -> Callable[[Arrays, int], object]:
        return lambda _arrays, _row: value

    return {name: constant(value) for name, value in values.items()}


def _built_in(name: Hashable) -> ReadOnlyError:
    return ReadOnlyError(
        f"{name!r} is built into a Hierarchy and cannot be changed; use another name, or work on "
        "the ordinary graph that h.copy() gives, as NetworkX functions that change their argument "
        "must: nx.minimum_spanning_arborescence(h.copy())"
    )
