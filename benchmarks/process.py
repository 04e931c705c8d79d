"""Run Python with these arguments, and print its rank, seconds and peak gigabytes.

A process starts with its parent's peak memory as its own, so this small one stands between.
"""

import os
import resource
import subprocess
import sys
import time

started = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, capture_output=True)
unit = 1 if sys.platform == "darwin" else 1024
peak = unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
sys.stdout.write(f"{os.environ.get('RANK', 0)} {time.perf_counter() - started} {peak / 1e9}\n")
