// What every screen does: errors in place, dialogs, local times and shortcuts.

import "./focus.js";
import "./tables.js";
import { reload, resolveConflict } from "./forms.js";
import { $, $$, clone, fade, isTaken, recovered, toast, withQuery } from "./requests.js";
import "./selection.js";
import "./work.js";
import { sendLeftovers } from "./writes.js";

const on = (type, listener) => document.addEventListener(type, listener);

/** Say why a request has not gone through: it has failed, or its user has cancelled it. */
function report(source, text, failed = true) {
  const form = source.closest("form.stack");
  if (!form) return toast(text, failed);
  const error = clone("#error");
  error.textContent = text;
  error.classList.toggle("cancelled", !failed);
  $(".error", form)?.remove();
  const footer = $(":scope > .row:last-child", form);
  footer ? footer.before(error) : form.append(error);
  error.scrollIntoView({ block: "nearest" });
}

on("htmx:configRequest", ({ detail: { headers } }) => {
  headers["X-CSRFToken"] = document.body.dataset.csrf;
  // The server refuses a crawl from a page that was loaded before another wave became current.
  headers["X-Wave-Shown"] = encodeURIComponent($("[data-wave-shown]")?.dataset.waveShown ?? "");
});
on("htmx:beforeRequest", (event) => {
  if (event.target.matches("form")) $(".error", event.target)?.remove();
});
/** What only reads is asked again. A form waits for its user, as it may have gone through. */
async function interrupted({ target, detail: { requestConfig } }) {
  const reading = requestConfig.verb === "get";
  if (!reading) report(target, $("#offline").dataset.unsent);
  await recovered();
  if (reading && target.isConnected) htmx.ajax("GET", target.getAttribute("hx-get"), { source: target });
}
on("htmx:sendError", interrupted);
on("htmx:responseError", ({ target, detail }) => {
  const { xhr } = detail;
  if ([502, 503, 504].includes(xhr.status)) interrupted({ target, detail });
  else if (xhr.getResponseHeader("X-Conflict")) resolveConflict({ ...detail, elt: target });
  else {
    report(target, xhr.responseText, !xhr.getResponseHeader("X-Cancelled"));
    offer(target.closest("form")?.elements[xhr.getResponseHeader("X-Control")]);
  }
});
/** Show the control that is the way out of a refusal. One that was hidden goes with the next edit. */
function offer(control) {
  control?.closest("[data-offered]")?.removeAttribute("hidden");
  control?.closest("details")?.toggleAttribute("open", true);
  control?.focus();
}
on("input", ({ target }) => {
  const offered = target.form && $("[data-offered]", target.form);
  if (!offered || offered.contains(target)) return;
  offered.hidden = true;
  $("input", offered).checked = false;
});
on("htmx:afterSwap", ({ target }) => {
  if (target.id !== "dialog") return;
  if (!target.open) target.showModal();
  $("[autofocus]", target)?.focus();
  $("[data-suggested]", target)?.select();
});

// A dialog may lie over a screen that no longer holds. Closing it then leads on, or reloads.
$("#dialog").addEventListener("close", ({ target }) => {
  const then = $("[data-then]", target)?.dataset.then;
  if (then) location.replace(then);
  else if (then === "") reload();
});

/** The same screen in another wave. It starts from the live address, which filters rewrite. */
function lookAt(wave) {
  // A place in a list means nothing in another wave. A comparison follows the wave chosen.
  const stale = ["cursor", "in", "out", "start", "iteration", "before", "after"];
  location.assign(withQuery(location, { ...Object.fromEntries(stale.map((name) => [name, null])), wave }));
}
$("#wave-picker")?.addEventListener("change", ({ target }) => lookAt(target.value));
$("#wave-note a")?.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  lookAt(event.currentTarget.dataset.wave);
});
// After Back, the browser may put back the choice that led away, which is not what the page shows.
addEventListener("pageshow", () => $$("form[autocomplete=off]:not([data-guard])").forEach((form) => form.reset()));

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
function localise(root) {
  for (const time of $$("time", root)) time.textContent = dates.format(new Date(time.dateTime));
}
localise(document);
on("htmx:load", (event) => localise(event.target));

