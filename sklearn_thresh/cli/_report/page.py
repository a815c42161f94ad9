"""The words and tables of the page."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from ..._core.sparse import canonical_csr, segment_reduce, stored_in
from ..._core.typing import Array
from ..._version import __version__
from ...metrics import label_report
from .._console import records
from .comparison import Comparison
from .figures import draw_figures
from .markup import Html, join, table, tag

_N_LISTED = 10
_N_HELPED, _N_HARMED = 6, 2
_N_TAGS = 8


def render_report(run: Comparison, paths: Sequence[str], command: str) -> str:
    """Return one page that needs no other file, no network and no script."""
    rows = records(run.results)
    best, untuned = rows[run.chosen], rows[0]
    gained, lost = _label_tables(run)
    parts = {
        "files": " and ".join(paths),
        "n_rows": f"{run.data.n_samples:,}",
        "n_labels": f"{run.data.n_labels:,}",
        "n_folds": run.n_folds,
        "metric": run.metric,
        "name": run.name,
        "score": f"{best['score']:.3f}",
        "score_interval": _interval(best, "score"),
        "gain": _signed(best["gain"]),
        "gain_interval": _interval(best, "gain"),
        "untuned_score": f"{untuned['score']:.3f}",
        "untuned_cut": 0 if run.data.scores.signed else 0.5,
        "verdict": _verdict(best, min(rows, key=lambda row: row["rank"]), untuned),
        "command": command,
        "strategies": _strategy_table(rows, str(run.metric)),
        "gained": gained,
        "lost": lost,
        "recoveries": _recoveries(run),
        "version": __version__,
        **draw_figures(run),
    }
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    return page.substitute({key: join([part]) for key, part in parts.items()})


def _signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "\u2212")


def _interval(row: dict[str, Any], of: str) -> str:
    show = _signed if of == "gain" else "{:.3f}".format
    return f"{show(row[f'{of}_low'])} to {show(row[f'{of}_high'])}"


def _verdict(best: dict[str, Any], top: dict[str, Any], untuned: dict[str, Any]) -> str:
    if best is untuned:
        return "No strategy beat the untuned cut by more than noise on these rows."
    standing = (
        "It had the highest score."
        if best["rank"] == top["rank"]
        else f"{top['name']} scored {top['score'] - best['score']:.3f} higher, which "
        "is within noise, and this is the simpler."
    )
    certainty = "is larger than" if best["gain_low"] > 0 else "could still be"
    return f"{standing} Its gain over the untuned cut {certainty} noise."


def _strategy_table(rows: list[dict[str, Any]], metric: str) -> Html:
    return table(
        ["Strategy", metric, "95% interval", "Gain", "95% interval", "Fit"],
        [
            [
                tag("strong", row["name"]) if row["recommended"] else row["name"],
                f"{row['score']:.3f}",
                _interval(row, "score"),
                _signed(row["gain"]),
                _interval(row, "gain"),
                f"{row['fit_time']:.2f} s",
            ]
            for row in rows
        ],
    )


def _label_tables(run: Comparison) -> Iterator[Html]:
    before, after = (
        label_report(run.data.y, run.predictions[i]) for i in (0, run.chosen)
    )
    change, support = after["f1"] - before["f1"], after["support"]
    for sign, style in ((1, "good"), (-1, "bad")):
        order = np.lexsort((-support, -sign * change))[:_N_LISTED]
        yield table(
            ["Label", "True rows", "F1 before", "F1 after", "Change"],
            [
                [
                    tag("bdi", run.labels[i]),
                    f"{support[i]:,}",
                    f"{before['f1'][i]:.2f}",
                    f"{after['f1'][i]:.2f}",
                    tag("span", _signed(change[i]), style=style),
                ]
                for i in order
                if sign * change[i] > 0
            ],
        )


def _recoveries(run: Comparison) -> Html:
    """Show the rows that the changes helped most, and those they harmed most."""
    changes = canonical_csr(run.predictions[run.chosen] - run.predictions[0])
    added = changes.data > 0
    right = stored_in(changes, run.data.y) == added
    if not changes.nnz:
        return tag("p", "The recommended strategy changes no row.", style="muted")
    net = segment_reduce(np.add, np.where(right, 1, -1), changes.indptr)
    helped = [i for i in np.argsort(-net, kind="stable")[:_N_HELPED] if net[i] > 0]
    harmed = [i for i in np.argsort(net, kind="stable")[:_N_HARMED] if net[i] < 0]

    def tags(row: int, wanted: Array) -> Html:
        entries = np.arange(changes.indptr[row], changes.indptr[row + 1])
        entries = entries[wanted[entries]]
        columns = changes.indices[entries]
        return _tags(run, row, columns, right[entries])

    summary = (
        f"It added {added.sum():,} labels, of which {(added & right).sum():,} were "
        f"true, and removed {(~added).sum():,}, of which {(~added & right).sum():,} "
        "were false."
    )
    rows = [
        [tag("bdi", run.ids[i] if run.ids else i + 1), tags(i, added), tags(i, ~added)]
        for i in helped + harmed
    ]
    return join([tag("p", summary), table(["Row", "Added", "Removed"], rows, "tags")])


def _tags(run: Comparison, row: int, columns: Array, right: Array) -> Html:
    scores = run.data.scores.take(slice(row, row + 1)).entries.toarray()[0, columns]
    tags = [
        tag(
            "span",
            "\u2713 " if right[i] else "\u2717 ",
            tag("bdi", run.labels[columns[i]]),
            tag("small", f"{scores[i]:.3g}"),
            style="tag good" if right[i] else "tag bad",
        )
        for i in np.argsort(-scores, kind="stable")[:_N_TAGS]
    ]
    rest = len(columns) - len(tags)
    return join([*tags, tag("small", f"and {rest} more") if rest else ""])
