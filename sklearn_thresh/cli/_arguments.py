"""The command's arguments and help."""

import argparse
import codecs
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NoReturn

from .._version import __version__

_FILES = """\
Scores and labels may be CSV, TSV, Parquet, JSON, .npy, .npz, or the text of fastText or
Extreme Classification; text may be compressed, or '-' for standard input. A table has a
column for each label, or a line for each id and label. Labels may also be one column of
tags. Rows are matched by id, and labels by name."""
_MODEL = "a file that 'fit' or save_thresholder wrote, or a table of thresholds"
_STRATEGY = (
    "a thresholder, with any parameters: CSCut, or CSCut:scaling=max,shrinkage=0"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


class _ReadingOption(argparse.Action):
    """Holds for all files, or after --for FILE for that file alone."""

    def __call__(self, parser: Any, args: Any, value: Any, *names: Any) -> None:
        options = args.reading[args.for_file]
        if self.dest in ("id_column", "ignore_column", "unknown"):
            value = [*options.get(self.dest, ()), value]
        options[self.dest] = True if self.nargs == 0 else value


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Return the arguments of one of the commands, or exit."""
    parser = _Parser(
        prog="sklearn-thresh",
        description="Turn multi-label scores into label sets.",
        epilog=_FILES,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        ("compare", "find the best strategy by cross-validation", _add_compare),
        ("fit", "fit a strategy and save it", _add_fit),
        ("predict", "turn scores into label sets with a saved model", _add_predict),
        ("evaluate", "measure a saved model, or predicted labels", _add_evaluate),
        ("suspects", "list the labels that are most likely wrong", _add_suspects),
        ("review", "list the cells that it pays most to ask about", _add_review),
        ("explain", "tell why a row got its labels", _add_explain),
        ("monitor", "estimate a model's score, and look for drift", _add_monitor),
        ("export", "write a saved model as ONNX", _add_export),
    ):
        command = commands.add_parser(
            name, help=summary, description=f"{summary.capitalize()}.", epilog=_FILES
        )
        add_arguments(command)
        command.add_argument("--json", action="store_true", help="print JSON")
        command.add_argument("-q", "--quiet", action="store_true", help="no progress")
        if name != "export":
            _add_reading(command.add_argument_group("reading files"))
        command.set_defaults(command=name, reading=defaultdict(dict))
    if argv and argv[0] in commands.choices:
        # Only a command's own parser takes options between the files.
        args = commands.choices[argv[0]].parse_intermixed_args(argv[1:])
        if args.command == "fit":
            _find_labels(args, commands.choices["fit"])
        return args
    return parser.parse_args(argv)


def _find_labels(args: argparse.Namespace, command: argparse.ArgumentParser) -> None:
    """Take the last file as the labels, unless an option stands in for them."""
    options = "--frequencies or --labels-per-row"
    if args.frequencies is None and args.labels_per_row is None:
        if len(args.scores) < 2:
            command.error(f"give a file of true labels, or else {options}")
        args.labels = args.scores.pop()
    elif len(args.scores) > 1:
        command.error(f"{options} takes one file of scores, and none of labels")


def _add_labelled(command: argparse.ArgumentParser, **labels: Any) -> None:
    add = command.add_argument
    add(
        "scores",
        nargs="+",
        help="scores of rows that the model was not trained on; a file for each model",
    )
    add("labels", help="the true labels of those rows", **labels)
    add("--seed", type=int, default=0, metavar="N", help="random seed (default: 0)")


def _add_training(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    _add_metric(command, "f1_micro_macro")
    add("--min-labels", type=int, metavar="N", help="fewest labels for a row")
    add("--max-labels", type=int, metavar="N", help="most labels for a row")
    add("--cv", type=int, metavar="N", help="number of folds")
    add("--jobs", type=int, metavar="N", help="folds fitted at once; -1 for all cores")


def _add_metric(command: argparse.ArgumentParser, default: str | None) -> None:
    command.add_argument(
        "--metric",
        default=default,
        help="a name such as f1_micro, f2_macro or hamming; a target such as "
        "precision=0.9, specificity=0.99 or recall=0.95,confidence=0.9; an objective "
        "such as Cost:false_positive=1,false_negative=5; or a .json file of these by "
        f"label (default: {default or 'that of the model'})",
    )
    command.add_argument(
        "--metric-for",
        nargs=2,
        action="append",
        metavar=("LABELS", "METRIC"),
        help="another metric for a label, or for several parted by commas; repeatable",
    )


def _add_report(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--report", metavar="FILE.html", help="also write a page to decide from")
    add(
        "--report-rows",
        action="store_true",
        help="let that page list some rows' ids with their true labels",
    )


def _add_pooling(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--pool-new-segments",
        action="store_true",
        help="decide a segment that 'fit' did not see by the model of all rows",
    )


def _add_compare(command: argparse.ArgumentParser) -> None:
    _add_labelled(command)
    _add_training(command)
    command.add_argument(
        "-s", "--strategy", action="append", help=f"{_STRATEGY}; repeat, simplest first"
    )
    _add_report(command)


def _add_fit(command: argparse.ArgumentParser) -> None:
    _add_labelled(command, nargs="?")
    _add_training(command)
    add = command.add_argument
    add("-o", "--output", required=True, metavar="MODEL.npz", help="the file to write")
    add("-s", "--strategy", help=f"{_STRATEGY} (default: auto, which cross-validates)")
    add("--table", metavar="FILE", help="also write a plain cut as .csv, .tsv or .json")
    add("--rules", metavar="FILE.json", help="rules that every label set must keep")
    add(
        "--pin",
        action="append",
        metavar="LABEL=VALUE",
        help="fix this label's threshold, and fit a CSCut for the rest; repeatable",
    )
    _add_pooling(command)
    add = command.add_mutually_exclusive_group().add_argument
    add(
        "--labels-per-row",
        type=float,
        metavar="N",
        help="in place of true labels: about how many labels a row has",
    )
    add(
        "--frequencies",
        metavar="SHARES",
        help="in place of true labels: about what share of the rows has each label, as "
        "a .csv or .json file, or as news=0.2,sport=0.05",
    )


def _add_new_scores(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", help=_MODEL)
    add("scores", nargs="+", help="scores of new rows; as many files as 'fit' had")
    _add_pooling(command)


def _add_predict(command: argparse.ArgumentParser) -> None:
    _add_new_scores(command)
    add = command.add_argument
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=".csv, .tsv, .jsonl, .parquet or .npz (default: CSV on standard output)",
    )
    add(
        "--probabilities",
        action="store_true",
        help="write them beside the tags; with --wide, in place of 0 and 1",
    )
    add = command.add_mutually_exclusive_group().add_argument
    add("--wide", action="store_true", help="a 0/1 column for each label, not tags")
    add("--long", action="store_true", help="a line for each predicted label")
    add("--like", metavar="LABELS", help="in the form and with the names of this file")


def _add_evaluate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", nargs="?", help="a saved model; leave out to measure predictions")
    add(
        "scores",
        nargs="+",
        help="scores for the model or, without one, predicted labels",
    )
    add("labels", help="the true labels")
    _add_metric(command, None)
    add(
        "--zero-division",
        type=int,
        choices=(0, 1),
        help="the F1 of a row or label with nothing true or predicted (default: 0)",
    )
    add("--per-label", action="store_true", help="add a line for each label")
    _add_report(command)
    _add_pooling(command)


def _add_suspects(command: argparse.ArgumentParser) -> None:
    _add_labelled(command)
    _add_listing(command)


def _add_review(command: argparse.ArgumentParser) -> None:
    _add_new_scores(command)
    _add_listing(command)


def _add_explain(command: argparse.ArgumentParser) -> None:
    _add_new_scores(command)
    add = command.add_argument
    add("--row", required=True, metavar="ID", help="its id or, without ids, its number")
    add("--label", action="append", metavar="NAME", help="explain this; repeatable")


def _add_monitor(command: argparse.ArgumentParser) -> None:
    _add_new_scores(command)
    _add_metric(command, None)


def _add_export(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", help=_MODEL)
    add("-o", "--output", required=True, metavar="MODEL.onnx", help="the file to write")


def _add_listing(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-n", type=int, default=20, help="how many cells to list (default: 20)")
    add("-o", "--output", metavar="FILE.csv", help="write the list, not print it")


def _add_reading(group: Any) -> None:
    def option(name: str, metavar: str, help: str, **more: Any) -> None:
        group.add_argument(
            *name.split(),
            metavar=metavar,
            help=help,
            action=_ReadingOption,
            default=argparse.SUPPRESS,
            **more,
        )

    def flag(name: str, help: str) -> None:
        group.add_argument(
            name, nargs=0, help=help, action=_ReadingOption, default=argparse.SUPPRESS
        )

    group.add_argument(
        "--for",
        dest="for_file",
        metavar="FILE",
        help="the options after it are for this file alone",
    )
    option(
        "--layout",
        "KIND",
        "wide, tags, long, or lines of an id and its tags",
        choices=("wide", "tags", "long", "lines"),
    )
    option(
        "--keys",
        "WHAT",
        "what the keys of a JSON object are: 'ids' or 'labels'",
        choices=("ids", "labels"),
    )
    option(
        "--id-column", "NAME", "the column of row ids; repeat it for a key of several"
    )
    option(
        "--tags-column --label-column",
        "NAME",
        "the tags, or the labels beside the scores",
    )
    option("--score-column", "NAME", "the scores, or the verdicts on true labels")
    option("--group-column", "NAME", "rows of one group stay together in every split")
    option(
        "--segment-column", "NAME", "each row's site or language, to fit and measure by"
    )
    option("--weight-column", "NAME", "the weight of each row")
    option("--text-column", "NAME", "text to show beside the rows that are listed")
    option(
        "--missing-rows",
        "HOW",
        "scored rows that the labels lack: 'skip' if unjudged, 'empty' if untagged",
        choices=("skip", "empty"),
    )
    option("--ignore-column", "NAME", "skip it; repeatable")
    option("--tag-separator", "TEXT", "what parts tags (default: ; | or a comma)")
    option("--no-label", "WORD", "the tag of a row without labels, such as nocall")
    option("--label-names", "FILE", "one name a line, for files that have none")
    option("--header", "LINE", "the header's line, or 'none'", type=_header)
    option("--encoding", "NAME", "(default: UTF-8)", type=_encoding)
    flag("--decimal-comma", "read 1,250 as one and a quarter")
    flag("--allow-blank", "an empty cell means not scored, or not a label of the row")
    option(
        "--unknown",
        "VALUE",
        "what means 'not judged' in the true labels: a value such as -1 or '?', "
        "'blank' for empty cells, or 'absent' for keys and columns that are left out; "
        "repeatable",
    )
    flag("--ignore-unknown-labels", "leave out labels that the scores or model lack")


def _header(text: str) -> int | str:
    if text in ("auto", "none"):
        return text
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"expected a line number or 'none'; got {text!r}")


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"unknown encoding {name!r}") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name
