// What the parts of the map share: its graph, and what is chosen or highlighted in it.

import { Graph } from "../vendor/graph.js";
import { $ } from "./requests.js";

export const screen = $("#map");
export const words = JSON.parse($("#words").textContent);
export const graph = new Graph({ type: "directed" });

// More than these are drawn only while nothing moves.
export const MANY_EDGES = 10000;
// On a phone, nodes of the usual size would cover each other.
export const scale = Math.min(1, innerWidth / 720);

export const state = {
  sigma: null,
  theme: null,
  // The layout's worker, while it runs.
  worker: null,
  // The groups of nodes that the legend lists.
  groups: [],
  // The kinds of change that colour the edges. None, unless two waves are compared.
  kinds: [],
  // What the edges count, in words.
  counted: "",
  // How many nodes and links there are, and what was left out.
  totals: "",
  chosen: null,
  chosenEdge: null,
  // The nodes that a search has found, and the text that they match.
  matches: null,
  sought: "",
  // The nodes that are not faded. Null if none is.
  lit: null,
  // The nodes whose labels are on screen.
  named: new Set(),
};
