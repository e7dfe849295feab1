// Decides when a reporter's next request goes, and how many events it holds.

import { APIError } from "./error.js";
import { MAX_BATCH_EVENTS } from "./event.js";

const MAX_DOUBLINGS = 4;
const CLOSING_BACKOFF_MS = 100;

export type Outcome =
  | "stored"
  | "refused" // some events are at fault; the others go again
  | "failed" // it may pass by itself
  | "full" // the dataset has no room
  | "blocked"; // someone must mend the key, the URL or the project

/** Times are milliseconds, on the clock of `performance.now`. */
export class Pace {
  batchSize = MAX_BATCH_EVENTS;
  /** In a row. */
  failures = 0;
  /** From Retry-After. */
  notBefore = 0;

  constructor(private readonly interval: number) {}

  /** Is jittered past Retry-After too, which tells all replicas the same second. */
  wait(): number {
    const backoff = this.interval * this.#growth();
    return Math.max(backoff, this.notBefore - performance.now()) + (Math.random() * backoff) / 2;
  }

  closingWait(): number {
    return Math.max(CLOSING_BACKOFF_MS * (this.#growth() - 1), this.notBefore - performance.now());
  }

  #growth(): number {
    return 2 ** Math.min(this.failures, MAX_DOUBLINGS);
  }

  succeeded(): void {
    this.failures = 0;
    this.batchSize = Math.min(2 * this.batchSize, MAX_BATCH_EVENTS);
  }

  /** Reads the failure of a batch of `size` events, and names those to drop. */
  judge(error: unknown, size: number): [Outcome, number[]] {
    if (!(error instanceof APIError)) return this.#backOff("failed");
    this.notBefore = performance.now() + error.retryAfterSeconds * 1000;
    if (error.code === "retrieval_dataset_quota_exceeded") return ["full", []];
    if (error.code === "retrieval_ingest_rate_limited") {
      // No minute would ever take a batch above the limit on events.
      return Number(error.detail.limit) < size ? this.#halve(size) : ["failed", []];
    }
    if (error.status >= 500 || error.status === 408 || error.status === 429) return this.#backOff("failed");
    const atFault = error.indexes.filter((index) => index >= 0 && index < size);
    if (atFault.length > 0) {
      this.failures = 0;
      return ["refused", atFault];
    }
    // A proxy takes less than the server does.
    if (error.status === 413) return size === 1 ? ["refused", [0]] : this.#halve(size);
    return this.#backOff("blocked");
  }

  #backOff(outcome: Outcome): [Outcome, number[]] {
    this.failures++;
    return [outcome, []];
  }

  #halve(size: number): [Outcome, number[]] {
    this.batchSize = Math.max(size >> 1, 1);
    return ["failed", []];
  }
}
