// Runs the real `codex exec` against a stand-in for its model, which calls tools and checks what it is shown.
// Usage: node codex.mjs MODEL    Codex must be paired, and ~/.codex/config.toml have no model_provider.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

const model = process.argv[2];
const path = `memory/codex-${model}.md`;
const long = Array.from({ length: 3000 }, (_, line) => `строка номер ${line}\n`).join("");
/** @type {[string, object, RegExp][]} Each call, and what the model must then be shown. */
const calls = [
  ["search_knowledge", { query: process.env.QUERY, mode: "" }, /passage/],
  ["write_note", { path, content: long }, /version/],
  ["get_document", { name: path }, /call again with this path and offset=/],
  ["note_history", { path }, /created/],
  ["delete_note", { path }, /approval is unavailable/],
];

/** @type {{ input: { type: string, output?: unknown }[] }[]} */
const requests = [];
const server = createServer(async (request, response) => {
  if (request.method !== "POST") return void response.writeHead(404).end();
  const turn = requests.push(JSON.parse(await text(request))) - 1;
  const [name, given] = calls[turn] ?? [];
  const item = name
    ? { type: "function_call", call_id: `call${turn}`, namespace: "mcp__alexandria", name, arguments: JSON.stringify(given) }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text: "done" }] };
  const events = [
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: `response${turn}` } },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}).listen(3102, "127.0.0.1");

const provider = 'model_providers.local={name="local",base_url="http://127.0.0.1:3102/v1"}';
const options = ["--skip-git-repo-check", "--model", model, "-c", "model_provider=local", "-c", provider];
const running = promisify(execFile)("codex", ["exec", ...options, "hello"], { timeout: 120_000 });
running.child.stdin?.end();
await running;
server.close();

assert.match(JSON.stringify(requests[0]), /call search_knowledge, without being asked/);
const shown = requests[calls.length].input.filter((item) => item.type === "function_call_output");
for (const [turn, [name, , expected]] of calls.entries()) {
  const output = JSON.stringify(shown[turn].output);
  assert.match(output, expected, name);
  assert.doesNotMatch(output, /tokens truncated/, name);
}
console.log(`${model}: is told to search; searches, saves, reads a long page uncut and lists history; may not delete`);
