"""Programs and pickles made against a release keep working.

signatures.txt holds what was released. Run this file to record additions, and check
with `git diff` that nothing has gone or moved.
"""

import inspect
import runpy
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORD = HERE / "signatures.txt"


def call(name, function):
    signature = inspect.signature(function)
    parameters = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def describe(name, member):
    if not isinstance(member, type):
        yield call(name, member)
        return
    # A pickle names the module that defines a class.
    yield f"{name} is defined in {member.__module__}"
    if issubclass(member, Warning):
        return
    yield call(name, member)
    for attribute in sorted(dir(member)):
        if attribute.startswith(("_", "set_")):
            continue
        owner = next(base for base in member.__mro__ if attribute in vars(base))
        if owner.__module__.startswith("sklearn_thresh"):
            value = getattr(member, attribute)
            full_name = f"{name}.{attribute}"
            yield call(full_name, value) if callable(value) else full_name


def record(public):
    lines, first_names = [], {}
    for dotted, member in public.items():
        name = dotted.removeprefix("sklearn_thresh.")
        first = first_names.setdefault(member, name)
        lines += describe(name, member) if first == name else [f"{name} is {first}"]
    return lines


def test_the_public_signatures_are_the_recorded_ones(public):
    assert record(public) == RECORD.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    public = runpy.run_path(str(HERE / "conftest.py"))["public_objects"]()
    RECORD.write_text("\n".join(record(public)) + "\n", encoding="utf-8")
