// Deciding on one entity after another: a status in the review, a value in quick tagging.
//
// A key changes the screen at once, and decisions.js sees to the rest.

import { Colleagues } from "./colleagues.js";
import { Decisions } from "./decisions.js";
import { keepLearning } from "./learning.js";
import { merged } from "./reordering.js";
import { $, $$, clone, fragment, isTaken, pause, toast, withQuery } from "./requests.js";
import { showTicks, tickedIds, untick } from "./selection.js";
import { giveKey } from "./value-keys.js";
import { afterWrites, isSaving } from "./writes.js";

const screen = $("#review");
const list = $("#queue");
const panel = $("#evidence");
const { category, kind, status, wordDiscovered, wordFailed, wordGone, wordTaken } = screen.dataset;

const PAGE = 100;
const PREFETCH = 3;
const CACHED = 60;
const OFFERED = 100;
const RESTORED_PAGES = 20;
const READ_AHEAD = 20;

const rowsById = new Map([...list.children].map((row) => [row.dataset.id, row]));
const first = (id) => ({ values: category ? [] : [status], element: rowsById.get(id) });
const decisions = new Decisions(screen, first, mark);
const colleagues = new Colleagues(screen, { wanted, hear, loaded: () => [...rowsById.keys()] });
const panels = new Map();
// Rows that a colleague had before them, and that this user has not looked at since.
const passedOver = new Set();
const actions = [];
let current = null;
let left = Number(screen.dataset.total);
let exhausted = list.children.length >= left;
let loading = null;
let shown = null;
let countedAt = Number(document.body.dataset.seen);
let decidedAt = 0;
let isPointing = false;

screen.addEventListener("saving", () => {
  const [note, failures] = [$("#saved"), decisions.failures];
  const { saved, saving, failed } = note.dataset;
  screen.dataset.saving = String(isSaving());
  note.textContent = failures ? `${failed} ${failures.toLocaleString()}` : isSaving() ? saving : saved;
  note.classList.toggle("failed", failures > 0);
});

// ------------------------------------------------------------ The list and the panel

function evidence(row) {
  if (!panels.has(row)) {
    const loaded = fragment(row.dataset.panel).then((content) => content.firstElementChild);
    loaded.catch(() => panels.delete(row));
    panels.set(row, loaded);
    if (panels.size > CACHED) panels.delete(panels.keys().next().value);
  }
  return panels.get(row);
}

async function show(row) {
  if (!panels.has(row)) {
    // Never leave one entity's evidence under another's name, nor load what a held key skips.
    panel.replaceChildren(clone("#loading"));
    $("h2", panel).textContent = $(".name", row).textContent;
    await pause(40);
    if (row !== current) return;
  }
  const element = await evidence(row);
  if (row !== current) return;
  panel.replaceChildren(element);
  panel.scrollTop = 0;
  htmx.process(element);
  htmx.trigger(element, "htmx:load");
  // A panel that is waiting for its home page replaces itself.
  if (element.matches("[hx-trigger]")) panels.delete(row);
  prefetch(row);
}

async function prefetch(row) {
  for (const next of upcoming(row, PREFETCH)) {
    await evidence(next).catch(() => {});
    if (row !== current) return;
  }
}

function showEnd() {
  panel.replaceChildren(clone($("[data-taken]:not([data-decided])", list) ? "#all-taken" : "#finished"));
}

/** A row has room for the start of its reasons only. */
function showWhy(row) {
  const why = row && $(".why", row)?.cloneNode(true);
  $("#why")?.replaceChildren(why ?? "");
  $("#why")?.toggleAttribute("hidden", !why);
}

