"""Tensors whose arithmetic is recorded as ONNX nodes."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, NoReturn

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from ..._core.typing import Array

# onnxruntime reads these from its release 1.14 on.
_OPSET, _IR_VERSION = 18, 8
# Protocol buffers hold 2 GiB.
_MAX_BYTES = 2**31 - 2**24


class Graph:
    """Nodes and constants, from an input called "scores" and perhaps "segments".

    All floats are single, as some runtimes have no other.
    """

    def __init__(self, width: int) -> None:
        self.nodes: list[Any] = []
        self.constants: dict[tuple, Any] = {}
        self.width, self.n_bytes = width, 0
        self.known: dict[tuple, Tensor] = {}
        given = Tensor(self, "scores", np.dtype(np.float32))
        self.n_rows = given.op("Shape", end=1, dtype=np.int64)
        # Some runtimes crash on an empty batch, so it gets one row that `finish` drops.
        self.n_added = self.n_rows.equals(0).astype(np.int64)
        self.scores = self.padded(given, 2)

    def padded(self, given: "Tensor", ndim: int) -> "Tensor":
        pads = self.n_added * (np.arange(2 * ndim) == ndim)
        return given.op("Pad", pads)

    @property
    def segments(self) -> "Tensor":
        """Each row's place among the model's segments, as a column."""
        return self.padded(Tensor(self, "segments", np.dtype(np.int64)), 1).expand(1)

    def constant(self, values: Any, dtype: Any = np.float32) -> "Tensor":
        with np.errstate(over="ignore"):
            array = np.asarray(values).astype(dtype)
        key = array.dtype.name, array.shape, array.tobytes()
        if key not in self.constants:
            self.n_bytes += array.nbytes
            if self.n_bytes > _MAX_BYTES:
                raise ValueError(
                    "This model's tables exceed the 2 GiB of an ONNX file. Use "
                    "save_thresholder."
                )
            self.constants[key] = numpy_helper.from_array(
                array, f"c{len(self.constants)}"
            )
        return Tensor(self, self.constants[key].name, array.dtype)

    def finish(self, outputs: dict[str, "Tensor"], n_labels: int) -> ModelProto:
        def declare(name: str, tensor: Tensor, width: int) -> Any:
            kind = helper.np_dtype_to_tensor_dtype(tensor.dtype)
            return helper.make_tensor_value_info(name, kind, ["n_rows", width])

        first = self.constant([0], np.int64).name
        nodes = self.nodes + [
            helper.make_node(
                "Slice", [tensor.name, first, self.n_rows.name, first], [name]
            )
            for name, tensor in outputs.items()
        ]
        needed, kept = set(outputs), []
        for node in reversed(nodes):
            if not needed.isdisjoint(node.output):
                needed.update(node.input)
                kept.append(node)
        inputs = [declare("scores", self.scores, self.width)]
        if "segments" in needed:
            inputs.append(
                helper.make_tensor_value_info("segments", TensorProto.INT64, ["n_rows"])
            )
        graph = helper.make_graph(
            kept[::-1],
            "thresholder",
            inputs,
            [declare(name, tensor, n_labels) for name, tensor in outputs.items()],
            [each for each in self.constants.values() if each.name in needed],
        )
        opsets = [helper.make_opsetid("", _OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)


def _operator(
    kind: str, *, swap: bool = False, dtype: Any = None
) -> Callable[..., "Tensor"]:
    def apply(self: "Tensor", other: Any) -> "Tensor":
        left, right = (self.like(other), self) if swap else (self, self.like(other))
        return left.op(kind, right, dtype=dtype)

    return apply


class Tensor:
    """A value in a graph. Numbers and arrays beside it take its type."""

    # NumPy must leave `array * tensor` to this class.
    __array_ufunc__ = None

    def __init__(self, graph: Graph, name: str, dtype: np.dtype) -> None:
        self.graph, self.name, self.dtype = graph, name, dtype

    __add__ = __radd__ = _operator("Add")
    __mul__ = __rmul__ = _operator("Mul")
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", swap=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", swap=True)
    __and__, __or__, __matmul__ = _operator("And"), _operator("Or"), _operator("MatMul")
    __lt__, __gt__ = _operator("Less", dtype=bool), _operator("Greater", dtype=bool)
    __ge__, equals = (
        _operator("GreaterOrEqual", dtype=bool),
        _operator("Equal", dtype=bool),
    )
    at_least, at_most = _operator("Max"), _operator("Min")

    def __invert__(self) -> "Tensor":
        return self.op("Not")

    def like(self, value: Any) -> "Tensor":
        return (
            value
            if isinstance(value, Tensor)
            else self.graph.constant(value, self.dtype)
        )

    def ints(self, value: Any) -> "Tensor":
        return self.graph.constant(value, np.int64)

    def op(
        self, kind: str, *others: "Tensor", dtype: Any = None, **attributes: Any
    ) -> "Tensor":
        """Add a node. Of the two outputs of TopK, return the indices."""
        graph, inputs = self.graph, [t.name for t in (self, *others)]
        # Both sides of a triage read the same calibrator, which is then built once.
        key = kind, *inputs, *attributes.items()
        if key not in graph.known:
            name = f"t{len(graph.nodes)}"
            outputs = [f"{name}_values", name] if kind == "TopK" else [name]
            graph.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
            graph.known[key] = Tensor(graph, name, np.dtype(dtype or self.dtype))
        return graph.known[key]

    def astype(self, dtype: Any) -> "Tensor":
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self if self.dtype == dtype else self.op("Cast", to=kind, dtype=dtype)

    def where(self, mask: "Tensor", other: Any) -> "Tensor":
        """Keep the values where `mask` holds, and take `other` elsewhere."""
        return mask.op("Where", self, self.like(other), dtype=self.dtype)

    def reduce(self, how: str, axis: int = 1, keepdims: int = 1) -> "Tensor":
        return self.op(f"Reduce{how}", self.ints([axis]), keepdims=keepdims)

    def expand(self, axis: int) -> "Tensor":
        return self.op("Unsqueeze", self.ints([axis]))

    def columns(self, start: int, stop: int) -> "Tensor":
        return self.op("Slice", *map(self.ints, ([start], [stop], [1])))

    def top(self, k: int) -> "Tensor":
        """Return where each row's `k` highest values are; ties go to the first."""
        return self.op("TopK", self.ints([k]), dtype=np.int64)

    def take(self, places: "Tensor") -> "Tensor":
        """Pick values within each row."""
        return self.op("GatherElements", places, axis=1)

    def scatter(self, places: "Tensor", width: int) -> "Tensor":
        """Undo `take`, into rows of zeros."""
        shape = self.op("Shape", end=1, dtype=np.int64).op(
            "Concat", self.ints([width]), axis=0
        )
        return (
            self.like(0).op("Expand", shape).op("ScatterElements", places, self, axis=1)
        )

    def look_up(self, table: Any, dtype: Any = np.float32) -> "Tensor":
        """Index a constant table by these integers."""
        return self.graph.constant(table, dtype).op("Gather", self)

    def cumsum(self) -> "Tensor":
        return self.op("CumSum", self.ints(1))

    def log(self) -> "Tensor":
        return self.op("Log")

    def exp(self) -> "Tensor":
        return self.op("Exp")

    def log1p(self) -> "Tensor":
        # Adding 1 would round a small value away.
        series = self - self * self / 2
        return series.where(self.op("Abs") < 2e-3, (1 + self).log())

    def columns_at(self, places: Any) -> "Tensor":
        return self.op("Gather", self.ints(places), axis=1)

    def sqrt(self) -> "Tensor":
        return self.op("Sqrt")

    def expit(self) -> "Tensor":
        # A runtime's own sigmoid is too rough near 0, and would make false ties.
        return 1 / (1 + (0 - self).at_most(88).exp())

    def searchsorted(self, keys: Array) -> "Tensor":
        """Return the place of the last of some sorted keys that is not above, or 0."""
        place = (
            self.like(0).op("Expand", self.op("Shape", dtype=np.int64)).astype(np.int64)
        )
        for power in reversed(range((len(keys) - 1).bit_length())):
            further = place + 2**power
            further = further.where(further < len(keys), len(keys) - 1)
            place = further.where(self >= further.look_up(keys, self.dtype), place)
        return place

    def interp(self, knots: Array, values: Array) -> "Tensor":
        """Do as `np.interp`."""
        with np.errstate(over="ignore"):
            rounded = np.nan_to_num(np.asarray(knots).astype(np.float32))
        knots = np.unique(rounded).astype(np.float64)
        values = np.interp(knots, rounded, values)
        clipped = self.at_least(knots[0]).at_most(knots[-1])
        place = clipped.searchsorted(knots)
        tables = (
            knots,
            np.append(np.diff(knots), 1),
            values,
            np.diff(values, append=values[-1]),
        )
        start, width, level, rise = map(place.look_up, tables)
        return level + rise * ((clipped - start) / width)


