"""The page, from its template."""

import inspect
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..._core.names import printable
from ..._version import __version__
from ...plot import metric_title
from .._console import records
from .changes import label_changes, row_changes, suspects
from .comparison import Comparison
from .figures import draw_figures


def render_report(
    run: Comparison, paths: Sequence[str], command: str, *, lists_rows: bool
) -> str:
    """Return one page that needs no other file, no network and no script."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        # Users' text stays text, and its control characters are spelled out.
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "fixed": "{:.3f}".format,
        "signed": lambda value: f"{value:+.3f}".replace("-", "\u2212"),
        "grouped": "{:,}".format,
    }
    strategy = run.strategies.get(run.name)
    return environment.get_template("report.html").render(
        run=run,
        rows=records(run.results),
        paths=paths,
        command=command,
        metric=metric_title(run.metric),
        summary=strategy and (inspect.getdoc(strategy) or "").partition("\n")[0],
        labels=label_changes(run),
        changes=row_changes(run),
        suspects=suspects(run) if lists_rows else None,
        lists_rows=lists_rows,
        plots=draw_figures(run),
        version=__version__,
    )


def _printable(value: Any) -> Any:
    return value if hasattr(value, "__html__") else printable(value)
