// Talking to the server and to the user, for all screens.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const clone = (id) => $(id).content.firstElementChild.cloneNode(true);

/** An address with these parameters set, or removed where the value is null. */
export function withQuery(address, parameters) {
  const url = new URL(address, location);
  for (const [name, value] of Object.entries(parameters)) {
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url;
}

/** Whether a key press belongs to a field, a dialog or the browser, and so is no shortcut. */
export function isTaken(event) {
  const field = "textarea, select, input:not([type=checkbox], [type=radio])";
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return event.defaultPrevented || modified || event.target.closest(field) || $("dialog[open]");
}

export function fade(toast, ms) {
  setTimeout(() => (toast.matches(":hover, :focus-within") ? fade(toast, 1000) : toast.remove()), ms);
}

export function toast(text, failed = false) {
  const element = clone("#toast");
  element.classList.toggle("failed", failed);
  $("span", element).textContent = text;
  $("#toasts").replaceChildren(element);
  fade(element, failed ? 15000 : 9000);
}

let recovery;

/** Say that the engine is away, until it is back. */
export function recovered() {
  recovery ??= (async () => {
    $("#offline").hidden = Boolean($("[data-waiting]"));
    do await pause(1000);
    while (!(await fetch(document.body.dataset.health).then((reply) => reply.ok, () => false)));
    $("#offline").hidden = true;
    recovery = undefined;
  })();
  return recovery;
}

/** GET, or with fields POST, and try again after an outage: so only for what may be repeated. */
export async function ask(url, fields, more = {}) {
  const headers = { "HX-Request": "true", "X-CSRFToken": document.body.dataset.csrf, ...more };
  const options = fields ? { method: "POST", body: new URLSearchParams(fields) } : {};
  for (;;) {
    const answered = fetch(url, { headers, ...options }).catch(() => null);
    document.dispatchEvent(new CustomEvent("asked", { detail: answered }));
    const reply = await answered;
    // A connection may also break in the middle of a reply.
    const isWhole = await reply?.clone().arrayBuffer().then(() => true, () => false);
    if (isWhole && ![502, 503, 504].includes(reply.status)) {
      if (reply.ok) return reply;
      const [isConflict, isCancelled] = ["X-Conflict", "X-Cancelled"].map((name) => reply.headers.has(name));
      throw Object.assign(new Error(await reply.text()), { status: reply.status, isConflict, isCancelled });
    }
    if (fields) headers["X-Sent-Before"] = "1";
    await recovered();
  }
}

/** Markup that this site's templates made, as elements. */
export async function fragment(url) {
  const template = document.createElement("template");
  template.innerHTML = await (await ask(url)).text();
  return template.content;
}