class Cells(NamedTuple):
    """Which of each row's `width` places hold an entry."""

    mask: Tensor
    width: int

    def sum(self, values: Tensor) -> Tensor:
        return values.where(self.mask, 0).reduce("Sum")

    def max(self, values: Tensor, empty: float = 0) -> Tensor:
        highest = values.where(self.mask, -np.inf).reduce("Max")
        return highest.where(self.n_entries() > 0, empty)

    def n_entries(self) -> Tensor:
        return self.mask.astype(np.float32).reduce("Sum")

    def ranks(self, values: Tensor) -> Tensor:
        """Rank the entries in each row, from 0; ties go to the first."""
        order = values.where(self.mask, -np.inf).top(self.width)
        return (
            (order * 0 + np.arange(self.width))
            .scatter(order, self.width)
            .astype(np.float32)
        )

    def only(self, keep: Tensor) -> "Cells":
        return Cells(self.mask & keep, self.width)


class Scores(NamedTuple):
    """Values, and the cells that they are for."""

    values: Tensor
    cells: Cells

    @classmethod
    def of(cls, values: Tensor, width: int, signed: bool) -> "Scores":
        return cls(values, Cells(values > (-np.inf if signed else 0), width))

    def split(self, signed: tuple[bool, ...]) -> list["Scores"]:
        """Return each scorer's own scores."""
        width = self.cells.width // len(signed)
        parts = (
            self.values.columns(i * width, (i + 1) * width) for i in range(len(signed))
        )
        return [Scores.of(p, width, s) for p, s in zip(parts, signed, strict=True)]

    def scaled(self, scaling: str | None) -> "Scores":
        if scaling == "sigmoid":
            return self._replace(values=self.values.expit())
        if scaling == "max":
            highest = self.cells.max(self.values)
            return self._replace(values=self.values / highest.where(highest > 0, 1))
        if scaling == "center":
            floor = -100 * (1 + self.cells.max(self.values).op("Abs"))
            real = self.cells.only(self.values > floor)
            sizes = real.n_entries().at_least(1)
            values = self.values - real.sum(self.values) / sizes
            scales = (real.sum(values * values) / sizes).sqrt().sqrt()
            return self._replace(values=values / scales.where(scales > 0, 1))
        return self

    def dense(self) -> Tensor:
        return self.values.where(self.cells.mask, 0)


