"""Compiles saved tables with pdflatex, in documents that load no package."""

import re
import subprocess

# The narrowest standard page in its three sizes of type, and A&A's two columns.
LAYOUTS = (
    r"\documentclass{article}",
    r"\documentclass[11pt]{article}",
    r"\documentclass[12pt]{article}",
    r"\documentclass[twocolumn]{article}\textwidth=184mm\columnsep=4mm\textheight=240mm",
)


def assert_fits(tables, folder, program):
    """Each of these texts compiles, and no part of it runs over the margins."""
    for layout in LAYOUTS:
        body = "\\clearpage\n".join(tables)
        text = f"{layout}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
        (folder / "paper.tex").write_text(text, "utf-8")
        command = [program("pdflatex"), "-interaction=nonstopmode", "paper.tex"]
        done = subprocess.run(command, cwd=folder, capture_output=True)
        log = (folder / "paper.log").read_text("utf-8", "replace")
        faults = re.findall(r"^(?:!|Overfull|Missing character|.*Float too large).*", log, re.M)
        assert (done.returncode, faults) == (0, []), layout
