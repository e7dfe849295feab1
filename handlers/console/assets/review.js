// The review screen's actions and keys.
//
// Actions run strictly in turn. A key that comes while one is at work waits, and then meets the search that
// its typist expected, so that fast typing neither loses a key nor reviews the wrong search.
import { call, Refusal } from "./api.js";
import { offerUnfolding, pause } from "./page.js";
import { after, point, searches, waits } from "./queue.js";

/** A refusal is shown only if no key has come for this many milliseconds: one that comes sooner was meant for the next search. */
const typingGap = 350;

const desk = document.getElementById("desk");
const stage = document.getElementById("stage");
const undoButton = desk.querySelector(".trail [data-do=undo]");

/** The search on screen and its card. Neither is set at the end of the queue, and no card if it could not be loaded. */
let current, card;
/** The skips that can be undone, as {search, revision}, the latest last. */
let skips = [];
/** The actions that wait their turn. */
const waiting = [];

const tell = (message) => (document.getElementById("last").textContent = message);
const setAside = () => searches.filter((search) => search.refusal && search !== current);
const eventPath = (search) => `${desk.dataset.events}/${encodeURIComponent(search.id)}`;
const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

async function show(search) {
  let content = fromTemplate("end");
  [current, card] = [search, undefined];
  try {
    card = await search?.card();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    content = fromTemplate("unavailable");
    content.querySelector("p").textContent = error.message;
  }
  if (card) {
    card.inherit(search.shown);
    search.shown = card;
    search.mark(card.form.dataset.state, card.open ? search.refusal : undefined);
    content = card.form;
  }
  stage.replaceChildren(content);
  content.focus({ preventScroll: true });
  scrollTo(0, 0);
  offerUnfolding(content);
  point(search);

  const aside = setAside().length;
  const banner = document.getElementById("aside");
  banner.hidden = !aside;
  banner.firstElementChild.textContent = `${aside === 1 ? "One search was" : `${aside} searches were`} refused, and set aside with your choices.`;
  undoButton.hidden = !skips.length;
  if (card && search.refusal) card.explain(search.refusal, desk.dataset.pairs);
}

/** Goes on to the next search that waits. If none can be found, no card is left for keys to reach. */
async function advance() {
  let next;
  try {
    next = await after(current, waits);
  } finally {
    await show(next);
  }
}

function countLeft(change) {
  const left = document.getElementById("left");
  if (left) left.textContent = (left.dataset.count = Number(left.dataset.count) + change).toLocaleString("en");
}

/** Sends a decision on the current search. `done` takes the answer. */
async function decide(method, path, body, done) {
  try {
    const answer = await call(method, eventPath(current) + path, body);
    current.mark(answer.state);
    current.forget();
    countLeft(-1);
    done(answer);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    current.mark(current.state, error.detail);
    tell("");
    await pause(typingGap);
    if (!waiting.length) return card.explain(error.detail, desk.dataset.pairs);
  }
  await advance();
}

/** These need a search that waits for its review. */
const reviewing = {
  promote() {
    const lack = card.lack();
    if (lack) {
      // No one can tell whether keys that came after this one were meant for this search or the next.
      return card.explain({ message: waiting.splice(0).length ? `${lack} The keys that you typed after Enter were not used.` : lack });
    }
    return decide("POST", "/promote", card.review(), ({ positive_count: pairs }) => {
      tell(`Promoted: ${pairs} Training ${pairs === 1 ? "pair" : "pairs"}.`);
      current.shown = undefined;
      // Their known labels have just changed.
      for (const search of searches) if (search.link.dataset.query === current.link.dataset.query) search.forget();
    });
  },
  skip: () =>
    decide("PATCH", "", { expected_revision: card.revision, state: "skipped" }, ({ revision }) => {
      skips.push({ search: current, revision });
      tell("Skipped.");
    }),
  keep: (rank = card.rank) => card.keep(rank),
  negate: (rank = card.rank) => card.negate(rank),
  auto: () => card.negate("auto"),
  none: () => card.negate("none"),
  positive: () => card.write("positive"),
  negative() {
    card.negate("custom");
    card.write("negative");
  },
  down: () => card.goTo(card.rank + 1),
  up: () => card.goTo(card.rank - 1),
};

