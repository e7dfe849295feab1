// One search on the review screen: what has been chosen, and how a refusal is explained.

const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

export class Card {
  /** @param {HTMLFormElement} form as the server drew it */
  constructor(form) {
    this.form = form;
    this.results = [...form.querySelectorAll(".result")];
    /** Whether it still waits for a review. */
    this.open = form.dataset.state === "unreviewed";
    this.revision = Number(form.dataset.revision);
    if (!this.open) return;
    this.fields = form.elements;
    form.addEventListener("input", ({ target }) => {
      // A result is never both, and the later choice stands.
      if (target.name === "kept" && target.checked && this.fields.negative.value === target.value) this.fields.negative.value = "auto";
      if (target.name === "negative" && this.#box(target.value)) this.#box(target.value).checked = false;
      if (target.value === "custom" && target.type === "radio") this.write("negative");
      this.#draw();
    });
    this.#draw();
  }

  #box(rank) {
    return this.form.querySelector(`[name=kept][value="${rank}"]`);
  }

  #kept() {
    return [...this.form.querySelectorAll("[name=kept]:checked")].map((box) => Number(box.value));
  }

  #draw() {
    const { kept_ranks: kept, positive_text: written, negative_mode: mode, negative_rank: chosen } = this.review();
    const ranks = this.results.map((result) => Number(result.dataset.rank));
    const negative = mode === "auto" ? ranks.find((rank) => !kept.includes(rank)) : chosen;
    this.results.forEach(({ classList }, i) => {
      classList.toggle("kept", kept.includes(ranks[i]));
      classList.toggle("negative", ranks[i] === negative);
      classList.toggle("suggested", ranks[i] === negative && mode === "auto");
    });
    this.form.querySelector("#written-negative").hidden = mode !== "custom";
    this.form.querySelector(".refusal")?.remove();

    const positives = [...kept.map((rank) => `rank ${rank}`), ...(written ? ["your text"] : [])];
    const against = negative ? `rank ${negative} as the negative` : mode === "custom" ? "your negative" : "no negative";
    this.form.querySelector("output").value = positives.length
      ? `Makes ${counted(positives.length, "pair")}, of ${new Intl.ListFormat("en").format(positives)}, with ${against}.`
      : "Keep each result that answers the query: press its number, or click it.";
  }

  /** The body of a promotion. */
  review() {
    const { negative, positive_text: positive, negative_text: written } = this.fields;
    const rank = Number(negative.value) || undefined;
    return {
      expected_revision: this.revision,
      kept_ranks: this.#kept(),
      positive_text: positive.value.trim() ? positive.value : undefined,
      negative_mode: rank ? "rank" : negative.value,
      negative_rank: rank,
      negative_text: negative.value === "custom" ? written.value : undefined,
    };
  }

  /** Says what the review lacks, if it cannot be sent yet. */
  lack() {
    const review = this.review();
    if (!review.kept_ranks.length && !review.positive_text) return "Keep a result or write a positive first. If none answers the query, skip it.";
    if (review.negative_text?.trim() === "") return "Write the negative, or choose None.";
  }

  /** Takes over the choices of an earlier card of the same search. */
  inherit(earlier) {
    if (!this.open || !earlier?.open || earlier === this) return;
    for (const rank of earlier.#kept()) this.#box(rank).checked = true;
    for (const name of ["negative", "positive_text", "negative_text"]) this.fields[name].value = earlier.fields[name].value;
    this.form.querySelector("#written-positive").hidden = !this.fields.positive_text.value;
    this.#draw();
  }

  keep(rank) {
    this.goTo(rank);
    this.#box(rank)?.click();
  }

  /** @param {string | number} choice a rank, "auto", "none" or "custom" */
  negate(choice) {
    this.goTo(choice);
    this.form.querySelector(`[name=negative][value="${choice}"]`)?.click();
  }

  /** @param {"positive" | "negative"} kind */
  write(kind) {
    this.form.querySelector(`#written-${kind}`).hidden = false;
    this.fields[`${kind}_text`].focus();
  }

  /** The rank of the result that has the focus, or 0. */
  get rank() {
    return this.results.indexOf(document.activeElement.closest(".result")) + 1;
  }

  goTo(rank) {
    this.#box(rank)?.focus({ preventScroll: true });
    this.results[rank - 1]?.scrollIntoView({ block: "nearest" });
  }

  /** Explains a refusal at its rank, or else above the buttons. `pairs` is the address of the Training pairs. */
  explain({ code = "", message, rank, example_id: pair }, pairs) {
    const explanations = document.getElementById("refusals").content;
    const note = (explanations.querySelector(`[data-code="${CSS.escape(code)}"]`) ?? explanations.lastElementChild).cloneNode(true);
    Object.assign(note, { className: "refusal", role: "alert" });
    note.querySelector("p:empty")?.append(message);
    const link = note.querySelector("a");
    // The list takes only so long a text to search for.
    const query = [...this.form.querySelector("h1").textContent].slice(0, 200).join("");
    if (link) link.href = `${pairs}?${new URLSearchParams(pair ? { id: pair } : { q: query })}`;
    const toggle = note.querySelector("[data-toggle]");
    if (rank) toggle?.addEventListener("click", () => this.keep(rank));
    else toggle?.remove();

    this.form.querySelector(".refusal")?.remove();
    if (rank) this.results[rank - 1].append(note);
    else this.form.querySelector("footer").prepend(note);
    this.goTo(rank);
    if (rank) note.scrollIntoView({ block: "center" });
  }
}
