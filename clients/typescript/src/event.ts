// Encodes events, within the server's limits on reporting.

import { randomUUID } from "node:crypto";
import type { Event } from "./types.js";

export const MAX_BATCH_EVENTS = 50;
/** Of the encoded events alone. */
export const MAX_BATCH_BYTES = 2 ** 20 - '{"events":[]}'.length - MAX_BATCH_EVENTS;
export const MAX_RESULTS = 20;
const MAX_QUERY_BYTES = 8 * 1024;
const MAX_RESULT_BYTES = 32 * 1024;
const MAX_TEXT_BYTES = 128 * 1024;

/** Fills in the id and the ranks. Throws a TypeError at NaN or a lone surrogate. */
export function encodeEvent(event: Event): string {
  const metadata = { ...event.metadata };
  // With the caller's own id, a time of ours would turn a replay into a conflict.
  if (!event.event_id) metadata.occurred_at ??= new Date();
  const results = event.results.map((result, index) => ({ ...result, rank: result.rank ?? index + 1 }));
  return JSON.stringify({ ...event, event_id: event.event_id || randomUUID(), metadata, results }, strictly);
}

function strictly(_name: string, value: unknown): unknown {
  if (typeof value === "number" ? !Number.isFinite(value) : typeof value === "string" && !value.isWellFormed()) {
    throw new TypeError("the event holds a lone surrogate, or a number that is not finite");
  }
  return value ?? undefined; // the API never takes null for "absent"
}

/** Screens out what ordinary traffic brings and the server refuses: each refusal costs one of a minute's few requests. */
export function plausible({ query, results }: Event): boolean {
  const texts = [query, ...results.map(({ text }) => text)];
  const sizes = texts.map((text) => Buffer.byteLength(text));
  return (
    results.length > 0 &&
    texts.every((text) => text.trim() !== "" && !text.includes("\0")) &&
    sizes.every((size, index) => size <= (index === 0 ? MAX_QUERY_BYTES : MAX_RESULT_BYTES)) &&
    sizes.reduce((sum, size) => sum + size) <= MAX_TEXT_BYTES
  );
}
