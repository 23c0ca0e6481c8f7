"""Prints the seconds that one warm TrustSight takes for the updates in the named file."""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

work = json.loads(Path(sys.argv[1]).read_text())
client = import_module("trustsight.api").TrustSight(auto_import_seed=False)


def scan(new: str) -> None:
    report = client.analyze_text("harness-pkg", new, work["old"], record=False)
    report.to_dict(include_score=True, verbose=True)


scan(work["warm_up"])
started = time.perf_counter()
for text in work["new"]:
    scan(text)
print(time.perf_counter() - started)
