// Reports searches from an application server, in the background.

import { setTimeout as sleep } from "node:timers/promises";
import type { Dataset } from "./client.js";
import { encodeEvent, MAX_RESULTS, plausible } from "./event.js";
import { type Outcome, Pace } from "./pace.js";
import { Queue, type Stats } from "./queue.js";
import type { Event } from "./types.js";

const REQUEST_TIMEOUT_MS = 30_000;

export interface ReporterOptions {
  /**
   * The least time between requests, to which up to half as much is added at random.
   * The default, 10,000, keeps ten replicas within a dataset's 60 requests a minute.
   */
  intervalMs?: number;
  /** Bounds the queue: 1,000 by default. */
  maxQueueEvents?: number;
  /** Bounds the queue: 16 MiB by default. */
  maxQueueBytes?: number;
  /** The share of events to keep: all by default. */
  sampleRate?: number;
  /** Caps how often one query is reported in an hour: no cap by default. */
  maxRepeats?: number;
  /** Is told of each failed request, without the events' text: `console.warn` by default. */
  warn?: (message: string) => void;
}

/**
 * Queues searches in memory and sends them in slow batches, so that a request never waits for Rankloop or
 * fails with it. Keep one for the life of the process. Its timer does not keep the process alive, so await
 * `close` before exiting.
 */
export class Reporter {
  readonly #dataset: Dataset;
  readonly #queue: Queue;
  readonly #pace: Pace;
  readonly #sampleRate: number;
  readonly #warn: (message: string) => void;
  #timer?: ReturnType<typeof setTimeout>;
  #sending?: Promise<unknown>;
  #request?: AbortController;
  #flushing?: Promise<void>;

  constructor(dataset: Dataset, options: ReporterOptions = {}) {
    const { intervalMs = 10_000, maxQueueEvents = 1000, maxQueueBytes = 16 * 2 ** 20, sampleRate = 1 } = options;
    if (!(intervalMs > 0 && sampleRate >= 0 && sampleRate <= 1)) {
      throw new RangeError("intervalMs must be above 0, and sampleRate from 0 to 1");
    }
    this.#dataset = dataset;
    this.#queue = new Queue({ events: maxQueueEvents, bytes: maxQueueBytes, repeats: options.maxRepeats });
    this.#pace = new Pace(intervalMs);
    this.#sampleRate = sampleRate;
    this.#warn = options.warn ?? console.warn;
    this.#schedule();
  }

  /**
   * Queues a copy of an event, with its first 20 results. It never waits or throws:
   * an event that it cannot take is counted in `stats`, and the answer is false.
   */
  report(event: Event): boolean {
    if (Math.random() >= this.#sampleRate) return this.#queue.drop("sampled");
    try {
      event = { ...event, results: event.results.slice(0, MAX_RESULTS) };
      return plausible(event) ? this.#queue.add(encodeEvent(event), event.query) : this.#queue.drop("invalid");
    } catch {
      return this.#queue.drop("invalid");
    }
  }

  /** Accounts for every event given to `report`. */
  stats(): Stats {
    return this.#queue.stats();
  }

  /** Sends what is queued, for at most `timeoutMs`. What is left then is dropped as "closed". It never rejects. */
  async close(timeoutMs = 5000): Promise<Stats> {
    await (this.#flushing ??= this.#flush(timeoutMs));
    return this.stats();
  }

  #schedule(): void {
    if (this.#queue.closed) return;
    const tick = (): void => {
      this.#sending = this.#send().then(() => this.#schedule());
    };
    this.#timer = setTimeout(tick, this.#pace.wait()).unref();
  }

  async #flush(timeoutMs: number): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    this.#queue.closed = true;
    clearTimeout(this.#timer);
    const giveUp = (): void => {
      this.#request?.abort();
      this.#queue.abandon();
    };
    const timer = setTimeout(giveUp, timeoutMs);
    await this.#sending;
    this.#pace.failures = 0;
    while (this.stats().queued > 0) {
      const wait = this.#pace.closingWait();
      if (performance.now() + wait >= deadline) break;
      await sleep(wait);
      if ((await this.#send()) === "blocked") break;
    }
    clearTimeout(timer);
    giveUp();
  }

  /** Makes one request, if anything is queued. It never rejects. */
  async #send(): Promise<Outcome> {
    const batch = this.#queue.peek(this.#pace.batchSize);
    if (batch.length === 0) return "stored";
    const request = (this.#request = new AbortController());
    const timer = setTimeout(() => request.abort(), REQUEST_TIMEOUT_MS).unref();
    try {
      await this.#dataset.reportJSON(batch, { signal: request.signal });
      this.#pace.succeeded();
      this.#queue.markSent(batch.length);
      return "stored";
    } catch (error) {
      const [outcome, atFault] = this.#pace.judge(error, batch.length);
      this.#queue.markRefused(atFault);
      if (outcome === "full") this.#queue.pausedUntil = this.#pace.notBefore;
      this.#log(error, atFault.length);
      return outcome;
    } finally {
      clearTimeout(timer);
    }
  }

  #log(error: unknown, dropped: number): void {
    // fetch says only "fetch failed", and keeps the reason in its cause.
    const reason = error instanceof Error ? (error.cause ?? error) : error;
    try {
      this.#warn(`rankloop: reporting failed, ${dropped} dropped: ${reason}`);
    } catch {
      // An unhandled rejection would end the application.
    }
  }
}
