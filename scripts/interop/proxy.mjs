// The conformance suite cannot send a key, so this adds one and passes everything else on unchanged.
import { createServer, request } from "node:http";

createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${process.env.KEY}` };
  const options = { host: "127.0.0.1", port: 3100, path: incoming.url, method: incoming.method, headers };
  incoming.pipe(request(options, (reply) => reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers))));
}).listen(3101, "localhost");
