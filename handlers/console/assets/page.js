// What every page does: messages, live parts, folded text, menus and inline editors.
import { load } from "./api.js";

const toast = document.querySelector(".toast");
let fading;

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Shows a message for a few seconds. */
export function say(message, tone = "") {
  Object.assign(toast, { textContent: message, className: `toast ${tone}` });
  clearTimeout(fading);
  fading = setTimeout(() => toast.replaceChildren(), 6000);
}

/** Leaves a message for the next page. */
export function sayNext(message) {
  sessionStorage.setItem("message", message);
}

/** Offers to unfold each text that is cut short. */
export function offerUnfolding(root) {
  const measured = [...root.querySelectorAll(".folded")].map((text) => [text, text.scrollHeight > text.clientHeight + 1]);
  for (const [text, cut] of measured) {
    if (!text.nextElementSibling?.matches(".unfold")) {
      text.after(Object.assign(document.createElement("button"), { type: "button", className: "plain unfold", textContent: "Show all", ariaExpanded: "false" }));
    }
    text.nextElementSibling.hidden = !cut;
  }
}

function unfold(button) {
  const folded = button.previousElementSibling.classList.toggle("folded");
  Object.assign(button, { textContent: folded ? "Show all" : "Show less", ariaExpanded: String(!folded) });
  if (folded) button.scrollIntoView({ block: "nearest" });
}

/** Replaces one element with the server's present version of it, and keeps the focus nearby. */
export async function refresh(id) {
  const fresh = (await load(location.href)).getElementById(id);
  const stale = document.getElementById(id);
  const focused = stale.contains(document.activeElement);
  const heir = fresh ?? stale.nextElementSibling;
  stale.replaceWith(fresh ?? "");
  offerUnfolding(document);
  if (focused) heir?.querySelector("button, a")?.focus({ preventScroll: true });
}

/** Follows a running job for as long as the server marks its element data-live. */
async function follow() {
  for (let live; (live = document.querySelector("[data-live]")); ) {
    await pause(700);
    // A failed look is made up for by the next.
    if (!document.hidden) await refresh(live.id).catch(() => {});
  }
}

function edit(editor, open) {
  editor.hidden = !open;
  editor.querySelector("[role=alert]")?.remove();
  (open ? editor.querySelector("textarea, input") : document.querySelector(`[data-edit="${editor.id}"]`)).focus();
}

async function copy(source) {
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    say("Copied.");
  } catch {
    // Browsers give no clipboard to a page that came over plain HTTP.
    say("Selected. Copy it with your keyboard.");
  }
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  const button = target.closest("button");
  if (!button) return;
  const { open, copy: copied, edit: edited } = button.dataset;
  if (button.matches(".unfold")) unfold(button);
  if (open) document.getElementById(open).showModal();
  if (copied) copy(document.getElementById(copied));
  if (edited) edit(document.getElementById(edited), true);
  if ("close" in button.dataset) button.closest("dialog").close();
});

document.addEventListener("reset", ({ target }) => {
  if (target.matches(".editor")) edit(target, false);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
  if (target.matches("[data-all]")) for (const box of target.form.querySelectorAll("[type=checkbox]")) box.checked = target.checked;
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing) return;
  if (key === "Escape") {
    target.closest(".editor")?.reset();
    target.closest(".menu[open]")?.querySelector("summary").focus();
    target.closest(".menu")?.removeAttribute("open");
  } else if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    target.closest(".editor")?.requestSubmit();
  } else if (!target.matches("input:not([type=checkbox], [type=radio]), textarea, select") && !event.ctrlKey && !event.metaKey && !event.altKey && !document.querySelector("dialog[open]")) {
    const shortcut = document.querySelector(`[data-shortcut="${CSS.escape(key)}"]`);
    if (!shortcut) return;
    event.preventDefault();
    shortcut.focus();
    shortcut.click();
  }
});

say(sessionStorage.getItem("message") ?? "");
sessionStorage.removeItem("message");
addEventListener("resize", () => offerUnfolding(document));
offerUnfolding(document);
follow();
