#!/usr/bin/env python3
"""Hands one job to sandcastle with the stock NATS client (nats-py), and prints its result.

Usage: DESK_PASSWORD=... submit.py URL ID CAPABILITY < content
"""

import asyncio
import contextlib
import json
import os
import sys

import nats
from nats.js.errors import NotFoundError

SUBJECT = "sandcastle.desk"
RESULTS = "sandcastle_desk_RESULTS"


async def submit(url: str, job_id: str, capability: str, content: str) -> bytes:
    client = await nats.connect(url, user="desk", password=os.environ["DESK_PASSWORD"])
    try:
        jetstream, results = client.jetstream(), f"{SUBJECT}.results.{job_id}"
        live = await client.subscribe(results)
        job = {"id": job_id, "capability": capability, "content": content}
        await jetstream.publish(f"{SUBJECT}.jobs", json.dumps(job).encode())
        # The subscription only says when to look: the stored result is the one that counts.
        while True:
            try:
                return (await jetstream.get_last_msg(RESULTS, results)).data or b""
            except NotFoundError:
                with contextlib.suppress(TimeoutError):
                    await live.next_msg(timeout=5)
    finally:
        await client.close()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    print(asyncio.run(submit(sys.argv[1], sys.argv[2], sys.argv[3], sys.stdin.read())).decode())
