// Lists and calls the tools with the official TypeScript client, in the revision that is named.

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const mode = process.argv[2] >= "2026" ? "auto" : "legacy";
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(
  new StdioClientTransport({ command: "sandcastle", args: ["mcp", "--root", "."], env: process.env }),
);
const call = (name, given) => client.callTool({ name, arguments: given });
const report = {
  revision: client.getNegotiatedProtocolVersion(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  extract: (await call("extract", { path: "a", fields: "label" })).structuredContent,
  label: (await call("label", { path: "a" })).structuredContent,
  is_error: (await call("label", { path: "absent" })).isError,
};
await client.close();
console.log(JSON.stringify(report));
