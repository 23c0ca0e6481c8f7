"""For each line on stdin, converts a folder's files with markitdown and prints the seconds."""

import sys
import time
from importlib import import_module
from pathlib import Path

converter = import_module("markitdown").MarkItDown()
paths = sorted(Path(sys.argv[1]).iterdir())

for _ in sys.stdin:
    started = time.perf_counter()
    texts = [converter.convert(path).markdown for path in paths]
    took = time.perf_counter() - started
    for path, text in zip(paths, texts, strict=True):
        if "Finis" not in text:
            sys.exit(f"markitdown did not read {path} to its end")
    print(took, flush=True)
