// Holds a reporter's events within bounds, and accounts for each.

import { createHash } from "node:crypto";
import { MAX_BATCH_BYTES } from "./event.js";

export type DropReason = "sampled" | "invalid" | "repeated" | "queue_full" | "dataset_full" | "refused" | "closed";

/** Counts a reporter's events. Each is in exactly one count. */
export interface Stats {
  queued: number;
  sent: number;
  dropped: Partial<Record<DropReason, number>>;
}

// Repeats are counted afresh after this long, or this many different queries.
const REPEAT_WINDOW_MS = 3_600_000;
const REPEAT_QUERIES = 50_000;

/**
 * Encoded events, oldest first. A batch stays at the head while it is in flight,
 * so a retry sends the same bytes and the bounds cover it.
 */
export class Queue {
  closed = false;
  pausedUntil = 0;
  #events: { json: string; bytes: number }[] = [];
  #bytes = 0;
  #sent = 0;
  readonly #dropped: Stats["dropped"] = {};
  readonly #repeats = new Map<string, number>();
  #repeatsEnd = 0;

  constructor(private readonly bounds: { events: number; bytes: number; repeats?: number }) {}

  add(json: string, query: string): boolean {
    const { bounds } = this;
    const bytes = Buffer.byteLength(json);
    if (bytes > MAX_BATCH_BYTES) return this.drop("invalid");
    if (this.closed) return this.drop("closed");
    if (performance.now() < this.pausedUntil) return this.drop("dataset_full");
    if (this.#events.length >= bounds.events || this.#bytes + bytes > bounds.bytes) return this.drop("queue_full");
    if (bounds.repeats && this.#countRepeat(query) > bounds.repeats) return this.drop("repeated");
    this.#events.push({ json, bytes });
    this.#bytes += bytes;
    return true;
  }

  #countRepeat(query: string): number {
    if (performance.now() > this.#repeatsEnd || this.#repeats.size >= REPEAT_QUERIES) {
      this.#repeats.clear();
      this.#repeatsEnd = performance.now() + REPEAT_WINDOW_MS;
    }
    const key = createHash("sha256").update(query.toLowerCase().trim().replace(/\s+/g, " ")).digest("base64");
    const count = (this.#repeats.get(key) ?? 0) + 1;
    this.#repeats.set(key, count);
    return count;
  }

  /** Counts events that will not be sent, and is always false. */
  drop(reason: DropReason, events = 1): false {
    if (events > 0) this.#dropped[reason] = (this.#dropped[reason] ?? 0) + events;
    return false;
  }

  /** The oldest events that fit one request. */
  peek(limit: number): string[] {
    let room = MAX_BATCH_BYTES;
    return this.#events
      .slice(0, limit)
      .filter(({ bytes }) => (room -= bytes) >= 0)
      .map(({ json }) => json);
  }

  markSent(events: number): void {
    this.#sent += this.#remove((index) => index < events);
  }

  markRefused(indexes: number[]): void {
    this.drop("refused", this.#remove((index) => indexes.includes(index)));
  }

  abandon(): void {
    this.drop("closed", this.#remove(() => true));
  }

  #remove(chosen: (index: number) => boolean): number {
    const before = this.#events.length;
    this.#events = this.#events.filter((_, index) => !chosen(index));
    this.#bytes = this.#events.reduce((sum, { bytes }) => sum + bytes, 0);
    return before - this.#events.length;
  }

  stats(): Stats {
    return { queued: this.#events.length, sent: this.#sent, dropped: { ...this.#dropped } };
  }
}
