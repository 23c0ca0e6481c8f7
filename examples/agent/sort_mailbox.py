"""Sorts a mailbox as an agent would, and never sees a word of it.

    python sort_mailbox.py inbox.mbox [--model PROVIDER/MODEL] | sandcastle reveal

It decides by closed answers alone. The draft that it prints holds handles, which `reveal` turns
into text for a person.
"""

import asyncio
import itertools
import json
import os
import sys
from collections import defaultdict
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

SCHEMA = {
    "type": "object",
    "properties": {
        "kind": {"enum": ["invoice", "meeting", "newsletter", "other"]},
        "asks_for_money": {"type": "boolean"},
        "subject": {"type": "string", "maxLength": 80},
    },
    "required": ["kind", "asks_for_money", "subject"],
}


async def sort(client: Client, mailbox: Path) -> dict[str, list[str]]:
    piles = defaultdict(list)
    for number in itertools.count(1):
        question = {"path": str(mailbox), "message": number, "schema": SCHEMA}
        answer = await client.call_tool("extract", question)
        if not answer.is_error:
            result = answer.structured_content["result"]
            warning = " (asks for money)" if result["asks_for_money"] else ""
            piles[result["kind"]].append(f"- Message {number}: {result['subject']}{warning}")
            continue
        assert isinstance(answer.content[0], TextContent)
        error = json.loads(answer.content[0].text)["error"]
        if error["code"] in ("invalid_job", "over_limit"):
            if "no such message" not in error["message"]:
                print(error["message"], file=sys.stderr)
            break
        piles["not read"].append(f"- Message {number}: {error['message']}")
    return piles


async def main() -> None:
    mailbox, options = Path(sys.argv[1]).resolve(), sys.argv[2:]
    arguments = ["mcp", "--root", str(mailbox.parent), *options]
    server = StdioServerParameters(command="sandcastle", args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        for kind, lines in sorted((await sort(client, mailbox)).items()):
            print(f"## {kind}", *lines, sep="\n")


if __name__ == "__main__":
    asyncio.run(main())
