"""Rerun the paper's experiments. A stopped run resumes where it was.

python -m benchmarks.paper [FOLDER] [--full] [--no-figure] [--jobs N] [--out FOLDER]
"""

import argparse
from pathlib import Path

from joblib import Memory

from .._tables import PAGES, writes_manual
from . import claims, synthetic, tables
from .protocol import DEFAULT, FULL


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "data",
        nargs="?",
        type=Path,
        help="a folder of datasets, each a folder with {X,Y}_{train,test}.npz or with "
        "*train*.txt and *test*.txt in Extreme Classification format",
    )
    parser.add_argument(
        "--full",
        action="store_true",
        help="ten folds, ten trials in each, a finer grid",
    )
    parser.add_argument(
        "--no-figure", action="store_true", help="leave out the synthetic scores"
    )
    parser.add_argument(
        "--jobs", type=int, default=-1, help="processes; by default one for each core"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("build/reproduce"),
        help="holds the figure and the finished steps; delete it to start afresh",
    )
    arguments = parser.parse_args()
    if arguments.data is not None and not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    return arguments


def main():
    arguments = parse_arguments()
    protocol = FULL if arguments.full else DEFAULT
    memory = Memory(arguments.out, verbose=0)
    print(f"Finished steps are kept in {arguments.out}, and are not run again.\n")
    if not arguments.no_figure:
        path = PAGES / "paper.png" if writes_manual() else arguments.out / "figure4.png"
        grid = synthetic.run(protocol, memory, arguments.jobs)
        synthetic.draw(grid, protocol.error_rates, path)
        print(f"Drawn in {path}.")
    if arguments.data is None:
        print("\nFor Tables 2 and 3, name a folder: make reproduce DATA=FOLDER")
    elif results := tables.run(arguments.data, protocol, memory, arguments.jobs):
        claims.report(results.values(), protocol.block("claims"))
    else:
        raise SystemExit(f"{arguments.data} holds no dataset; see --help.")


if __name__ == "__main__":
    main()
