// The searches of the review screen, in order. It fetches their cards ahead, and further pages as it needs them.
import { load } from "./api.js";
import { Card } from "./card.js";

const list = document.getElementById("queue");
const cardsAhead = 2;

class Search {
  /** The card last shown, which holds the reviewer's choices. */
  shown;
  /** The detail of the refusal that it last met, until it is decided. */
  refusal;
  #card;

  /** @param {HTMLAnchorElement} link its row in the list */
  constructor(link) {
    this.link = link;
    this.id = link.dataset.event;
    const drawn = document.querySelector("#stage .review");
    if (drawn?.dataset.event === this.id) this.#card = Promise.resolve(new Card(drawn));
  }

  get state() {
    return this.link.dataset.state;
  }

  /** @returns {Promise<Card>} */
  card() {
    if (!this.#card) {
      this.#card = load(`review?${new URLSearchParams({ event: this.id })}`).then((page) => new Card(document.adoptNode(page.querySelector(".review"))));
      this.#card.catch(() => this.forget());
    }
    return this.#card;
  }

  /** Has the card fetched anew when it is next needed. */
  forget() {
    this.#card = undefined;
  }

  mark(state, refusal) {
    this.link.dataset.state = state;
    this.link.classList.toggle("refused", Boolean(refusal));
    this.refusal = refusal;
  }
}

export const searches = [...list.children].map((link) => new Search(link));

let extending;

/** Adds the list's next page. */
function extend() {
  extending ??= load(list.dataset.more)
    .then((page) => {
      const next = page.getElementById("queue");
      for (const link of [...(next?.children ?? [])]) {
        if (!searches.some(({ id }) => id === link.dataset.event)) searches.push(new Search(list.appendChild(link)));
      }
      list.dataset.more = next?.dataset.more ?? "";
    })
    .finally(() => (extending = undefined));
  return extending;
}

const later = (search) => searches.slice(searches.indexOf(search) + 1);

/** Is one that the reviewer is led to next. One that was refused is not: keys typed ahead must not reach it. */
export const waits = (search) => search.state === "unreviewed" && !search.refusal;

/** @returns {Promise<Search | undefined>} the first later search that is wanted */
export async function after(search, wanted) {
  while (!later(search).some(wanted) && list.dataset.more) await extend();
  return later(search).find(wanted);
}

/** Marks the search on screen, if there is one, and fetches what comes next. */
export function point(search) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!search) return;
  search.link.ariaCurrent = "true";
  list.scrollTop = search.link.offsetTop - list.clientHeight / 3;
  history.replaceState(null, "", search.link.href);
  for (const next of later(search).filter(waits).slice(0, cardsAhead)) next.card();
  // A failure is met again, and shown, when the page is really needed.
  if (later(search).length <= 2 * cardsAhead && list.dataset.more) extend().catch(() => {});
}
