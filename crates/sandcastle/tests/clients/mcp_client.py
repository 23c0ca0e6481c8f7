"""Lists and calls the tools with the official Python client, in the revision that is named."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters


async def main():
    server = StdioServerParameters(
        command="sandcastle", args=["mcp", "--root", "."], env=dict(os.environ)
    )
    async with Client(server, mode="auto" if sys.argv[1] >= "2026" else "legacy") as client:
        tools = await client.list_tools()
        extract = await client.call_tool("extract", {"path": "a", "fields": "label"})
        label = await client.call_tool("label", {"path": "a"})
        failure = await client.call_tool("label", {"path": "absent"})
        report = {
            "revision": client.protocol_version,
            "tools": [tool.name for tool in tools.tools],
            "extract": extract.structured_content,
            "label": label.structured_content,
            "is_error": failure.is_error,
        }
    print(json.dumps(report))


asyncio.run(main())