function select(row) {
  current?.removeAttribute("aria-current");
  current = row;
  passedOver.delete(row);
  colleagues.moved();
  showWhy(row);
  if (!row) return showEnd();
  if (!row.isConnected) list.prepend(row); // A newer order has dropped it, and an undo returns to it.
  row.setAttribute("aria-current", "true");
  row.scrollIntoView({ block: "nearest" });
  $("#spoken").textContent = $(".name", row).textContent;
  shown = show(row).catch((error) => row === current && ($("p", panel).textContent = error.message));
  if ([...list.children].slice(-PAGE / 2).includes(row)) extend();
}

/** An entity has one row for as long as the page lives. A newer one only lends it its reasons. */
function adopt(fresh) {
  const row = rowsById.get(fresh.dataset.id) ?? fresh;
  rowsById.set(row.dataset.id, row);
  if (row === fresh || !fresh.dataset.order) return row;
  row.dataset.order = fresh.dataset.order;
  row.toggleAttribute("data-drawn", fresh.hasAttribute("data-drawn"));
  for (const part of [".lines", ".count"]) if (!$(part, row).isEqualNode($(part, fresh))) $(part, row).replaceWith($(part, fresh));
  return row;
}

/**
 * Take up a newer order, but only below all that a key or a click may be on its way to: the entity
 * on screen, those whose evidence is loaded ahead, the row under the pointer, and any that the user
 * has scrolled past.
 */
function reorder(fresh) {
  if (!current) return;
  const rows = [...list.children];
  const { top, bottom } = list.getBoundingClientRect();
  const isScrolled = current.getBoundingClientRect().bottom < top;
  const lastInView = isScrolled ? rows.findLast((row) => row.getBoundingClientRect().top < bottom) : null;
  const held = [current, ...upcoming(current, PREFETCH), isPointing && $("li:hover", list), lastInView];
  const old = rows.splice(Math.max(...held.map((row) => rows.indexOf(row))) + 1);
  const [kept, ticked] = [new Set(rows.map((row) => row.dataset.id)), new Set(tickedIds())];
  const stays = (row) => row.isConnected && (!isFree(row) || ticked.has(row.dataset.id));
  const head = fresh.filter((row) => !kept.has(row.dataset.id)).map(adopt).filter((row) => row.isConnected || !isDecided(row));
  const wanted = merged(old, head, stays, (row) => row.hasAttribute("data-drawn"));
  if (wanted.length === old.length && wanted.every((row, place) => row === old[place])) return;
  for (const row of old) row.remove();
  list.append(...wanted);
  for (const row of passedOver) if (!row.isConnected) passedOver.delete(row);
  exhausted = fresh.length < PAGE;
  showTicks();
}

/** Evidence that was loaded before its home page was read is loaded again. */
async function reread() {
  const lacksHome = (element) => element?.matches("[data-unread]");
  for (const [row, loaded] of [...panels]) if (lacksHome(await loaded.catch(() => null))) panels.delete(row);
  const [row, before] = [current, panel.firstElementChild];
  if (!row) return;
  // One that is waiting for its home page replaces itself.
  if (lacksHome(before) && !before.matches("[hx-trigger]")) {
    const after = await evidence(row).catch(() => null);
    if (row === current && after && (!lacksHome(after) || after.matches("[hx-trigger]"))) shown = show(row);
  }
  prefetch(row);
}

/** Decisions reorder the list on the server, so ask for its head again and keep what is new. */
function extend() {
  if (exhausted) return;
  loading ??= afterWrites(async () => {
    exhausted = true;
    const url = withQuery(location, { rows: $$("li:not([data-decided])", list).length + PAGE });
    const rows = $$("li", await fragment(url)).filter((row) => !rowsById.get(row.dataset.id)?.isConnected).map(adopt);
    list.append(...rows);
    showTicks();
    exhausted = !rows.length;
  })
    .catch((error) => toast(error.message, !error.isCancelled))
    .finally(() => (loading = null));
  return loading;
}

