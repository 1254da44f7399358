// What the map's clicks, keys, menus and search boxes do.

import { choose, decide, decisions, edgeNear, goTo } from "./map-choosing.js";
import { find, findOne } from "./map-finding.js";
import { walkByKeys } from "./map-keys.js";
import { arrange, settle } from "./map-layout.js";
import { recolour, repaint, resize } from "./map-look.js";
import { save, showFormats } from "./map-saving.js";
import { graph, screen, state, words } from "./map-state.js";
import { $, $$, ask, isTaken, toast, withQuery } from "./requests.js";

export function listen() {
  const camera = state.sigma.getCamera();
  state.sigma.on("clickNode", ({ node }) => choose(node));
  state.sigma.on("clickStage", ({ event }) => choose(null, edgeNear(event)));
  state.sigma.on("enterNode", () => $("#canvas").classList.add("pointing"));
  state.sigma.on("leaveNode", () => $("#canvas").classList.remove("pointing"));
  $("#colour").addEventListener("change", recolour);
  $("#size").addEventListener("change", resize);
  document.addEventListener("theme", repaint);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);

  $("#find").addEventListener("input", ({ target }) => {
    const found = find(graph, target.value);
    state.matches = found && new Set(found);
    state.sought = target.value;
    choose(null);
  });
  $("#find").addEventListener("submit", async (event) => {
    event.preventDefault();
    const input = $("input", event.target);
    if (!input.value.trim()) return;
    try {
      const best = await findOne(graph, input.value, screen.dataset.findUrl, words);
      state.matches = null;
      input.value = "";
      $("#canvas").focus();
      // The legend may have hidden it.
      const { group } = graph.getNodeAttributes(best);
      if (group.hidden) $$("#legend input")[state.groups.indexOf(group)].click();
      goTo(best);
      const { x, y } = state.sigma.getNodeDisplayData(best);
      if (graph.order > 200) camera.animate({ x, y, ratio: 0.4 });
    } catch (error) {
      toast(error.message);
    }
  });
  walkByKeys(state.sigma, words, { goTo, choose, now: () => state });
  $("#highlight")?.addEventListener("input", ({ target }) => target.value || target.form.requestSubmit());
  $("#highlight")?.addEventListener("submit", async (event) => {
    event.preventDefault();
    const q = $("input", event.target).value.trim();
    try {
      const url = withQuery(event.target.action, { q });
      const ids = q && (await (await ask(url)).json()).entities.map(String);
      state.matches = ids ? new Set(ids.filter((id) => graph.hasNode(id))) : null;
      state.sought = q;
      if (state.matches) toast(words.matching.replace("%s", state.matches.size.toLocaleString()));
      choose(null);
    } catch (error) {
      toast(error.message, !error.isCancelled);
    }
  });

  const commands = {
    in: () => camera.animatedZoom(),
    out: () => camera.animatedUnzoom(),
    fit: () => camera.animatedReset(),
    layout: () => (state.worker ? settle() : arrange()),
    save: () => showFormats($("#formats").hidden),
    close: () => choose(null),
  };
  screen.addEventListener("click", ({ target }) => {
    commands[target.closest("[data-command]")?.dataset.command]?.();
    if (target.dataset.format) save(target.dataset.format);
    if (!target.closest("[data-command=save]")) showFormats(false);
    if (state.chosen && target.closest("[data-choose]")) decide(state.chosen, target.closest("button").value);
    if (target.closest("[data-undo]")) decisions.undo();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !$("#formats").hidden) return showFormats(false);
    if (isTaken(event) || (event.repeat && event.key.toLowerCase() === "z")) return;
    $$("[data-key]", screen).find((button) => button.dataset.key === event.key.toLowerCase())?.click();
  });
}
