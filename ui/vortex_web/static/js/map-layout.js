// Starts and stops the worker that arranges the map's nodes.

import { redraw } from "./map-look.js";
import { graph, screen, state } from "./map-state.js";

export function settle() {
  state.worker?.terminate();
  state.worker = null;
  screen.dataset.layout = "settled";
  redraw();
}

export function arrange() {
  state.sigma?.setCustomBBox(null);
  const index = new Map(graph.nodes().map((id, n) => [id, n]));
  const positions = new Float32Array(graph.mapNodes((_id, { x, y }) => [x, y]).flat());
  const ends = graph.mapEdges((_id, _edge, source, target) => [index.get(source), index.get(target)]);
  let latest = null;
  state.worker = new Worker(new URL("layout.js", import.meta.url), { type: "module" });
  state.worker.onmessage = ({ data }) => {
    // A slow screen skips reports, and does not queue them.
    if (!latest) requestAnimationFrame(draw);
    latest = data;
  };
  function draw() {
    const { positions: places, settled } = latest;
    let n = 0;
    latest = null;
    const moved = (_id, node) => Object.assign(node, { x: places[n++], y: places[n++] });
    graph.updateEachNodeAttributes(moved, { attributes: ["x", "y"] });
    if (settled) settle();
  }
  state.worker.postMessage({ positions, edges: new Int32Array(ends.flat()) });
  screen.dataset.layout = "running";
  redraw();
}
