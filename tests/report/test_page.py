import base64
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from svmkit.codegen.cost import cost
from svmkit.codegen.plan import make_plan
from svmkit.report.page import report_page
from tests.report.examples import AWKWARD, example


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def without_matplotlib(monkeypatch):
    for name in list(sys.modules):
        if name in ("svmkit.report.drawing", "svmkit.report.tsne"):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "matplotlib", None)


def test_the_page_stands_alone_and_users_text_stays_text():
    case = example(labels=AWKWARD)
    markup = "</title><script>x</script>{{ 7 * 7 }}"
    model = replace(case.model, features=replace(case.model.features, names=(markup, "b", "c", "d")))
    page = Page(report_page(model, case.train, case.test, source=markup, test_source="test.csv", notes=[markup]))
    assert "script" not in page.tags
    assert {*AWKWARD, markup, "On 75 rows of test.csv:"} <= set(page.texts)
    assert f"{np.mean(case.reference.predict(case.test.X) == case.test.y):.2%}" in page.texts
    size = cost(make_plan(model, "int16"), "cortex-m4f")
    assert f"{size.flash:,} / {size.ram:,} / {size.cycles:,}" in page.texts
    images = [base64.b64decode(address.removeprefix("data:image/png;base64,")) for address in page.addresses]
    assert [image[1:4] for image in images] == [b"PNG"] * 3


@pytest.mark.parametrize(("kind", "figure"), [("regress", "RMSE"), ("novelty", "flagged as anomalies")])
def test_other_tasks_and_too_few_rows_to_map(kind, figure):
    case = example(kind)
    page = Page(report_page(case.model, case.train.take(np.arange(3))))
    assert {figure, "On 3 rows of the data (training rows: not a test):"} <= set(page.texts)
    assert len(page.addresses) == 2


def test_without_the_plot_extra_the_figures_remain(without_matplotlib):
    case = example()
    page = Page(report_page(case.model, case.train, case.test))
    assert not page.addresses
    assert {"accuracy", "int8", "true \\ predicted"} <= set(page.texts)
    assert any('pip install ".[plot]"' in text for text in page.texts)


def test_the_page_itself_needs_neither_matplotlib_nor_scikit_learn():
    check = "import sys, svmkit.report.page; sys.exit('matplotlib' in sys.modules or 'sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
