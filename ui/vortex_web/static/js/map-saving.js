// The map's "Save as an image" menu, and the legend and notes that go with a figure.

import { saveFigure, shapesOnScreen } from "./map-figure.js";
import { settle } from "./map-layout.js";
import { THEMES, mixColours, reduceEdge, reduceNode } from "./map-look.js";
import { graph, screen, state, words } from "./map-state.js";
import { $, toast } from "./requests.js";

const fill = (text, value) => text.replace("%s", () => value);
const choice = (select) => $(select).selectedOptions[0].textContent;

/** What a reader needs, who has not seen the screen. */
function figureNotes(edges) {
  const said = words.figure;
  const hidden = [...state.groups, ...state.kinds].filter((one) => one.hidden).map((one) => `${one.label} (${one.count})`);
  let faded = state.matches && fill(said.matches, state.sought);
  if (state.chosen) faded = fill(said.node, graph.getNodeAttribute(state.chosen, "label"));
  if (state.chosenEdge) faded = said.edge;
  // A node that is set OUT on the map stays on it, so that the change can be undone there.
  const restated = graph.filterNodes((_id, node) => node.status !== node.loadedStatus).length;
  return [
    [`${choice("#size")}.`, !state.kinds.length && said.edges, edges.some((edge) => edge.at(-1) === "arrow") && said.arrows],
    [state.totals, hidden.length && fill(said.hidden, hidden.join(", ")), faded],
    [screen.dataset.selection, restated && fill(said.restated, restated.toLocaleString())],
    [state.counted],
  ].map((sentences) => sentences.filter(Boolean).join(" "));
}

function figureLegends() {
  const entries = (list, symbol) =>
    list.filter((one) => !one.hidden).map((one) => ({ label: one.label, count: one.count, color: one.colour, symbol: one.dashed ? "dashes" : symbol }));
  const legends = [{ title: choice("#colour"), entries: entries(state.groups, "disc") }];
  if (state.kinds.length) legends.push({ title: fill(words.figure.changes, screen.dataset.title), entries: entries(state.kinds, "line") });
  return legends;
}

export function showFormats(shown) {
  if (!shown && $("#formats").contains(document.activeElement)) $("[data-command=save]").focus();
  $("#formats").hidden = !shown;
  $("[data-command=save]").ariaExpanded = String(shown);
}

export function save(format) {
  // A large map has no edges while it moves.
  if (state.worker) settle();
  state.sigma.refresh();
  // Paper is white, whatever the screen's theme.
  mixColours(THEMES.light);
  const shapes = shapesOnScreen(state.sigma, state.named, reduceNode, reduceEdge);
  mixColours(state.theme);
  const view = { ...shapes, title: screen.dataset.figureTitle, legends: figureLegends(), notes: figureNotes(shapes.edges) };
  saveFigure($("#formats").dataset.url, view, screen.dataset.name, format).catch((error) => toast(error.message, !error.isCancelled));
}
