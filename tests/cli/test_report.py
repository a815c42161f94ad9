import base64
import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import f1_score

from sklearn_thresh.datasets import make_label_scores


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.texts, self.tags, self.images = [], set(), {}
        self.feed(Path(path).read_text("utf-8"))

    def handle_data(self, data):
        self.texts.append(data)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        attrs = dict(attrs)
        assert "href" not in attrs
        if "src" in attrs:
            content = attrs["src"].removeprefix("data:image/svg+xml;base64,")
            image = ElementTree.fromstring(base64.b64decode(content, validate=True))
            self.images[attrs["alt"]] = [e.text for e in image.iterfind(".//{*}text")]


def report(run, arguments):
    outcome = run(f"compare {arguments} --cv 2 --report page.html --json")
    assert outcome.status == 0, outcome.err
    return Page("page.html"), json.loads(outcome.out)


@pytest.mark.usefixtures("brief_training")
def test_the_page_shows_the_results_and_keeps_names_as_text(run, frames):
    scores, labels = (f.rename(index="<script>{}".format) for f in frames)
    scores.to_csv("scores.csv")
    labels.to_csv("labels.csv")
    page, result = report(
        run, "scores.csv labels.csv -s SCut:threshold=0.2 --report-rows"
    )
    assert page.tags.isdisjoint(["script", "link"])
    assert set(labels) <= set(page.texts)
    assert any(text.startswith("<script>") for text in page.texts)
    assert f"{result['results'][1]['gain']:+.3f}" in page.texts
    f1 = f1_score(labels, scores >= 0.2, average=None)
    for label, value in zip(labels, f1, strict=True):
        at = page.texts.index(label)
        support, _, after = page.texts[at + 1 : at + 4]
        assert (support, after) == (str(labels[label].sum()), f"{value:.3f}")
        drawn = page.images["F1 and threshold by label frequency"]
        assert f"{label} ({support})" in drawn


def test_by_default_the_page_names_no_row_and_no_folder(run, frames, write):
    Path("ward7").mkdir()
    for name, frame in zip("sy", frames, strict=True):
        frame.rename(index="patient{}".format).to_csv(f"ward7/{name}.csv")
    write("ward7/names.txt", "\n".join(frames[0]))
    options = "--label-names ward7/names.txt --for ward7/y.csv --id-column id"
    text = "".join(report(run, f"ward7/s.csv ward7/y.csv -s SCut {options}")[0].texts)
    assert "fit s.csv y.csv" in text
    assert "patient" not in text
    assert "ward7" not in text


def test_a_network_adds_its_training_and_its_reliability(run, frames):
    page, _ = report(run, "scores.csv labels.csv -s ThresNet:max_iter=2")
    assert "Validation" in page.images["Training of ThresNet:max_iter=2"]
    assert "ThresNet:max_iter=2" in page.images["Reliability"]


@pytest.mark.parametrize("shift", [0, -0.5])
@pytest.mark.usefixtures("brief_training")
def test_when_nothing_beats_the_untuned_cut(run, frames, shift):
    (frames[1] + shift).to_csv("perfect.csv")
    page, result = report(run, "perfect.csv labels.csv -s SCut")
    assert result["recommended"] == f"SCut:threshold={0 if shift else 0.5}"
    assert "The recommended strategy changes no row." in page.texts
    assert ("Reliability" in page.images) == (not shift)


@pytest.mark.usefixtures("brief_training")
def test_the_page_stays_small_with_many_labels(run):
    X, y = make_label_scores(60, 4000, sparsity=0.99, noise=0, random_state=0)
    sp.save_npz("s.npz", sp.csr_array(X / 4))
    np.save("l.npy", y)
    page, _ = report(run, "s.npz l.npy -s SCut")
    assert len(page.images) == 4
    assert Path("page.html").stat().st_size < 10**6