function mark(id, { values, pending, failed }) {
  const row = rowsById.get(id);
  const decided = !values || (category ? values.length > 0 : values[0] !== status);
  left += row.hasAttribute("data-decided") - decided;
  if (pending || decided !== isDecided(row)) decidedAt = performance.now();
  row.toggleAttribute("data-decided", decided);
  row.toggleAttribute("data-pending", pending > 0);
  const badge = $(".badge", row);
  const label = (value) => (category ? value : $(`[data-choose][value=${value}] span`)?.textContent ?? wordDiscovered);
  const unsaved = failed && !pending && !decided;
  badge.className = `badge ${unsaved ? "warning" : category ? "running" : (values?.[0] ?? "")}`;
  badge.textContent = unsaved ? wordFailed : !values ? wordGone : decided ? values.map(label).join(", ") : "";
  $("#left").textContent = left.toLocaleString();
}

// ------------------------------------------------------------ Beside colleagues

const isDecided = (row) => row.hasAttribute("data-decided");
const isFree = (row) => !row.matches("[data-decided], [data-taken]");

/** The rows to show after one, or from the top: first any above it that a colleague has left. */
function upcoming(row, count, accepts = isFree) {
  const isAbove = (other) => !row || other.compareDocumentPosition(row) === Node.DOCUMENT_POSITION_FOLLOWING;
  const rows = [...passedOver].filter((other) => row && isAbove(other) && accepts(other));
  let next = row ? row.nextElementSibling : list.firstElementChild;
  for (; next && rows.length < count; next = next.nextElementSibling) if (accepts(next)) rows.push(next);
  return rows.slice(0, count);
}

/** A decision that is not yet saved keeps its entity from the others too. */
function wanted() {
  const rows = [current, ...$$("[data-pending]", list).slice(-1), ...upcoming(current, OFFERED, (row) => !isDecided(row))];
  return rows.filter((row) => row && (!isDecided(row) || row.matches("[data-pending]"))).map((row) => row.dataset.id);
}

/** It never changes the entity on screen: a key may be on its way to that one. */
function hear(news, asked) {
  for (const row of $$("[data-taken]", list)) row.removeAttribute("data-taken");
  for (const [id, name] of Object.entries(news.taken)) {
    const row = rowsById.get(id);
    if (!row) continue;
    row.dataset.taken = name || wordTaken;
    if (row !== current) passedOver.add(row);
  }
  for (const id of news.changed) panels.delete(rowsById.get(String(id)));
  const isWhole = decisions.hear(news, asked);
  if (news.seen !== countedAt) screen.dispatchEvent(new Event("heard"));
  if (current) prefetch(current);
  else if (shown) showEnd();
  if (isWhole && news.seen !== countedAt) recount(news.seen).catch(() => {});
  return isWhole;
}

/** Others may have changed entities that are not loaded here. Ask in a pause between decisions. */
async function recount(step) {
  const asked = performance.now();
  if (isSaving() || asked - decidedAt < 1000) return;
  const head = $("li", await fragment(withQuery(location, { rows: 1 })));
  if (isSaving() || decidedAt > asked) return;
  [countedAt, left] = [step, Number(head?.dataset.total ?? 0)];
  $("#left").textContent = left.toLocaleString();
  const loaded = $$("li:not([data-decided])", list).length;
  exhausted = loaded >= left;
  if (loaded < PAGE / 2) extend();
}

// ------------------------------------------------------------ Actions

/** To the next row or the one before, passing over those that colleagues have before them. */
async function move(forward) {
  const side = forward ? "nextElementSibling" : "previousElementSibling";
  const neighbour = () => {
    let row = current?.[side];
    while (row?.matches("[data-taken]:not([data-decided])")) row = row[side];
    return row;
  };
  if (forward && !neighbour()) await extend();
  if (!current) select((forward && upcoming(null, 1)[0]) || list.lastElementChild);
  else if (neighbour()) select(neighbour());
}

