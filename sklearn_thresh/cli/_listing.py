"""A list of cells, with the user's own ids and names."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ..datasets import csv_bytes
from ..datasets._tables import Dataset
from ..io import atomic_write
from ._console import print_json, print_table, records
from ._data import row_names
from ._replacing import check_kind, listing


def show_cells(
    args: Namespace,
    table: dict[str, Any],
    dataset: Dataset,
    names: Sequence[Any] | None,
) -> None:
    """Print a table that has the columns "row" and "label", or write it as CSV."""
    columns = {name: column.tolist() for name, column in table.items()}
    if dataset.texts is not None:
        columns["text"] = [dataset.texts[row] for row in columns["row"]]
    rows = row_names(dataset)
    columns["row"] = [rows[row] for row in columns["row"]]
    if names is not None:
        columns["label"] = [names[label] for label in columns["label"]]
    rows = list(zip(*columns.values(), strict=True))
    if args.output:
        check_kind(args.output, listing(list(columns)))
        with atomic_write(args.output) as file:
            file.write(csv_bytes([list(columns), *rows], ","))
    elif args.json:
        print_json(records(columns))
    else:
        print_table(list(columns), rows)
