"""For each line on stdin, runs `true` under sandlock and prints the seconds that it took."""

import sys
import time
from importlib import import_module

Sandbox = import_module("sandlock").Sandbox

for _ in sys.stdin:
    started = time.perf_counter()
    sandbox = Sandbox(fs_readable=["/usr", "/lib", "/lib64"], fs_writable=["/tmp"])
    result = sandbox.run(["/usr/bin/true"])
    took = time.perf_counter() - started
    if not result.success:
        sys.exit(f"sandlock failed: {result}")
    print(took, flush=True)
