"""python -m benchmarks NAME [its options], where NAME is that of a module beside this one."""

import runpy
import sys

if len(sys.argv) < 2:
    sys.exit(__doc__)
runpy.run_module(f"benchmarks.{sys.argv.pop(1)}", run_name="__main__", alter_sys=True)
