// Plays the commands of clients/conformance on the TypeScript client: a line of JSON in, a line out.

import { createInterface } from "node:readline";
import { APIError, Client, type Dataset, type Event, Reporter, type Review, type SearchRequest } from "rankloop";

type Command = Review &
  SearchRequest &
  Record<"do" | "url" | "api_key" | "owner" | "project" | "id" | "method" | "path" | "content_type" | "text", string> &
  Record<"dataset_id" | "interval_ms" | "timeout_ms", number> &
  Partial<Record<"max_queue_events" | "max_queue_bytes" | "max_repeats" | "sample_rate", number>> &
  Partial<Record<"spoil" | "q" | "received_after" | "received_before", string>> & {
    event: Event;
    view?: "inbox" | "history";
    body?: unknown;
  };

let client: Client;
let dataset: Dataset;
let reporter: Reporter;

function report(event: Event, spoil?: string): boolean {
  if (spoil === "text") event.results = [{ text: "cut \ud83d" }];
  if (spoil === "score") event.results = [{ text: "a passage", metadata: { score: NaN } }];
  if (spoil === "cycle") Object.assign(event, { metadata: { event } });
  const queued = reporter.report(spoil === "nothing" ? (undefined as never) : event);
  // The reporter must hold a copy.
  for (const result of event.results) if (result.text) result.text = "changed";
  return queued;
}

async function events({ view, q, received_after, received_before }: Command): Promise<unknown[]> {
  const date = (text?: string): Date | undefined => (text ? new Date(text) : undefined);
  const filter = { view, q, received_after: date(received_after), received_before: date(received_before) };
  const rows = [];
  for await (const row of dataset.events(filter)) rows.push(row);
  return rows;
}

async function perform(c: Command): Promise<unknown> {
  switch (c.do) {
    case "connect":
      client = new Client(c.url, c.api_key);
      dataset = client.dataset(c.owner, c.project, c.dataset_id);
      return null;
    case "open":
      reporter = new Reporter(dataset, {
        intervalMs: c.interval_ms,
        maxQueueEvents: c.max_queue_events,
        maxQueueBytes: c.max_queue_bytes,
        maxRepeats: c.max_repeats,
        sampleRate: c.sample_rate,
      });
      return null;
    case "report":
      return report(c.event, c.spoil);
    case "stats":
      return reporter.stats();
    case "close":
      return reporter.close(c.timeout_ms);
    case "report_now":
      return dataset.report([c.event]);
    case "events":
      return events(c);
    case "event":
      return dataset.event(c.id);
    case "promote":
      return dataset.promote(c.id, c);
    case "skip":
      return dataset.skip(c.id, c.expected_revision);
    case "unskip":
      return dataset.unskip(c.id, c.expected_revision);
    case "search":
      return client.collection("docs").search(Object.assign(c, { do: undefined }));
    case "request":
      return client.request(c.method, c.path, c.body);
    case "stream":
      return (await client.stream(c.method, c.path, new Blob([c.text]).stream(), { contentType: c.content_type })).text();
    default:
      throw new Error(`no such command: ${c.do}`);
  }
}

for await (const line of createInterface(process.stdin)) {
  const answer = await perform(JSON.parse(line)).catch((error: unknown) => {
    if (!(error instanceof APIError)) throw error;
    const { status, code, indexes, retryAfterSeconds } = error;
    return { error: { status, code, indexes, retry_after: retryAfterSeconds } };
  });
  console.log(JSON.stringify(answer ?? null));
}
