// How the map's nodes and edges look, and its legend.

import { blend, colour } from "./map-colours.js";
import { MANY_EDGES, graph, scale, screen, state, words } from "./map-state.js";
import { $, clone } from "./requests.js";

export const THEMES = {
  light: { paper: "#ffffff", ink: "#1c1f24" },
  dark: { paper: "#1a1d21", ink: "#e7e9ec" },
};

export function reduceNode(id, { x, y, label, size, group }) {
  const dim = state.lit && !state.lit.has(id);
  return {
    x,
    y,
    size,
    label: dim ? "" : label,
    color: dim ? group.faint : group.colour,
    hidden: group.hidden,
    highlighted: id === state.chosen,
    forceLabel: Boolean(state.lit && !dim && state.lit.size < 25),
    zIndex: dim ? 0 : 1,
  };
}

/** What changed lies on top, and keeps its colour when it is chosen. */
function reduceChange(size, kind, near, hidden) {
  const kept = kind.name === "kept";
  const color = kept && !near ? kind.edge : kind.colour;
  const look = { size: size + (kept || kind.dashed ? 0.2 : 2) + (near ? 0.6 : 0), hidden: kind.hidden || hidden };
  if (kind.dashed) return { ...look, color: "#00000000", dashes: color, zIndex: 1 };
  return { ...look, color, type: kept && !near ? "line" : "arrow", zIndex: kept ? 0 : 2 };
}

export function reduceEdge(id, { size, kind }) {
  const [source, target] = graph.extremities(id);
  const { group } = graph.getNodeAttributes(source);
  const { chosen, chosenEdge, lit, worker } = state;
  const near = id === chosenEdge || source === chosen || target === chosen;
  const hidden = Boolean(chosen || (worker && graph.size > MANY_EDGES) || (lit && !(lit.has(source) && lit.has(target))));
  if (kind) return reduceChange(size, kind, near, hidden && !near);
  if (near) return { size: size + 0.6, color: group.strong, type: "arrow" };
  return { size, color: group.edge, hidden };
}

export function mixColours({ paper }) {
  for (const group of state.groups) {
    group.faint = blend(group.colour, paper, 0.84);
    group.edge = blend(group.colour, paper, graph.size > 5000 ? 0.82 : graph.size > 300 ? 0.62 : 0.45);
    group.strong = blend(group.colour, paper, 0.3);
  }
  for (const kind of state.kinds) kind.edge = blend(kind.colour, paper, 0.6);
}

export function repaint() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  state.theme = THEMES[document.documentElement.dataset.theme || system];
  mixColours(state.theme);
  state.lit = state.matches;
  if (state.chosen) state.lit = new Set([state.chosen, ...graph.neighbors(state.chosen)]);
  if (state.chosenEdge) state.lit = new Set(graph.extremities(state.chosenEdge));
  redraw();
}

let frame = 0;
/** One redraw, however many changes a click makes. */
export function redraw() {
  cancelAnimationFrame(frame);
  if (state.sigma) frame = requestAnimationFrame(() => state.sigma.refresh());
}

/** For a group of nodes, or a kind of edge. */
function legendEntry(group) {
  const entry = clone("#legend-entry");
  Object.assign($("input", entry), { checked: !group.hidden }).style.accentColor = group.colour;
  $(".clip", entry).textContent = group.label;
  $(".count", entry).textContent = group.count.toLocaleString();
  if (state.kinds.includes(group)) {
    entry.title = group.hint;
    $("input", entry).after(Object.assign(document.createElement("span"), { className: `stroke ${group.name}` }));
  }
  entry.addEventListener("change", ({ target }) => {
    group.hidden = !target.checked;
    repaint();
  });
  return entry;
}

export function recolour() {
  state.groups = colour(graph, $("#colour").value, words);
  const entries = state.groups.map(legendEntry);
  if (state.kinds.length) {
    entries.push(Object.assign(clone("#legend-title"), { textContent: screen.dataset.title }), ...state.kinds.map(legendEntry));
  }
  if (state.counted) entries.push(Object.assign(clone("#legend-note"), { textContent: state.counted }));
  $("#legend").replaceChildren(...entries);
  repaint();
}

export function resize() {
  const by = $("#size").value;
  const most = graph.reduceNodes((high, _id, node) => Math.max(high, node[by]), 0) || 1;
  const [least, span] = graph.order > 1000 ? [1.3, 9] : graph.order > 200 ? [2.2, 11] : [3, 10];
  graph.forEachNode((_id, node) => (node.size = scale * (least + span * Math.sqrt(node[by] / most))));
  redraw();
}
