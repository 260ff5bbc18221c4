import gzip
import subprocess
import sys

READ = """
import resource, sys
from flarebook.stellar.read.load import load_curves

def peak():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

before = peak()
curves, left_out = load_curves(sys.argv[1])
print(curves.native.n_bins.sum() + sum(omission.rows for omission in left_out), peak() - before)
"""


def test_a_packed_table_of_very_short_rows_is_read_in_bounded_memory(tmp_path):
    """Thirty times the text is what lets 200 MB of such rows be read in 6 GB."""
    rows = 4_000_000
    text = b"time,rate,error\n" + b"1,1,1\n" * rows
    (tmp_path / "rows.csv.gz").write_bytes(gzip.compress(text, 1))
    # Through a small process, because a child starts with its parent's peak.
    relay = "import subprocess, sys; subprocess.check_call(sys.argv[1:])"
    command = [sys.executable, "-c", relay, sys.executable, "-c", READ, tmp_path / "rows.csv.gz"]
    said = subprocess.check_output(command)
    accounted, growth = map(int, said.split())
    assert accounted == rows and growth < 30 * len(text)
