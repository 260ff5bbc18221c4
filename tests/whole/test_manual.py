import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_reference_tables_are_current():
    script = runpy.run_path(ROOT / "scripts/write_reference.py")
    pages = list(script["MANUAL"].glob("*.md"))
    stale = [page.name for page in pages if script["refreshed"](page) != page.read_text("utf-8")]
    assert pages and not stale, "run: python3 run.py manual"
