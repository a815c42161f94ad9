"""The command ``suspects``."""

from argparse import Namespace

from .._core.params import check_number
from ..inspection import suspect_labels
from ._data import fit_arguments, progress, read_labelled
from ._listing import show_cells
from ._replacing import check_outputs, listing


def run(args: Namespace) -> None:
    """List the labels that are most likely wrong or missing."""
    check_number("-n", args.n, low=1, integer=True)
    check_outputs(args, (args.output, listing()))
    dataset = read_labelled(args)
    progress(args, "Judging each label by the other rows.")
    table = suspect_labels(
        *fit_arguments(dataset), n=args.n, groups=dataset.groups, random_state=args.seed
    )
    show_cells(args, table, dataset, dataset.names)