on("click", ({ target }) => {
  target.closest("[data-close]")?.closest("dialog")?.close();
  target.closest("[data-dismiss]")?.closest(".toast").remove();
  if (target.id === "menu") target.ariaExpanded = String(target.ariaExpanded !== "true");
  if (target.closest("[data-help]")) $("#help").showModal();
  if (target.closest("[data-switch-theme]")) {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    localStorage.setItem("vortex-theme", root.dataset.theme === system ? "" : root.dataset.theme);
    document.dispatchEvent(new Event("theme"));
  }
});

// A form of filters applies at once.
on("change", ({ target }) => {
  // Leaving a text field is no request: Enter is.
  if (target.name && !["search", "text"].includes(target.type)) target.closest("form[data-submit]")?.requestSubmit();
});

// A file may be dropped anywhere on a screen that takes one.
for (const type of ["dragover", "drop"]) {
  on(type, (event) => {
    const input = $("input[data-drop]");
    if (!input || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (type !== "drop") return;
    input.files = event.dataTransfer.files;
    for (const told of ["input", "change"]) input.dispatchEvent(new Event(told, { bubbles: true }));
  });
}

// The URLs come from a file or from the text, whichever was given last. Its columns are its own.
document.addEventListener("input", ({ target, inputType }) => {
  if (!target.matches("#seeds > :not(#preview) :is(textarea, [type=file])")) return;
  const other = $(target.type === "file" ? "textarea" : "[type=file]", target.form);
  if (target.type === "file" || other.value || !target.value) $("#preview").replaceChildren();
  if (inputType === "insertFromPaste") $("#columns")?.remove();
  if (other) other.value = "";
}, { capture: true });

// Not every key sends the file again: some fields change no preview, and others do once they are left.
on("change", ({ target }) => target.matches("[data-when-typed]") && htmx.trigger(target.form, "preview-outdated"));
document.addEventListener("input", (event) => {
  if (event.target.matches("[data-after-preview], [data-when-typed]")) event.stopPropagation();
}, { capture: true });

on("submit", ({ target }) => target.dataset.slow && toast(target.dataset.slow));
on("click", (event) => {
  const link = event.target.closest("[data-bookmarklet]");
  if (!link) return;
  event.preventDefault();
  toast(link.dataset.bookmarklet);
});

let going = false;
function shortcut(event) {
  if (isTaken(event) || event.key === "Shift") return;
  const wasGoing = going;
  going = !going && event.key === "g";
  if (wasGoing) $$("[data-go]").find((link) => link.dataset.go === event.key)?.click();
  else if (event.key === "?") $("#help")?.showModal();
  else if (event.key === "/") $("[type=search]") ? $("[type=search]").focus() : $("[data-go=s]")?.click();
  else if (!going) return;
  event.preventDefault();
}
document.addEventListener("keydown", shortcut, { capture: true });

function fadeAll() {
  for (const element of $$("#toasts .toast:not([data-stays])")) fade(element, 9000);
}
// The end of a crawl reloads the screen by itself, which must not take away a notice that stays.
on("htmx:beforeOnLoad", ({ detail }) => {
  const staying = $("#toasts [data-stays]");
  if (staying && detail.requestConfig.verb === "get" && detail.xhr.getResponseHeader("HX-Refresh")) {
    sessionStorage.setItem("toast", staying.outerHTML);
  }
});
if (sessionStorage.getItem("toast")) {
  $("#toasts")?.insertAdjacentHTML("afterbegin", sessionStorage.getItem("toast"));
  sessionStorage.removeItem("toast");
  htmx.process(document.body);
}
fadeAll();
on("htmx:oobAfterSwap", fadeAll);
if ($("[data-waiting=reload]")) recovered().then(() => location.reload());
sendLeftovers();
