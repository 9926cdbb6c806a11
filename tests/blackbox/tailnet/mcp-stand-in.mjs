// An MCP server with one tool, on port 4000 or, given a name, on its pipes. It is also an HTTP proxy to itself.
// Each time it lists its tools it adds its name, which over HTTP is the URL's path, to the file ~/listed.
// One called "stateless" speaks only revision 2026-07-28; one called "guarded" wants the header that its helper prints.
import { appendFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const STATELESS = "2026-07-28";

function answer(name, { id, method, params }) {
  const capabilities = { tools: {} };
  const tools = [{ name: "tool", inputSchema: { type: "object" } }];
  const complete = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  const stateless = params?._meta?.["io.modelcontextprotocol/protocolVersion"] === STATELESS;
  const results = stateless
    ? { "server/discover": { ...complete, supportedVersions: [STATELESS], capabilities }, "tools/list": { ...complete, tools } }
    : { initialize: { protocolVersion: "2025-11-25", capabilities, serverInfo: { name, version: "1" } }, "tools/list": { tools } };
  const result = stateless === (name === "stateless") ? results[method] : undefined;
  if (result?.tools) appendFileSync(`${process.env.HOME}/listed`, `${name}\n`);
  return JSON.stringify({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "no such method" } }) });
}

if (process.argv[2]) {
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    if ("id" in message) console.log(answer(process.argv[2], message));
  }
} else {
  createServer(async (request, response) => {
    const name = new URL(request.url, "http://any").pathname.slice(1);
    if (request.method !== "POST") return response.writeHead(405).end();
    if (name === "guarded" && request.headers.helped !== "it http://127.0.0.1:4000/guarded") return response.writeHead(403).end();
    const message = JSON.parse(await text(request));
    if (!("id" in message)) return response.writeHead(202).end();
    response.writeHead(200, { "content-type": "application/json" }).end(answer(name, message));
  }).listen(4000, "127.0.0.1", () => writeFileSync(`${process.env.HOME}/listed`, ""));
}
