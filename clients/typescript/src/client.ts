// Calls the API.

import { APIError } from "./error.js";
import { encodeEvent } from "./event.js";
import type * as api from "./types.js";

const PAGE_SIZE = 100;

export interface CallOptions {
  /** Ends the call early, as `AbortSignal.timeout(2000)` does. */
  signal?: AbortSignal;
}

/** Calls one server with one key. A refusal rejects with an {@link APIError}. Calls are not retried. */
export class Client {
  readonly #url: string;
  readonly #apiKey: string;

  constructor(url: string, apiKey: string) {
    if (!/^https?:\/\//i.test(url)) throw new TypeError("the server's URL must begin with http:// or https://");
    this.#url = url.replace(/\/+$/, "");
    this.#apiKey = apiKey;
  }

  /** Names a collection of the key's workspace, without calling the server. */
  collection(id: string): Collection {
    return new Collection(this, `/api/v1/collections/${encodeURIComponent(id)}`);
  }

  /** Names a dataset, without calling the server. */
  dataset(owner: string, project: string, id: number): Dataset {
    const path = `/api/v1/projects/${encodeURIComponent(owner)}/${encodeURIComponent(project)}/datasets/${id}`;
    return new Dataset(this, path);
  }

  /** Calls any JSON route. The path begins with a slash and may hold a query string. */
  async request<T = unknown>(method: string, path: string, body?: unknown, options?: CallOptions): Promise<T> {
    const response = await this.stream(method, path, JSON.stringify(body), options);
    return (response.status === 204 ? undefined : await response.json()) as T;
  }

  /** Calls any route without holding either body in memory. The caller reads or cancels the response's. */
  async stream(
    method: string,
    path: string,
    body?: string | Blob | ReadableStream<Uint8Array>,
    { signal, contentType = "application/json" }: CallOptions & { contentType?: string } = {},
  ): Promise<Response> {
    const headers = { authorization: `Bearer ${this.#apiKey}`, "content-type": contentType };
    // Following a redirect would turn a POST into a GET, and hide a wrong URL.
    const response = await fetch(this.#url + path, { method, headers, body, signal, redirect: "manual", duplex: "half" });
    if (response.ok) return response;
    throw new APIError(response.status, await response.text(), Number(response.headers.get("retry-after")) || 0);
  }
}

/** A set of documents to search. */
export class Collection {
  constructor(
    readonly client: Client,
    /** Where its routes begin. */
    readonly path: string,
  ) {}

  /** Searches the active World. */
  search(request: api.SearchRequest, options?: CallOptions): Promise<api.SearchResponse> {
    return this.client.request("POST", `${this.path}/search`, request, options);
  }
}

interface Page<T> {
  data: T[];
  next_cursor: string | null;
}

/** Takes reported searches, and their reviews. */
export class Dataset {
  constructor(
    readonly client: Client,
    /** Where its routes begin. */
    readonly path: string,
  ) {}

  /** Stores up to 50 events, all or none. In the path of a request, use a Reporter instead. */
  async report(events: readonly api.Event[], options?: CallOptions): Promise<api.Receipt[]> {
    return this.reportJSON(events.map(encodeEvent), options);
  }

  /** Is `report` for events that are encoded already. */
  async reportJSON(events: readonly string[], options?: CallOptions): Promise<api.Receipt[]> {
    const body = `{"events":[${events.join(",")}]}`;
    const response = await this.client.stream("POST", `${this.path}/retrieval-events/batch`, body, options);
    const { data } = (await response.json()) as { data?: api.Receipt[] };
    if (data?.length !== events.length) throw new Error("the reply lacks a receipt for each event");
    return data;
  }

  /** Lists events, newest first, fetching pages as it goes. */
  async *events(filter: api.EventFilter = {}, options?: CallOptions): AsyncGenerator<api.EventSummary, void> {
    const query = new URLSearchParams({ limit: String(PAGE_SIZE) });
    for (const [name, value] of Object.entries(filter)) {
      if (value) query.set(name, value instanceof Date ? value.toISOString() : value);
    }
    for (;;) {
      const path = `${this.path}/retrieval-events?${query}`;
      const page = await this.client.request<Page<api.EventSummary>>("GET", path, undefined, options);
      yield* page.data;
      if (!page.next_cursor) return;
      query.set("cursor", page.next_cursor);
    }
  }

  /** Reads one event. */
  event(id: string, options?: CallOptions): Promise<api.EventDetail> {
    return this.client.request("GET", this.#eventPath(id), undefined, options);
  }

  /** Turns an event into Training pairs. Repeating it changes nothing. */
  promote(id: string, review: api.Review, options?: CallOptions): Promise<api.Promotion> {
    return this.client.request("POST", `${this.#eventPath(id)}/promote`, review, options);
  }

  /** Takes an event out of the inbox, and labels nothing. */
  skip(id: string, expectedRevision: number, options?: CallOptions): Promise<api.EventDetail> {
    return this.#setState(id, expectedRevision, "skipped", options);
  }

  /** Puts a skipped event back in the inbox. */
  unskip(id: string, expectedRevision: number, options?: CallOptions): Promise<api.EventDetail> {
    return this.#setState(id, expectedRevision, "unreviewed", options);
  }

  #setState(id: string, revision: number, state: api.State, options?: CallOptions): Promise<api.EventDetail> {
    return this.client.request("PATCH", this.#eventPath(id), { expected_revision: revision, state }, options);
  }

  #eventPath(id: string): string {
    return `${this.path}/retrieval-events/${encodeURIComponent(id)}`;
  }
}
