// The TypeScript client of Rankloop: search collections, report searches and review them.

export { Client, Collection, Dataset, type CallOptions } from "./client.js";
export { APIError, type FieldError } from "./error.js";
export type { DropReason, Stats } from "./queue.js";
export { Reporter, type ReporterOptions } from "./reporter.js";
export type * from "./types.js";
