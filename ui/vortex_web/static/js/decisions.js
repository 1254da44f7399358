// Statuses and tags given with one key or click: in the review, on the map, on an entity's screen.
//
// The screen shows a decision at once, as pending. When no write on an entity is left unanswered,
// it shows what the server last said that the corpus holds, whether or not that is what was asked.

import { $, ask, clone, toast, withQuery } from "./requests.js";
import { afterWrites, basisOf, newId, send } from "./writes.js";

const IDS_IN_ADDRESS = 500;

export class Decisions {
  #entities = new Map();
  #made = [];

  /**
   * `screen` is the element whose data names the addresses, and the category if these are tags.
   * `first(id)` gives an entity's values as the page came, and the element that shows them.
   * `show(id, {values, pending, failed})` draws it. Its values are null once it is gone.
   */
  constructor(screen, first, show) {
    Object.assign(this, { screen, first, show });
  }

  /** How many entities had their last write fail. */
  get failures() {
    return [...this.#entities.values()].filter((entity) => entity.failed).length;
  }

  valuesOf(id) {
    return this.#entity(id).values ?? [];
  }

  /** `expected` turns an entity's values into those that it should have afterwards. */
  decide(ids, fields, expected, { announce = false } = {}) {
    const decision = { id: newId(), ids, before: new Map(ids.map((id) => [id, this.valuesOf(id)])) };
    this.#made.push(decision);
    const shown = (id) => expected(decision.before.get(id));
    return this.#write(decision.id, this.screen.dataset.decideUrl, ids, fields, shown, (reply) => {
      if (!announce) return;
      toast(reply.message);
      if (!reply.step) return;
      const button = clone("#undo-button");
      button.addEventListener("click", () => this.undo(decision), { once: true });
      $("#toasts span").after(button);
    });
  }

  /** Take back a decision of this page, by default the last. Gives its entities, or null. */
  undo(decision = this.#made.at(-1)) {
    if (!this.#made.includes(decision)) {
      afterWrites(() => $("#undo-earlier")?.requestSubmit());
      return null;
    }
    this.#made.splice(this.#made.indexOf(decision), 1);
    const { id, ids, before } = decision;
    this.#write(newId(), this.screen.dataset.undoUrl, ids, { write: id }, (one) => before.get(one), (reply) => toast(reply.message));
    return ids;
  }

  /**
   * Show what others have changed, from a reply that was `asked` for at this time. That is no proof
   * that the user has seen it, so `seen` stays, and a decision over theirs is still put to the user.
   * Gives false if a write of this page may be newer than some of the reply.
   */
  hear({ changed, values }, asked) {
    const usable = changed.map(String).filter((id) => !this.#entity(id).pending && this.#entity(id).settledAt < asked);
    for (const id of usable) {
      const entity = this.#entity(id);
      entity.values = entity.confirmed = values[id] ?? null;
      this.show(id, entity);
    }
    return usable.length === changed.length;
  }

  #entity(id) {
    if (!this.#entities.has(id)) {
      const { values, element } = this.first(id);
      this.#entities.set(id, { values, confirmed: values, seen: Number(basisOf(element).seen), pending: 0, settledAt: 0, failed: false });
    }
    return this.#entities.get(id);
  }

  async #write(id, url, ids, fields, expected, confirmed) {
    const entities = ids.map((one) => this.#entity(one));
    const seen = entities.reduce((oldest, entity) => Math.min(oldest, entity.seen), Infinity);
    const category = this.screen.dataset.category ?? "";
    const write = { ...basisOf(this.screen), id, seen, url, fields: { ...fields, category, id: ids.join(",") } };
    const sent = send(write, async ({ reply, error }) => {
      if (reply) this.#learn(ids, reply);
      // If this fails too, as when signed out, what was last confirmed is all there is to show.
      const isKnown = reply || (await this.#reread(ids, category).then(() => true, () => false));
      // An undo that was refused leaves nothing unsaved: the corpus is as the screen shows it.
      const failed = Boolean(error) && !(fields.write && isKnown);
      entities.forEach((entity, index) => {
        Object.assign(entity, { failed, settledAt: performance.now() });
        if (!--entity.pending) entity.values = entity.confirmed;
        this.show(ids[index], entity);
      });
      if (error) toast(error.message, !error.isCancelled);
      else if (reply) confirmed(reply);
    });
    entities.forEach((entity, index) => {
      entity.pending += 1;
      entity.values = expected(ids[index]);
      this.show(ids[index], entity);
    });
    this.screen.dispatchEvent(new Event("saving"));
    await sent;
    this.screen.dispatchEvent(new Event("saving"));
  }

  #learn(ids, { seen, values }) {
    for (const id of ids) Object.assign(this.#entity(id), { seen, confirmed: values[id] ?? null });
  }

  async #reread(ids, category) {
    for (let start = 0; start < ids.length; start += IDS_IN_ADDRESS) {
      const part = ids.slice(start, start + IDS_IN_ADDRESS);
      this.#learn(part, await (await ask(withQuery(this.screen.dataset.valuesUrl, { id: part.join(","), category }))).json());
    }
  }
}
