// The map: a network of entities, or of one entity's pages. This file loads it and starts it.

import { Sigma } from "../vendor/graph.js";
import { colourChanges } from "./map-colours.js";
import { listen } from "./map-controls.js";
import { drawDashes, drawHover, drawLabels } from "./map-drawing.js";
import { arrange, settle } from "./map-layout.js";
import { recolour, redraw, reduceEdge, reduceNode, resize } from "./map-look.js";
import { keepPlaces, restorePlaces } from "./map-places.js";
import { MANY_EDGES, graph, scale, screen, state, words } from "./map-state.js";
import { $, $$, ask } from "./requests.js";

function say(text) {
  $("#notice").hidden = !text;
  $("#notice").textContent = text;
}

function addDashes() {
  const dashed = graph.filterEdges((_id, { kind }) => kind.dashed);
  state.sigma.createCanvasContext("dashes", { beforeLayer: "nodes" }).resize(true);
  const context = state.sigma.getCanvases().dashes.getContext("2d");
  state.sigma.on("afterRender", () => drawDashes(context, state.sigma, dashed));
  redraw();
}

async function start() {
  const answer = await (await ask(screen.dataset.graphUrl)).json();
  const { nodes, edges } = answer;
  state.counted = answer.counted;
  $("#caption").textContent = state.totals = answer.notice;
  if (!nodes.length) return say(words.empty);
  // A sunflower's spiral: evenly spread, and the same map for the same corpus.
  nodes.forEach(({ id, ...node }, n) => {
    const [radius, angle] = [20 * Math.sqrt(n + 0.5), 2.39996 * n];
    graph.addNode(id, { tags: {}, ...node, loadedStatus: node.status, x: radius * Math.cos(angle), y: radius * Math.sin(angle) });
  });
  for (const [source, target, weight, change, reason, wave] of edges) {
    graph.addEdge(source, target, { size: Math.min(2.5, 0.8 + Math.log10(weight) / 1.5), change, reason, wave });
  }
  if ($("#against")?.value) state.kinds = colourChanges(graph, words);
  // The choices outlive a change of filter, which loads the screen again.
  for (const select of $$("#colour, #size")) {
    const key = `${location.pathname}#${select.id}`;
    const kept = [...select.options].find((option) => option.value === localStorage.getItem(key));
    if (kept) kept.selected = true;
    select.addEventListener("change", () => localStorage.setItem(key, select.value));
  }
  resize();
  recolour();
  await document.fonts.load("500 12px Inter");
  if (!["webgl2", "webgl"].some((kind) => document.createElement("canvas").getContext(kind))) {
    return say(words.webgl);
  }
  const labelled = [];
  const { graphUrl, holdsPlaces } = screen.dataset;
  const held = holdsPlaces !== undefined && restorePlaces(graph, graphUrl);
  if (held?.settled) $("#caption").textContent += ` ${words.held}`;
  if (held?.settled) settle();
  else arrange();
  state.sigma = new Sigma(graph, $("#canvas"), {
    nodeReducer: reduceNode,
    edgeReducer: reduceEdge,
    defaultDrawNodeLabel: (_context, node) => node.label && labelled.push(node),
    defaultDrawNodeHover: (context, node) => drawHover(context, node, state.theme),
    hideEdgesOnMove: graph.size > MANY_EDGES,
    labelGridCellSize: graph.order > 200 ? 90 : 70,
    labelRenderedSizeThreshold: graph.order > 200 ? 5 * scale : 0,
    minEdgeThickness: graph.size > 5000 ? 1 : 1.5,
    stagePadding: 56,
    zIndex: true,
  });
  const labels = state.sigma.getCanvases().labels.getContext("2d");
  state.sigma.on("afterRender", () => (state.named = drawLabels(labels, labelled.splice(0), state.theme)));
  if (held?.settled) {
    state.sigma.setCustomBBox(held.box).getCamera().setState(held.camera);
    redraw();
  }
  if (holdsPlaces !== undefined) {
    // A wave with no link yet, as at the start of its crawl, has no layout worth keeping.
    addEventListener("pagehide", () => (held || graph.size) && keepPlaces(state.sigma, graphUrl, !state.worker));
  }
  if (state.kinds.length) addDashes();
  say("");
  listen();
}

start().catch((error) => say(error.message));
