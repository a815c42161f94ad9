"""A pickle names the module that defines each class, so none of these may move."""

from pathlib import Path

RECORD = Path(__file__).with_name("pickled_classes.txt")


def test_every_public_class_is_where_pickles_look_for_it(public):
    classes = {each for each in public.values() if isinstance(each, type)}
    found = {f"{each.__module__}.{each.__name__}" for each in classes}
    assert found == set(RECORD.read_text(encoding="utf-8").split())
