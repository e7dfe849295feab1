// Sends forms to the JSON API, as their attributes describe.
//
// On a form or its button:
//   data-api="METHOD /path"  {name} in the path takes that field out of the body
//   data-body                JSON that the fields are added to
//   data-send                "form" or just its "files" as multipart, a "file" as the body itself, or only the "changes"
//   data-confirm             a question to ask first
//   data-next                a second "METHOD /path", without a body
//   data-await               wait for the job that the call starts
// and afterwards, with {name} taken from the answer:
//   data-say                 a message, less any sentence for which the answer has nothing
//   data-go                  a page to open; or data-show, the id of a dialog to fill; or data-refresh,
//                            the id of an element to fetch anew; or data-stay. Otherwise the page reloads.
// On a field, data-as names one of the readers below. A dot in a name nests it, and [] makes a list.
// Its data-refused replaces the API's words when the field is refused.
import { call, Refusal } from "./api.js";
import { pause, refresh, say, sayNext } from "./page.js";

const trimmed = (items) => items.map((item) => item.trim()).filter(Boolean);

/** An item of a list with commas between: a JSON string, which may hold one, or else all up to the next. */
const listItem = /\s*("(?:[ !#-[\]-\uffff]|\\["\\bfnrt]|\\u[\da-f]{4})*")\s*(?=,|$)|[^,]+/g;

/** A reader's undefined leaves the field out. */
const readers = {
  text: (text) => text,
  optional: (text) => text || undefined,
  nullable: (text) => (text.trim() ? text : null),
  json: (text) => (text ? JSON.parse(text) : undefined),
  number: (text) => (text ? Number(text) : undefined),
  mebibytes: (text) => Math.round(Number(text) * 2 ** 20),
  day: (text) => (text ? `${text}T00:00:00Z` : undefined),
  commas: (text) => trimmed([...text.matchAll(listItem)].map(([item, quoted]) => (quoted ? JSON.parse(quoted) : item))),
  lines: (text) => (text.trim() ? trimmed(text.split("\n")) : undefined),
};

function bodyOf(form, settings) {
  if (settings.send === "form") return new FormData(form);
  if (settings.send === "files") {
    const data = new FormData();
    for (const input of form.querySelectorAll("[type=file]")) {
      for (const file of input.files) {
        const path = file.webkitRelativePath.split("/").slice(1);
        // A folder's hidden files, such as .git, are no documents.
        if (!path.some((part) => part.startsWith("."))) data.append(input.name, file, path.join("/") || file.name);
      }
    }
    if (data.keys().next().done) throw new Refusal({ message: "Choose some files first." });
    return data;
  }
  if (settings.send === "file") {
    const [file] = form.querySelector("[type=file]").files;
    return new Blob([file], { type: /\.(jsonl?|ndjson)$/i.test(file.name) ? "application/x-ndjson" : "text/csv" });
  }
  const body = JSON.parse(settings.body ?? "{}");
  for (const field of form.elements) {
    if (!field.name || field.disabled || (settings.send === "changes" && field.value === field.defaultValue?.replace(/\r\n?/g, "\n"))) continue;
    const path = field.name.replace("[]", "").split(".");
    const name = path.pop();
    const holder = path.reduce((outer, inner) => (outer[inner] ??= {}), body);
    const list = field.name.endsWith("[]") ? (holder[name] ??= []) : null;
    if (["checkbox", "radio"].includes(field.type) && !field.checked) continue;
    const value = readers[field.dataset.as ?? "text"](field.value);
    if (list) list.push(value);
    else if (value !== undefined) holder[name] = value;
  }
  return body;
}

const fill = (pattern, answer) => pattern.replace(/\{(\w+)\}/g, (_, name) => [answer[name]].flat().join(", "));

function compose(pattern, answer) {
  const hasAll = (sentence) => sentence.match(/\{\w+\}/g)?.every((slot) => fill(slot, answer)) ?? true;
  return fill(pattern.split(/(?<=\.) /).filter(hasAll).join(" "), answer);
}

/** A session's workspace is shared by its tabs, and another workspace may have a collection of the same id. */
async function requireSameWorkspace() {
  const { workspace } = await call("GET", "/api/v1/account");
  if (workspace !== document.body.dataset.workspace) {
    throw new Refusal({ message: `Nothing was done, as another tab has switched to the workspace ${workspace}. Reload this page.` });
  }
}

async function send(form, settings) {
  const body = bodyOf(form, settings);
  const [method, pattern] = settings.api.split(" ");
  const path = pattern.replace(/\{(\w+)\}/g, (_, name) => {
    const value = body[name];
    delete body[name];
    // A field may hold a whole path, as the choice of a dataset does.
    return pattern.startsWith(`{${name}}`) ? value : encodeURIComponent(value);
  });
  if (/^\/api\/v1\/(collections|keys|projects$)/.test(path)) await requireSameWorkspace();
  let answer = await call(method, path, method === "DELETE" ? undefined : body);
  while ("await" in settings && answer.status !== "completed") {
    if (answer.status === "failed") throw new Refusal({ message: answer.error });
    await pause(200);
    answer = await call("GET", `${path}/${answer.id}`);
  }
  // A search succeeds even if its report is refused.
  if (answer?.report?.code) throw new Refusal({ message: `The search was not reported: ${answer.report.code.toLowerCase().replaceAll("_", " ")}.` });
  return settings.next ? { ...(await call(...settings.next.split(" "))), ...answer } : answer;
}

/** @returns {Promise<boolean>} whether the page is being left */
async function conclude(settings, answer) {
  const message = compose(settings.say ?? "", answer);
  if (settings.show) {
    const dialog = document.getElementById(settings.show);
    for (const slot of dialog.querySelectorAll("[data-fill]")) slot.textContent = fill(slot.dataset.fill, answer);
    if ("reload" in dialog.dataset) dialog.addEventListener("close", () => location.reload(), { once: true });
    dialog.showModal();
  } else if (settings.refresh || "stay" in settings) {
    if (settings.refresh) await refresh(settings.refresh);
    say(message);
  } else {
    sayNext(message);
    if (settings.go) location.assign(fill(settings.go, answer));
    else location.reload();
    return true;
  }
  return false;
}

function explain(refusal, form, button) {
  const message = form.elements.namedItem(refusal.detail.field ?? "")?.dataset?.refused ?? refusal.message;
  // A part that follows a job is drawn anew before anyone could read a notice in it.
  if (form.closest("[data-live]")) return say(message, "bad");
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: message });
  (button?.closest(".dock, dialog") ?? form).append(notice);
  notice.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const settings = { ...form.dataset, ...event.submitter?.dataset };
  if (!settings.api) return;
  event.preventDefault();
  if (form.ariaBusy || (settings.confirm && !confirm(settings.confirm))) return;
  form.querySelector("[role=alert]")?.remove();
  form.ariaBusy = "true";
  let leaving = false;
  try {
    leaving = await conclude(settings, await send(form, settings));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    explain(error, form, event.submitter);
  } finally {
    // It stays busy until the next page has come, so that it is not sent twice.
    if (!leaving) form.ariaBusy = null;
  }
});

addEventListener("pageshow", ({ persisted }) => {
  if (persisted && document.querySelector("form[aria-busy]")) location.reload();
});
