"""The figures: their numbers, their files for papers, and the legend and explorer in a browser."""

import io
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import ActionChains

import surrobench as sb
from surrobench.report.build import build_report, chapters
from surrobench.report.render import render
from surrobench.report.section import Explorer, Plot
from surrobench.report.sections import explorer
from surrobench.report.style import looks

HOSTILE = '</script><img src=x onerror="oops()">'
ALLOYS = ["=1+1", 'a,"b"\nc', HOSTILE]
METHODS = ["random", HOSTILE, "__proto__", "late"]
QUIET = {"jobs": 1, "report": False, "quiet": True}
BROWSERS = pytest.mark.parametrize("browser", ["chromium", "firefox"])
# Labels that reach out of their plot, and plots that reach out of the page.
CUT = """
const past = (a, b) => a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 1;
const box = (e) => e.getBoundingClientRect();
return [...arguments[0].querySelectorAll(".plot text, .plot svg, thead, dd, select")]
  .filter((e) => box(e).width && e.getAttribute("opacity") !== "0")
  .filter((e) => past(box(e), box(e.matches("text") ? e.closest("svg") : document.body)))
  .map((e) => e.outerHTML.slice(0, 200));
"""


def simulate(designs):
    x, y = designs["x"], designs[HOSTILE]
    return {"mass": x + 0.1 * y, "image": np.sqrt(x) - y}


def triangle(design):
    return np.array([[0, 0], [1, 0], [design["x"], 1]])


def problem(goal="max"):
    variables = [sb.Variable("x"), sb.Variable(HOSTILE), sb.Variable("alloy", choices=ALLOYS)]
    outputs = [sb.Output("mass", "min", unit="kg"), sb.Output("image", goal)]
    return sb.Problem("bar", variables, outputs, simulate, cheap=True, outline=triangle)


def scatter(oracle, rng):
    rng.random(7)  # or it would repeat `random`
    oracle.evaluate(rng.random((oracle.budget, oracle.dimension)))


def late(oracle, rng):
    oracle.evaluate(0.5 + 0.5 * rng.random((oracle.budget, oracle.dimension)))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    kinds = zip(["random", scatter, "nsga2", late], METHODS, strict=True)
    strategies = [{"name": kind, "label": label} for kind, label in kinds]
    study = sb.Study(problems=[problem()], strategies=strategies, budget=12, seeds=5)
    results = sb.run(study, tmp_path_factory.mktemp("figures"), **QUIET)
    build_report(results)
    return results


def block(results, name):
    blocks = (each for some in chapters(results).values() for each in some)
    return next(b for b in blocks if isinstance(b, Plot | Explorer) and b.name == name)


def drawn(page, name):
    """A figure, once it has been scrolled to and drawn."""
    figure = page.find(f"[data-name='{name}']")
    page.run("arguments[0].scrollIntoView({block: 'center'})", figure)
    page.wait(lambda: figure.find_elements("css selector", ".plot svg"))
    return figure


def within(element, selector):
    return element.find_elements("css selector", selector)


