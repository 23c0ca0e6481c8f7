"""For each line on stdin, labels the jobs of a file through the package and prints the seconds."""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

folder, executable, jobs, at_once = sys.argv[1:]
sys.path.insert(0, folder)
Sandcastle = import_module("sandcastle").Sandcastle
texts = [json.loads(line)["content"] for line in Path(jobs).read_text().splitlines()]

with Sandcastle("sandcastle.toml", jobs=int(at_once), executable=executable) as castle:
    for _ in sys.stdin:
        started = time.perf_counter()
        if at_once == "1":
            results = [castle.run("label", text) for text in texts]
        else:
            results = list(castle.map("label", texts))
        took = time.perf_counter() - started
        if results != [{"label": "billing"}] * len(texts):
            sys.exit(f"the package gave {results}")
        print(took, flush=True)
