// Talks to the server: the JSON API for writes, and the console's own pages for fresh HTML.

/** The API's error, from either of its envelopes. `detail` has the code and any further members. */
export class Refusal extends Error {
  /** @param {{code?: string, field?: string, message: string}} detail */
  constructor(detail) {
    super(detail.message);
    this.detail = detail;
  }
}

const signedOut = { code: "unauthenticated", message: "Your session has ended. Sign in again in another tab, then try this once more." };

/** @returns {Promise<Response>} */
async function send(address, options) {
  try {
    return await fetch(address, options);
  } catch {
    throw new Refusal({ code: "unreachable", message: "The server cannot be reached. What you entered is still here: try again." });
  }
}

function detailOf(answer, status) {
  const detail = answer?.detail ?? answer;
  if (Array.isArray(detail)) {
    const fieldOf = ({ loc }) => loc.slice(1).join(" ");
    return { code: "invalid_request", field: fieldOf(detail[0]), message: detail.map((problem) => `${fieldOf(problem)}: ${problem.msg}`).join("\n") };
  }
  if (detail?.code?.toLowerCase() === signedOut.code) return signedOut;
  return detail?.message ? detail : { message: `The server answered ${status}. Try again.` };
}

/** Calls the API with the session. A Blob or FormData goes as it is, and any other body as JSON. */
export async function call(method, path, body) {
  const raw = body === undefined || body instanceof Blob || body instanceof FormData;
  const response = await send(path, raw ? { method, body } : { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Refusal(detailOf(answer, response.status));
  return answer;
}

/** @returns {Promise<Document>} a page of the console */
export async function load(address) {
  const response = await send(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status === 401) throw new Refusal(signedOut);
  if (!response.ok) {
    const shown = page.querySelector("[data-refusal]");
    throw new Refusal(detailOf({ code: shown?.dataset.refusal, message: shown?.textContent.trim() }, response.status));
  }
  return page;
}
