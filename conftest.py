"""Settings for the tests and the doctests."""

import os

# Plots need no screen.
os.environ.setdefault("MPLBACKEND", "agg")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[each for each in items if is_slow(each)])
        items[:] = [each for each in items if not is_slow(each)]


def is_slow(item):
    marker = item.get_closest_marker("slow")
    if marker is None:
        return False
    return not marker.args or not set(marker.args).isdisjoint(
        item.callspec.id.split("-")
    )
