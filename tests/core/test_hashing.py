import pytest

from surrobench.core.hashing import imported_files

FILES = {
    "mine/__init__.py": "",
    "mine/method.py": "import library\nfrom mine.step import STEP\nfrom . import near",
    "mine/step.py": "def f():\n    import mine.late",
    "mine/near.py": "",
    "mine/late.py": "",
    "mine/unused.py": "",
    "library/__init__.py": "",
}


@pytest.mark.parametrize(("folder", "more"), [("project", {"__init__"}), ("site-packages", set())])
def test_imports_are_followed_within_a_project_but_not_into_installed_libraries(
    tmp_path, folder, more
):
    for name, text in FILES.items():
        (file := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    found = imported_files(tmp_path / folder / "mine/method.py")
    assert {each.stem for each in found} == {"method", "step", "near", "late"} | more
