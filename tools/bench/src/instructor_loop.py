"""For each line on stdin, labels some jobs with instructor and prints the seconds.

The jobs are the lines of a file, or the PDFs of a folder, which pdf-inspector reads in each turn.
"""

import asyncio
import json
import sys
import time
from importlib import import_module
from pathlib import Path

instructor, openai, pydantic = map(import_module, ["instructor", "openai", "pydantic"])
url, jobs, at_once = sys.argv[1:]
contents: list[str | Path]
if Path(jobs).is_dir():
    inspector = import_module("pdf_inspector")
    contents = [*Path(jobs).iterdir()]
else:
    contents = [json.loads(line)["content"] for line in Path(jobs).read_text().splitlines()]
Label = pydantic.create_model("Label", label=(str, ...))


async def main() -> None:
    model = openai.AsyncOpenAI(base_url=url, api_key="none")
    client = instructor.from_openai(model, mode=instructor.Mode.JSON_SCHEMA)
    places = asyncio.Semaphore(int(at_once))

    async def label(job: str | Path) -> str:
        async with places:
            text = job if isinstance(job, str) else inspector.process_pdf(str(job)).markdown
            messages = [
                {"role": "system", "content": "Label it."},
                {"role": "user", "content": text},
            ]
            reply = await client.chat.completions.create(
                model="model-1", messages=messages, response_model=Label, max_tokens=100
            )
        return str(reply.label)

    for _ in sys.stdin:
        started = time.perf_counter()
        labels = await asyncio.gather(*map(label, contents))
        took = time.perf_counter() - started
        if set(labels) != {"billing"}:
            sys.exit(f"instructor gave {set(labels)}")
        print(took, flush=True)


asyncio.run(main())