async function decide(value) {
  const ids = new Set(tickedIds());
  const ticked = ids.size ? [...list.children].filter((row) => ids.has(row.dataset.id)) : [];
  const rows = ids.size ? ticked : [current].filter(Boolean);
  if (!rows.length) return;
  const expected = (values) => (kind === "multi" ? [...new Set([...values, value])] : [value]);
  // The order that put the row where it is, which may not be that of the rows below it.
  const fields = category ? { value } : { status: value, order: rows[0].dataset.order ?? "" };
  decisions.decide(rows.map((row) => row.dataset.id), fields, expected);
  untick();
  const following = () => upcoming(rows.at(-1), 1)[0];
  if (!following()) await extend();
  select(following());
}

function takeValueAway() {
  const id = category && current?.dataset.id;
  const was = id && decisions.valuesOf(id).at(-1);
  if (was) decisions.decide([id], { was }, (values) => values.slice(0, -1));
}

function undo() {
  const ids = decisions.undo();
  if (ids) select(rowsById.get(ids[0]));
}

/** An action may have to wait for more rows. Those typed meanwhile wait behind it. */
async function act(action) {
  if (actions.push(action) > 1) return;
  for (; actions.length; actions.shift()) {
    try {
      await actions[0]();
    } catch (error) {
      toast(error.message, !error.isCancelled);
    }
  }
}

const press = (selector) => async () => {
  await shown;
  $(selector, panel)?.click();
};
const KEYS = {
  j: () => move(true),
  k: () => move(false),
  arrowdown: () => move(true),
  arrowup: () => move(false),
  x: () => current && $("[name=id]", current)?.click(),
  escape: () => untick(),
  backspace: takeValueAway,
  f: press("[data-peek]"),
  v: press("[data-visit]"),
  e: press("[data-open]"),
};

list.addEventListener("pointermove", () => (isPointing = true));
list.addEventListener("wheel", () => (isPointing = true), { passive: true });

document.addEventListener("keydown", (event) => {
  isPointing = false; // A pointer that lies idle over the list must not keep it from learning.
  if (event.key === "Escape") event.target.blur();
  if (isTaken(event)) return;
  // On an AZERTY keyboard the digits need Shift: go by the key's place.
  const key = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.toLowerCase();
  const button = $$("[data-key]", screen).find((each) => each.dataset.key === key);
  if (!button && !KEYS[key]) return;
  event.preventDefault();
  if (!button) act(KEYS[key]);
  else if (!event.repeat) button.click();
});

screen.addEventListener("click", ({ target }) => {
  const choice = target.closest("[data-choose]");
  const row = target.closest("#queue li");
  // Until a first entity is on screen, the user cannot know which one a key would decide.
  if (choice && (shown || tickedIds().length)) act(() => decide(choice.value));
  else if (target.closest("[data-undo]")) act(undo);
  else if (target.closest("[data-new-value]")) $("#new-value input").focus();
  else if (row) act(() => select(row));
});

$("#new-value")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const input = $("input", event.target);
  const value = input.value.trim();
  if (value) giveKey(value);
  if (value) act(() => decide(value));
  input.value = "";
  input.blur();
});

list.addEventListener("scroll", () => {
  if (list.scrollHeight - list.scrollTop < 2 * list.clientHeight) extend();
});

panel.addEventListener("htmx:beforeRequest", () => panels.delete(current));

act(async () => {
  if (list.firstElementChild) evidence(list.firstElementChild);
  await colleagues.call();
  select(upcoming(null, 1)[0]);
  // Ticks that were kept from before Back may be on rows beyond the first hundred.
  const missing = () => tickedIds().filter((id) => !rowsById.has(id));
  for (let pages = 0; pages < RESTORED_PAGES && !exhausted && missing().length; pages++) await extend();
  untick(missing());
  const ids = () => [current, ...upcoming(current, READ_AHEAD)].filter(Boolean).map((row) => row.dataset.id);
  if (screen.dataset.progressUrl) keepLearning(screen, { size: PAGE, upcoming: ids, reorder, reread });
});
