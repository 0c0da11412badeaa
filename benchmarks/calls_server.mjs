// The TypeScript SDK's server with one tool, for `calls.py typescript`.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "Bench", version: "0" });
server.registerTool(
  "add",
  { description: "Add two integers.", inputSchema: { a: z.number().int(), b: z.number().int() } },
  ({ a, b }) => ({ content: [{ type: "text", text: JSON.stringify({ total: a + b }) }] }),
);
await server.connect(new StdioServerTransport());