const anywhere = {
  async undo() {
    const skip = card && current.state === "skipped" ? { search: current, revision: card.revision } : skips.at(-1);
    if (!skip) return tell("There is no skip to undo.");
    const { search, revision } = skip;
    skips = skips.filter((other) => other.search !== search);
    await call("PATCH", eventPath(search), { expected_revision: revision, state: "unreviewed" });
    countLeft(1);
    tell("The skip is undone.");
    search.forget();
    await show(search);
  },
  next: async () => current && show(await after(current, () => true)),
  previous: () => show(current ? (searches[searches.indexOf(current) - 1] ?? current) : searches.at(-1)),
  back: () => setAside().length && show(setAside()[0]),
  reload() {
    current.mark(current.state);
    current.forget();
    return show(current);
  },
  unfold: () => card?.results[Math.max(card.rank - 1, 0)].querySelector(".unfold")?.click(),
  help: () => document.getElementById("keys").showModal(),
};

function act(name, rank) {
  if (name in anywhere) return anywhere[name]();
  if (card?.open) return reviewing[name](rank);
}

async function inTurn(action) {
  waiting.push(action);
  if (desk.ariaBusy) return;
  desk.ariaBusy = "true";
  try {
    while (waiting.length) await waiting.shift()();
  } catch (error) {
    // The keys that wait were meant for a search that has not come.
    waiting.length = 0;
    if (!(error instanceof Refusal)) throw error;
    tell(error.message);
  } finally {
    desk.ariaBusy = null;
  }
}

const keys = {
  Enter: "promote", s: "skip", u: "undo", a: "auto", n: "none", p: "positive", w: "negative", j: "down", k: "up",
  " ": "keep", x: "negate", e: "unfold", ArrowLeft: "previous", ArrowRight: "next", b: "back", "?": "help",
};

/** The action of a key outside a text, as [name, rank]. The key's place stands in where a layout has no Latin letters. */
function meaning({ key, code, shiftKey }) {
  if (/^\d$/.test(key)) return ["keep", Number(key) || 10];
  if (/^Digit\d$/.test(code) && key !== "?") return [shiftKey ? "negate" : "keep", Number(code.at(-1)) || 10];
  const letter = /^[^ -~]$/.test(key) && code.startsWith("Key") ? code.at(-1) : key;
  return [keys[key] ?? keys[letter.toLowerCase()]];
}

/** Does what a key asks where the focus is by now: one that has waited may find itself in a text. */
function press(event) {
  const text = document.activeElement;
  if (text.closest("dialog")) return;
  if (!text.matches("textarea")) {
    const [name, rank] = meaning(event);
    return name && act(name, rank);
  }
  if (event.key === "Escape") return card.form.focus({ preventScroll: true });
  if (event.key === "Enter" && !event.shiftKey) return act("promote");
  if (event.key === "Backspace") text.selectionStart = Math.max(text.selectionStart - 1, 0);
  text.setRangeText(event.key === "Enter" ? "\n" : event.key.length === 1 ? event.key : "", text.selectionStart, text.selectionEnd, "end");
  text.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Whether the browser's own meaning of a key stands. */
function native(event) {
  const { key, target } = event;
  if (event.isComposing || document.querySelector("dialog[open]") || target.closest(".bar")) return true;
  if ((event.ctrlKey || event.metaKey || event.altKey) && key !== "Enter" && !event.getModifierState("AltGraph")) return true;
  if (desk.ariaBusy) return key.length > 1 && !["Escape", "Backspace"].includes(key) && !keys[key];
  if (target.matches("textarea")) return key !== "Escape" && (key !== "Enter" || event.shiftKey);
  return key === " " || (key === "Enter" && target.matches("a, button")) || !meaning(event)[0];
}

document.addEventListener("keydown", (event) => {
  if (native(event)) return;
  event.preventDefault();
  // A key that is held down must not decide a run of searches unseen.
  if (!event.repeat || ["down", "up"].includes(meaning(event)[0])) inTurn(() => press(event));
});

desk.addEventListener("click", (event) => {
  const { target, detail: clicks } = event;
  const button = target.closest("[data-do]");
  const search = searches.find(({ link }) => link.contains(target));
  // After a click with the pointer, Enter is to promote and not to press the same button again.
  if (clicks && target.closest("button")) stage.firstElementChild.focus({ preventScroll: true });
  if (button) {
    if (clicks < 2 || button.dataset.do in anywhere) inTurn(() => act(button.dataset.do));
  } else if (search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    inTurn(() => show(search));
  } else if (card?.open && getSelection().isCollapsed && target.closest(".result") && !target.closest("a, button, label, .refusal")) {
    card.keep(Number(target.closest(".result").dataset.rank));
  }
});

desk.addEventListener("submit", (event) => event.preventDefault());

addEventListener("beforeunload", (event) => {
  if (waiting.length || setAside().length) event.preventDefault();
});

inTurn(() => show(searches.find(({ id }) => id === stage.firstElementChild.dataset.event)));
