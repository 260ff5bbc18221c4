import subprocess
import sys

from small_archives import write_solar

WITHOUT_OPENMP = """
import ctypes, sys
load = ctypes.CDLL.__init__

def refuse_lightgbm(self, name, *arguments, **options):
    if "lib_lightgbm" in str(name):
        raise OSError("libgomp.so.1: cannot open shared object file: No such file or directory")
    load(self, name, *arguments, **options)

ctypes.CDLL.__init__ = refuse_lightgbm
from flarebook.cli.app import main
main()
"""


def test_a_missing_openmp_library_is_named_with_how_to_install_it(tmp_path):
    (tmp_path / "flarebook.toml").write_text(write_solar(tmp_path))
    command = [sys.executable, "-c", WITHOUT_OPENMP, "build", "flarebook.toml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "OpenMP library is missing" in done.stderr
    assert "libgomp1" in done.stderr and "Traceback" not in done.stderr
