"""A host that gets its skills from Skillgraph through the official MCP client.

    SKILLGRAPH_TOKEN=... python host.py "refund"

The script makes the tool calls that a model would request. To let a model choose them, pass it
`client.instructions` as part of its system prompt and forward its tool calls to `client.call_tool`.
"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def call_json_tool(client: Client, tool_name: str, **arguments):
    result = await client.call_tool(tool_name, arguments)
    if result.is_error:
        raise RuntimeError(f"tool {tool_name!r} failed: {result.content[0].text}")
    return json.loads(result.content[0].text)


async def main(task: str) -> None:
    url = os.environ.get("SKILLGRAPH_URL", "http://127.0.0.1:4000")
    headers = {"Authorization": f"Bearer {os.environ['SKILLGRAPH_TOKEN']}"}
    async with (
        httpx2.AsyncClient(headers=headers) as http_client,
        Client(streamable_http_client(f"{url}/mcp", http_client=http_client)) as client,
    ):
        print(client.instructions, end="\n\n")
        print("Tools:", ", ".join(tool.name for tool in (await client.list_tools()).tools))

        search_results = await call_json_tool(client, "search-skills", query=task)
        if not search_results:
            print(f"No skill matches {task!r}.")
            return
        skill = await call_json_tool(client, "load-skill", name=search_results[0]["name"])
        print(f"Following {skill['name']}:\n\n{skill['body']}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "refund"))