def stack(columns: list[Tensor], like: Tensor) -> Tensor:
    """Join columns along a last axis, repeating those that are one value for a row."""
    shape = like.op("Shape", dtype=np.int64)
    first, *rest = (c.astype(np.float32).op("Expand", shape).expand(2) for c in columns)
    return first.op("Concat", *rest, axis=2)


def any_of(cells: list[Cells]) -> Cells:
    return Cells(reduce(or_, (each.mask for each in cells)), cells[0].width)


def refuse(reason: str) -> NoReturn:
    raise ValueError(
        f"This model cannot be exported to ONNX: {reason}, or serve it in Python with "
        "save_thresholder."
    )


class Choice(NamedTuple):
    """Candidates, and those that are selected."""

    candidates: Scores
    selected: Tensor

    @classmethod
    def of(cls, candidates: Scores, selected: Tensor) -> "Choice":
        return cls(candidates, candidates.cells.mask & selected)

    def limited(self, min_labels: int, max_labels: int | None) -> "Choice":
        (values, cells), selected = self
        if max_labels is not None:
            selected = selected & (cells.only(selected).ranks(values) < max_labels)
        if min_labels:
            others, room = (
                cells.only(~selected),
                min_labels - cells.only(selected).n_entries(),
            )
            selected = selected | (others.mask & (others.ranks(values) < room))
        return Choice(self.candidates, selected)


def either(mask: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """Do as `Tensor.where` for booleans, which runtimes' Where does not take."""
    return (mask & first) | (~mask & second)