def drag(page, start, by):
    chain = ActionChains(page.driver, duration=0).move_to_element_with_offset(*start)
    chain.click_and_hold().move_by_offset(by[0] // 2, by[1] // 2)
    chain.move_by_offset(by[0] // 2, by[1] // 2).release().perform()


def point_at(page, element):
    ActionChains(page.driver, duration=0).move_to_element(element).perform()


def saved(page, name="chosen-designs-bar.csv"):
    page.click(".explorer .save")
    return pd.read_csv(io.BytesIO(page.saved(name)))


def test_the_figures_hold_the_scores_of_the_runs(results):
    scores = results.runs.groupby("method")["hypervolume"]
    dots, medians = (layer.frame for layer in block(results, "seeds-bar").draw.panels[0].layers)
    assert dots.groupby("method")["x"].agg(sorted).equals(scores.agg(sorted))
    assert medians.set_index("method")["x"].to_dict() == pytest.approx(scores.median().to_dict())
    (lines,) = block(results, "progress-bar").draw.panels[0].layers
    ends = lines.frame.query("x == 12").set_index("method")["y"]
    assert ends.to_dict() == pytest.approx(scores.median().to_dict())


def test_most_runs_attain_every_point_of_a_methods_line_and_no_better_one(results):
    stairs = block(results, "fronts-bar").draw.panels[-1].layers[0].frame.dropna()
    assert set(stairs["method"]) == set(METHODS)
    for point in stairs.itertuples():
        own = results.fronts.query("method == @point.method and mass <= @point.x")
        reached = own.groupby("seed")["image"].max()
        assert (reached >= point.y).sum() >= 3 > (reached > point.y).sum()


def test_a_pdf_has_text_in_embedded_fonts_none_of_type_3_and_is_always_the_same(results):
    if not shutil.which("pdffonts"):
        pytest.skip("needs pdffonts")
    svg, pdf = render(plot := block(results, "fronts-bar"))
    fonts, text, facts = (
        subprocess.run(words.split(), input=pdf, capture_output=True).stdout.decode()
        for words in ("pdffonts -", "pdftotext - -", "pdfinfo -")
    )
    assert (rows := fonts.splitlines()[2:])
    assert all(re.search(r"TrueType .* yes +yes +yes", row) for row in rows)
    assert "mass (kg), to minimise" in text and "__proto__" in text and "no. 1" in text
    assert re.search(r"Page size: +576 x", facts)  # eight inches
    assert render(plot) == (svg, pdf)


def test_a_fit_shows_its_planted_bad_row_first_and_against_each_input(tmp_path):
    table = pd.DataFrame({"a": np.linspace(0, 1, 30), "true": np.tile(["u", "v"], 15)})
    table["y\x1b"] = 2 * table["a"] + 5.0 * (table.index == 11)
    sb.fit(table, ["a", "true"], ["y\x1b"], surrogates=["linear"], out=tmp_path, **QUIET)
    results = sb.load(tmp_path)
    worst = sb.tables(results)["worst-rows-y\x1b"].frame.iloc[0]
    assert (worst["a"], worst["true (given)"]) == (table["a"][11], "v")
    assert worst["true − predicted"] == pytest.approx(5)
    plot = block(results, "errors-by-input-y\x1b")
    tops = [each.layers[1].frame.nlargest(1, "y").iloc[0] for each in plot.draw.panels]
    assert [each["x"] for each in tops] == [table["a"][11], 1]
    assert render(plot)[1].startswith(b"%PDF")  # XML allows no control code


def test_a_full_explorer_keeps_the_best_designs_and_says_what_it_left(results, monkeypatch):
    best = sb.tables(results)["designs-bar"].frame
    monkeypatch.setattr(explorer, "MOST", len(best) + 2)
    found = block(results, "chosen-designs-bar")
    assert found.frame[best.columns].head(len(best)).equals(best)
    assert f"{len(best) + 2} of " in found.caption


@BROWSERS
def test_the_legend_hides_and_highlights_in_every_figure(results, open_page, browser):
    page = open_page(results.stored.folder / "report.html", browser)
    buttons = {each.text: each for each in page.find_all("#methods button")}
    assert list(buttons)[:4] == METHODS

    def opacities(name, method):
        colour = looks(results)[method].colour
        paths = f".mark-line [stroke='{colour}'], .mark-symbol [fill='{colour}']"
        script = "return [...arguments[0].querySelectorAll(arguments[1])]"
        script += ".map((each) => Number(each.getAttribute('opacity') ?? 1))"
        return page.run(script, drawn(page, name), paths)

    drawn(page, "progress-bar")
    point_at(page, buttons[HOSTILE])
    page.wait(lambda: max(opacities("progress-bar", "random")) < 0.2)
    assert min(opacities("progress-bar", HOSTILE)) == 1
    buttons["__proto__"].click()
    point_at(page, page.find("#theme"))
    for name in ("seeds-bar", "progress-bar", "fronts-bar", "chosen-designs-bar"):
        assert opacities(name, "random") and not opacities(name, "__proto__")
    assert set(saved(page)["method"]) == set(METHODS) - {"__proto__"}
    page.find("#methods .all").click()
    assert opacities("fronts-bar", "__proto__")
    ActionChains(page.driver, duration=0).double_click(buttons["late"]).perform()
    assert [bool(opacities("seeds-bar", each)) for each in METHODS] == [False, False, False, True]
    assert page.errors() == []
    assert browser == "firefox" or page.requests() == []


def test_hovering_tells_each_methods_value_in_either_theme(results, open_page):
    page = open_page(results.stored.folder / "report.html")
    figure = drawn(page, "progress-bar")
    point_at(page, within(figure, ".mark-rect path")[-1])
    call, measure, *lines = page.wait(lambda: page.find("#tip").text).splitlines()
    told = dict(re.fullmatch(r"(.*): (\S+) \(.*\)", line).groups() for line in lines)
    medians = results.runs.groupby("method")["hypervolume"].median().to_dict()
    assert (call, measure) == ("simulator calls: 12", "hypervolume:")
    assert {k: float(v) for k, v in told.items()} == pytest.approx(medians, rel=1e-3)
    for _ in ("light", "dark"):
        ink = page.run("return getComputedStyle(document.body).color")
        assert within(figure, "text")[0].value_of_css_property("fill") == ink
        page.click("#theme")
    assert page.errors() == []


@BROWSERS
def test_the_explorer_narrows_shows_and_saves_designs(results, open_page, browser):
    page = open_page(results.stored.folder / "report.html", browser, height=1100)
    figure = drawn(page, "chosen-designs-bar")
    every = saved(page)
    assert set(every["alloy"]) == {"'=1+1", *ALLOYS[1:]}  # a spreadsheet runs no formula
    assert set(every["x"]) <= set(results.evaluations["x"])
    front, lines = within(drawn(page, "chosen-designs-bar"), ".plot")
    axis = within(lines, ".role-axis-grid line")[2]  # after the two objectives
    middle = axis.rect["y"] - lines.rect["y"] - lines.rect["height"] / 2

    def check(limits):
        """That the table and the file hold the designs within the limits that the page states."""
        told = re.findall(r"; ([^ ]+).*? from (\S+) to ([^;]+)", page.find(".count").text)
        assert len(told) == limits
        inside = [every[name].between(float(low), float(high)) for name, low, high in told]
        expected = every[np.all(inside, axis=0)].reset_index(drop=True)
        assert 0 < len(expected) < len(every)
        assert len(within(figure, "tbody tr:not([hidden])")) == len(expected)
        assert saved(page).equals(expected)
        drawn(page, "chosen-designs-bar")

    drag(page, (lines, -40, int(middle)), (200, 0))
    check(1)
    drag(page, (front, -120, -140), (220, 160))
    check(3)
    page.click(".explorer .clear")
    page.click(within(figure, "tbody input")[3])
    assert saved(page).equals(every.iloc[[3]].reset_index(drop=True))
    apex = float(within(figure, "polygon")[0].get_dom_attribute("points").split(",")[4])
    assert apex / 2000 == pytest.approx(every["x"][3], abs=1e-3)
    assert [each.text for each in within(figure, "dd")[:2]] == [every["method"][3], "4"]
    assert page.errors() == []
    assert browser == "firefox" or page.requests() == []


def test_one_run_with_one_objective_has_an_explorer_of_its_calls(tmp_path, open_page):
    results = sb.optimise(problem(None), budget=6, strategy="random", out=tmp_path, **QUIET)
    page = open_page(build_report(results))
    dots = within(drawn(page, "chosen-designs"), ".designs path")
    assert page.find_all("#methods button") == []
    calls = saved(page, "chosen-designs.csv")
    assert sorted(calls["mass"]) == sorted(results.evaluations["mass"])
    assert calls.query("status == 'recommended'")["mass"].item() == calls["mass"].min()
    page.click(dots[0])
    assert len(saved(page, "chosen-designs.csv")) == 1
    assert page.errors() == []


def test_no_figure_is_cut_on_a_phone_and_all_are_printed(results, open_page):
    report = results.stored.folder / "report.html"
    page = open_page(report, width=390, height=800)
    names = [each.get_attribute("data-name") for each in page.find_all("[data-name]")]
    assert len(names) == 4
    assert [page.run(CUT, drawn(page, name)) for name in names] == [[]] * 4
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    pdf = open_page(report).pdf()  # nothing has been scrolled to
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode()
    assert re.search(r"^no\. 1$", text, re.MULTILINE)  # only a drawn figure has this
