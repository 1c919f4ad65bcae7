"""The page in a browser, from a copy of the file alone."""

import re
import shutil
import subprocess
from itertools import compress

import pytest

import surrobench as sb

HOSTILE = '</script><img src=x onerror="oops()">'
BROWSERS = pytest.mark.parametrize("browser", ["chromium", "firefox"])
# Whatever reaches past the page, or is wider than its own box.
CUT = """
const width = document.documentElement.clientWidth;
return [...document.querySelectorAll("body, main :is(.wide, td, th, p, dd, img, figure)")]
  .filter((e) => e.checkVisibility())
  .filter((e) => e.getBoundingClientRect().right > width + 1 || e.scrollWidth > e.clientWidth + 1)
  .map((e) => e.outerHTML.slice(0, 200));
"""


def simulate(designs):
    return {"mass": 1e3 * sum(x**2 for x in designs.values()) + 0.8624}


def scatter(oracle, rng):
    oracle.evaluate(rng.random((oracle.budget, oracle.dimension)))


def crash(oracle, rng):
    raise RuntimeError("a_long_word_" * 9)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Its table of designs has 21 columns, which fit neither a phone nor a sheet."""
    names = ["p", *(f"thickness_{i}" for i in range(15))]
    variables = [sb.Variable(name, -1, 1, description=f"{HOSTILE} {name}") for name in names]
    problem = sb.Problem(HOSTILE, variables, [sb.Output("mass", "min")], simulate, cheap=True)
    strategies = ["random", "nelder-mead", crash, {"name": scatter, "label": HOSTILE}]
    folder = tmp_path_factory.mktemp("page")
    study = sb.Study(name=HOSTILE, problems=[problem], strategies=strategies, budget=8, seeds=3)
    return sb.run(study, folder, jobs=1, quiet=True)


@pytest.fixture
def report(results):
    return results.stored.folder / "report.html"


def table_of(page, name):
    return page.find(f"figure:has([data-file^='tables/{name}']) table")


def column(table, place):
    cells = table.find_elements("css selector", f"td:nth-child({place})")
    return [cell.get_attribute("textContent") for cell in cells]


@BROWSERS
def test_sorting_a_download_and_the_theme(results, report, open_page, browser):
    page = open_page(report, browser)
    assert page.find("h1").text == HOSTILE
    table, ranked = table_of(page, "ranking"), list(sb.standings(results)[0].medians)
    _, method, median, *_ = table.find_elements("css selector", "th")
    page.click(median)
    assert column(table, 2) == ranked
    page.click(median)
    assert column(table, 2) == ranked[::-1]
    assert column(table, 3)[0] == "∞"
    method.send_keys("\ue007")  # Enter
    assert column(table, 2) == [HOSTILE, "crash", "nelder-mead", "random"]

    for suffix in ("csv", "tex", "pdf"):
        page.click(button := page.find(f"figure [data-file$='.{suffix}']"))
        file = report.parent / button.get_attribute("data-file")
        assert page.saved(file.name) == file.read_bytes()
    assert (
        page.run("return [...document.links].filter((a) => !document.querySelector(a.hash))") == []
    )

    light = page.find("body").value_of_css_property("background-color")
    page.click("#theme")
    assert page.find("body").value_of_css_property("background-color") != light
    assert page.errors() == []
    assert browser == "firefox" or page.requests() == []


def test_a_table_added_later_sorts_by_value_with_empty_cells_last(report, open_page):
    page = open_page(report)
    rows = "".join(f"<tr><td>{text}" for text in ["10", "–", "-2", "1e-7", "9†", "-∞"])
    markup = f"<table id=late class=sortable><thead><tr><th>x<tbody>{rows}</table>"
    page.run("document.querySelector('main').insertAdjacentHTML('beforeend', arguments[0])", markup)
    for expected in ("-∞ -2 1e-7 9† 10 –", "10 9† 1e-7 -2 -∞ –"):
        page.click("#late th")
        assert column(page.find("#late"), 1) == expected.split()


def test_a_word_tells_its_meaning_where_it_stands(report, open_page):
    page = open_page(report)

    def meaning(table, word):
        page.run("arguments[0].scrollIntoView({block: 'center'})", table := table_of(page, table))
        found = page.wait(lambda: table.find_elements("xpath", f".//abbr[.='{word}']"))
        page.wait(lambda: found[0].click() or page.find("#meaning").text)
        return page.find("#meaning").text

    assert meaning("designs", "p") == f"{HOSTILE} p"
    assert "luck" in meaning("ranking", "p")
    assert "simplex" in meaning("ranking", "nelder-mead")
    assert "seed" in page.find("#words").text
    assert page.errors() == []


@BROWSERS
def test_a_phone_shows_all_and_keeps_the_contents_in_reach(report, open_page, browser):
    page = open_page(report, browser, width=390, height=800)
    page.run("for (const each of document.querySelectorAll('details')) each.open = true")
    page.wait(lambda: page.run("return !document.querySelector('details:not([open])')"))
    assert page.run(CUT) == []
    page.run("scrollTo(0, 1e6)")
    page.find("#contents").click()
    page.find("nav a").click()
    assert 0 < page.run("return document.querySelector('h2').getBoundingClientRect().top") < 300
    page.run("document.querySelector('.stacked').className = ''")
    assert page.run(CUT)  # so the check can fail


@BROWSERS
def test_a4_loses_no_column_and_no_digit(results, report, open_page, browser):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    words = ["pdftotext", "-raw", "-", "-"]
    done = subprocess.run(words, input=open_page(report, browser).pdf(), capture_output=True)
    printed = set(re.findall(r"-?[\d.]+(?:e-?\d+)?", done.stdout.decode()))
    numbers = {
        cell.text
        for table in sb.tables(results).values()
        for row in table.rows
        for cell in compress(row, table.numeric)
    }
    assert len(numbers) > 60
    assert numbers - printed <= {"–", "∞"}


def test_the_browser_would_show_an_error_and_a_request(open_page, tmp_path):
    (noisy := tmp_path / "noisy.html").write_text('<script>oops()</script><img src="a.png">')
    page = open_page(noisy)
    assert "oops" in "".join(page.errors())
    assert [url.rpartition("/")[2] for url in page.requests()] == ["a.png"]
    page = open_page(noisy, "firefox")
    assert "oops" in "".join(page.wait(page.errors))
