"""Each public docstring lists the parameters of its signature, in their order."""

import inspect
import re
from dataclasses import is_dataclass

# The names before " : ", on the section's lines that are not indented.
SECTION = r"^{}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)"
ENTRY = re.compile(r"^[*\w][*\w, ]*?(?= : |,?$)", re.M)


def documented(member, title="Parameters"):
    found = re.search(SECTION.format(title), inspect.getdoc(member) or "", re.M | re.S)
    return found and re.findall(r"\w+", " ".join(ENTRY.findall(found[1])))


def callables(public):
    """Yield each public class and function, and our own public methods of each."""
    for member in public.values():
        if not (isinstance(member, type) and issubclass(member, Warning)):
            yield member
        for name, method in inspect.getmembers(member, inspect.isfunction):
            if not name.startswith("_") and method.__module__.startswith("sklearn_th"):
                yield method


def test_docstrings_list_the_parameters_of_their_signatures(public):
    wrong = {}
    for member in callables(public):
        taken = [p for p in inspect.signature(member).parameters if p != "self"]
        listed = documented(member)
        if listed is None and is_dataclass(member):
            # A record lists its fields as attributes, among its properties.
            fields = documented(member, "Attributes") or []
            listed = [n for n in fields if n in taken or not hasattr(member, n)]
        # A method may refer to another one in a sentence.
        if listed is None and member not in public.values() and inspect.getdoc(member):
            continue
        if (listed or []) != taken:
            wrong[member.__qualname__] = f"lists {listed}, but takes {taken}"
    assert wrong == {}
