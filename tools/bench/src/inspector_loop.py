"""For each line on stdin, reads the named PDFs with pdf-inspector and prints the seconds."""

import sys
import time
from importlib import import_module

inspector = import_module("pdf_inspector")

for _ in sys.stdin:
    started = time.perf_counter()
    texts = [inspector.process_pdf(path).markdown for path in sys.argv[1:]]
    took = time.perf_counter() - started
    if not any(texts):
        sys.exit("pdf-inspector read nothing")
    print(took, flush=True)
