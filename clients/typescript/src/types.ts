// What the API takes and gives, under the wire's own names.

export type State = "unreviewed" | "skipped" | "promoted";

/** One search, with the results that were shown. Metadata that is null is left out. */
export interface Event {
  /** Makes sending it again safe. Without one, the client draws an id and sets `occurred_at`. */
  event_id?: string;
  model: string;
  query: string;
  results: readonly Result[];
  metadata?: { occurred_at?: Date | string | null; model_revision?: number | null; search_target?: string | null };
}

export interface Result {
  /** Counts from 1. Without it, the result has its place in the list. */
  rank?: number;
  text: string;
  metadata?: { score?: number | null; external_id?: string | null; title?: string | null; source_uri?: string | null };
}

export interface Receipt {
  event_id: string;
  state: State | "erased";
  revision: number;
  received_at: string;
  /** False for a replay. */
  created: boolean;
}

export interface EventFilter {
  view?: "inbox" | "history";
  /** A part of the query, in any case. */
  q?: string;
  model?: string;
  received_after?: Date;
  received_before?: Date;
}

export interface EventSummary {
  event_id: string;
  query: string;
  model: string;
  state: State;
  revision: number;
  received_at: string;
}

export interface EventDetail extends EventSummary {
  results: (Result & { rank: number })[];
  metadata: { occurred_at?: string; model_revision?: number; search_target?: string };
  decision:
    | null
    | { state: "skipped"; decided_at: string }
    | (Labels & { state: "promoted"; decided_at: string; available_example_ids: number[] });
}

/** What a promotion made. */
export interface Labels {
  example_ids: number[];
  positive_ranks: number[];
  hard_negative_rank: number | null;
  positive_count: number;
  has_negative: boolean;
}

/** Chooses an event's positives and its one optional negative. */
export type Review = { expected_revision: number; kept_ranks?: readonly number[]; positive_text?: string } & (
  | { negative_mode: "auto" | "none" }
  | { negative_mode: "rank"; negative_rank: number }
  | { negative_mode: "custom"; negative_text: string }
);

export interface Promotion extends Labels {
  event_id: string;
  state: "promoted";
  revision: number;
}

type Scalar = string | number | boolean;

export interface SearchRequest {
  query: string;
  limit?: number;
  filter?: Record<string, Scalar | readonly Scalar[] | Partial<Record<"gte" | "gt" | "lte" | "lt", string | number>>>;
  onePerDocument?: boolean;
  sources?: readonly ("lexical" | "dense" | "structure")[];
  rerank?: boolean;
  /** Has the server report the search to that dataset. */
  report?: { datasetId: number; eventId?: string };
}

export interface SearchResponse {
  world: { version: number; manifestDigest: string };
  model: { slug: string; revision: number };
  tuningId: string | null;
  results: SearchResult[];
  /** Names each stage that should have run and did not. */
  degradations: string[];
  timingsMs: Record<string, number>;
  report?: { eventId: string; created: boolean } | { code: string };
}

/** One region of a document. */
export interface SearchResult {
  rank: number;
  regionId: string;
  documentId: string;
  title: string;
  text: string;
  metadata: Record<string, unknown>;
  /** Byte ranges in the UTF-8 of `text`, not string indexes. */
  highlights: [number, number][];
  ranks: Record<"lexical" | "dense" | "structure" | "fused" | "reranker", number | null>;
  /** Places `text` at bytes `start` to `end` of the source with that digest. */
  evidence: { digest: string; start: number; end: number; page: number | null; headings: string[]; url: string | null };
}
