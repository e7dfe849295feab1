// Reads a refusal out of any of the server's envelopes.

/** One fault in a request that was refused with 422. */
export interface FieldError {
  type: string;
  loc: (string | number)[];
  msg: string;
}

/** A refusal by the server, or by a proxy before it. */
export class APIError extends Error {
  override readonly name = "APIError";
  /** The server's, "validation_error" for a list of `fields`, and empty if something else answered. */
  readonly code: string;
  readonly fields: FieldError[] = [];
  /** All that any other refusal says, such as `actual_revision` or `retrievalIndex`. */
  readonly detail: Record<string, unknown> = {};
  /** The positions of the events at fault in a batch. */
  readonly indexes: number[];

  constructor(
    readonly status: number,
    body: string,
    /** Zero unless the server named a wait. */
    readonly retryAfterSeconds = 0,
  ) {
    super();
    const detail = unwrap(body);
    let message: string;
    if (Array.isArray(detail)) {
      this.fields = detail;
      this.code = "validation_error";
      message = this.fields.map(({ loc, msg }) => `${loc.join(".")}: ${msg}`).join("; ");
      const indexes = this.fields.map(({ loc }) => (loc[1] === "events" ? loc[2] : undefined));
      this.indexes = [...new Set(indexes.filter((index) => typeof index === "number"))];
    } else {
      this.detail = detail;
      this.code = String(detail.code ?? "");
      message = String(detail.message ?? "The request failed.");
      this.indexes = typeof detail.index === "number" ? [detail.index] : [];
    }
    this.message = `${message} (${`${status} ${this.code}`.trim()})`;
  }
}

function unwrap(body: string): Record<string, unknown> | FieldError[] {
  try {
    const envelope = JSON.parse(body);
    return [envelope.detail, envelope.error, envelope].find((part) => part && typeof part === "object") ?? {};
  } catch {
    return {};
  }
}
