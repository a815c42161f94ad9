"""The manual lists everything public, and its programs give what it says."""

import doctest
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

# The suite as a whole lets one warning pass, but a reader must see none.
pytestmark = pytest.mark.filterwarnings("error")

ROOT = Path(__file__).resolve().parents[1]
RECIPES = sorted((ROOT / "doc" / "recipes").glob("[!i]*.rst"))
FRACTION = re.compile(r"-?\d\.\d+")

# What a recipe's text promises, beyond the figures that it shows.
PROMISES = {
    "targets": "report.recall[0] >= 0.95 and report.specificity[1] >= 0.98 "
    "and found.mean() >= 0.89 and recall >= 0.95",
    "epochs": "tuned_f1(net(X_valid), y_valid) < real + 0.02 < usual",
    "compare": "(table.gain_low > 0).tolist() == [False, False, True]",
}
# What holds for the figures that an example prints, in their order.
EXAMPLES = {
    "plot_1_text_tagging": lambda untuned, tuned: tuned > untuned,
    "plot_2_fitted_model": lambda untuned, tuned: tuned > untuned + 0.1,
    "plot_3_two_collections": lambda zeros, nan, known: zeros < nan < known + 0.02,
    "plot_4_service": lambda untuned, tuned, *_: tuned > untuned + 0.02,
    "plot_5_label_dependence": lambda *f: f[7] > f[1] and f[11] > f[2],
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def figures(text):
    return [float(each) for each in FRACTION.findall(text)]


class RoughChecker(doctest.OutputChecker):
    """Lets figures differ as they do between processors and versions."""

    def check_output(self, want, got, flags):
        if "..." in want:
            return super().check_output(want, got, flags)
        words = FRACTION.sub("#", want), FRACTION.sub("#", got)
        return super().check_output(*words, flags) and np.allclose(
            figures(want), figures(got), atol=0.03
        )


def documented_names():
    for line in (ROOT / "doc" / "api.rst").read_text(encoding="utf-8").splitlines():
        if line.startswith(".. currentmodule::"):
            module = line.split()[-1]
        elif re.fullmatch(r" {3}\w+", line):
            yield f"{module}.{line.strip()}"


def test_the_api_page_lists_each_public_object_once(public):
    listed = [public[name] for name in documented_names()]
    assert [name for name, each in public.items() if listed.count(each) != 1] == []


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_recipe(path):
    text = path.read_text(encoding="utf-8")
    recipe = doctest.DocTestParser().get_doctest(text, {}, path.name, str(path), 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    runner = doctest.DocTestRunner(RoughChecker(), verbose=False, optionflags=flags)
    failed, attempted = runner.run(recipe, clear_globs=False)
    assert attempted > failed == 0
    assert eval(PROMISES.get(path.stem, "True"), recipe.globs)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("plot_*.py")), ids=lambda path: path.stem
)
def test_example(path, capsys):
    runpy.run_path(str(path))
    output = capsys.readouterr().out
    assert EXAMPLES[path.stem](*map(float, re.findall(r"\d\.\d{3}\b", output))), output


def test_zero_shot_example_with_letters_in_place_of_the_model(monkeypatch, capsys):
    letters = HashingVectorizer(analyzer="char_wb", ngram_range=(4, 4), n_features=512)
    model = SimpleNamespace(encode=lambda texts: letters.transform(texts).toarray())
    package = SimpleNamespace(SentenceTransformer=lambda name: model)
    monkeypatch.setitem(sys.modules, "sentence_transformers", package)
    runpy.run_path(str(ROOT / "examples" / "zero_shot_tagging.py"))
    no_labels, few_labels, recall, _ = figures(capsys.readouterr().out)
    assert few_labels > no_labels + 0.1
    assert recall > 0.95


def test_the_readme_runs_and_tuning_pays(capsys):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    program = "".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL))
    exec(program, {})
    shown = figures(" ".join(re.findall(r"^print.*#(.*)", program, re.MULTILINE)))
    untuned, tuned, searched = printed = figures(capsys.readouterr().out)
    assert printed == pytest.approx(shown, abs=0.03)
    assert min(tuned, searched) > untuned + 0.1
