// Calls the three reading tools through both major versions of the official TypeScript SDK.
import assert from "node:assert/strict";
import * as current from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const url = new URL(process.env.URL ?? "");
const options = { requestInit: { headers: { authorization: `Bearer ${process.env.KEY}` } } };
const info = { name: "interop", version: "1" };

/**
 * @param {string} label
 * @param {(request: {name: string, arguments: Record<string, unknown>}) => Promise<any>} call
 */
async function check(label, call) {
  const found = await call({ name: "search_knowledge", arguments: { query: process.env.QUERY } });
  const { path } = found.structuredContent.results[0];
  const document = await call({ name: "get_document", arguments: { name: path } });
  assert.ok(document.content[0].text.startsWith(`path: ${path}\n`));
  const topics = await call({ name: "list_topics", arguments: {} });
  assert.ok(topics.structuredContent.documents.length > 0);
  console.log(`${label}: found and read ${path}, of ${topics.structuredContent.total_documents} documents`);
}

const first = new Client(info);
await first.connect(new StreamableHTTPClientTransport(url, options));
await check("TypeScript 1", (request) => first.callTool(request));
await first.close();

const second = new current.Client(info, { versionNegotiation: { mode: "auto" } });
await second.connect(new current.StreamableHTTPClientTransport(url, options));
await check(`TypeScript 2 at ${second.getNegotiatedProtocolVersion()}`, (request) => second.callTool(request));
await second.close();
