"""Calls the three reading tools through the official Python SDK, with Python's strict certificate checks."""

import asyncio
import os
import ssl

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent


async def main() -> None:
    tls = ssl.create_default_context(cafile=os.environ["SSL_CERT_FILE"])
    tls.verify_flags |= ssl.VERIFY_X509_STRICT
    http = httpx2.AsyncClient(headers={"authorization": f"Bearer {os.environ['KEY']}"}, verify=tls)
    async with http, Client(streamable_http_client(os.environ["URL"], http_client=http)) as client:
        found = await client.call_tool("search_knowledge", {"query": os.environ["QUERY"]})
        path = found.structured_content["results"][0]["path"]
        text = (await client.call_tool("get_document", {"name": path})).content[0]
        assert isinstance(text, TextContent) and text.text.startswith(f"path: {path}\n")
        topics = (await client.call_tool("list_topics", {})).structured_content
        assert topics["documents"]
        print(f"Python at {client.protocol_version}: found and read {path}, of {topics['total_documents']} documents")


asyncio.run(main())
