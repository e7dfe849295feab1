// Fails unless Mermaid can parse the diagram on standard input.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

// Mermaid looks for a window as it loads.
globalThis.window = new JSDOM().window;
const { default: mermaid } = await import("mermaid");
await mermaid.parse(readFileSync(0, "utf8"));
