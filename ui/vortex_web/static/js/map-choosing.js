// Choosing a node or an edge of the map, to see its evidence or change its status.

import { Decisions } from "./decisions.js";
import { recolour, repaint } from "./map-look.js";
import { graph, screen, state } from "./map-state.js";
import { $, $$, clone, fragment, withQuery } from "./requests.js";

const panel = $("#evidence");
const REACH = 4;

const address = (pattern, ...ids) => pattern.replace(/(?<=\/(entities|links))(\/0)+(?=\/)/, `/${ids.join("/")}`);

export async function choose(node, edge = null) {
  [state.chosen, state.chosenEdge] = [node, edge];
  const { nodeUrl, edgeUrl } = screen.dataset;
  let url = node && nodeUrl && address(nodeUrl, node);
  if (url && graph.getNodeAttribute(node, "url")) url = withQuery(nodeUrl, { url: graph.getNodeAttribute(node, "url") });
  if (edge && edgeUrl) url = address(edgeUrl, ...graph.extremities(edge));
  // A link that only one of two waves has is shown as that wave has it.
  const { kind, reason, wave } = edge ? graph.getEdgeAttributes(edge) : {};
  if (kind) url = withQuery(url, { wave });
  $("#inspector").hidden = !url;
  if ($("#statuses")) $("#statuses").hidden = !node;
  showStatus();
  panel.replaceChildren();
  repaint();
  if (!url) return;
  // On a phone it lies below the map.
  $("#inspector > header").scrollIntoView({ block: "nearest" });
  const content = await fragment(withQuery(url, { panel: 1 })).catch((error) => error.message);
  if (state.chosen !== node || state.chosenEdge !== edge) return;
  panel.replaceChildren(content);
  if (kind) panel.prepend(changeNote(kind, reason));
  htmx.process(panel);
  htmx.trigger(panel, "htmx:load");
}

function changeNote(kind, reason) {
  const note = clone("#edge-change");
  Object.assign($(".badge", note), { textContent: kind.label }).classList.add(kind.name);
  $(".muted", note).textContent = reason || kind.hint;
  return note;
}

/** The nearest edge within a few pixels. Sigma's own picking needs a hit on a hair's width. */
export function edgeNear({ x, y }) {
  const place = (id) => state.sigma.framedGraphToViewport(state.sigma.getNodeDisplayData(id));
  const places = new Map(graph.mapNodes((id, { group }) => [id, !group.hidden && place(id)]));
  let [best, least] = [null, REACH];
  graph.forEachEdge((id, _edge, source, target) => {
    const [from, to] = [places.get(source), places.get(target)];
    if (!from || !to || state.sigma.getEdgeDisplayData(id).hidden) return;
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const along = ((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy);
    // Of two opposite edges, the one whose arrow is nearer wins.
    const distance = Math.hypot(from.x + along * dx - x, from.y + along * dy - y) - along / 100;
    if (along > 0 && along < 1 && distance < least) [best, least] = [id, distance];
  });
  return best;
}

function showStatus() {
  const status = state.chosen && graph.getNodeAttribute(state.chosen, "status");
  for (const button of $$("[data-choose]")) button.ariaPressed = String(button.value === status);
}

const first = (id) => ({ values: [graph.getNodeAttribute(id, "status")], element: screen });
export const decisions = new Decisions(screen, first, (id, { values, pending }) => {
  // A colour says nothing of being unsaved, so it changes only once the server has answered.
  if (pending || !values) return;
  graph.setNodeAttribute(id, "status", values[0]);
  if ($("#colour").value === "status") recolour();
  showStatus();
});

export const decide = (id, status) => decisions.decide([id], { status }, () => [status], { announce: true });

/** Choose a node, and bring it into view. */
export function goTo(node) {
  choose(node);
  const { x, y } = state.sigma.getNodeDisplayData(node);
  const place = state.sigma.framedGraphToViewport({ x, y });
  const { width, height } = state.sigma.getDimensions();
  if (place.x < 0 || place.y < 0 || place.x > width || place.y > height) state.sigma.getCamera().animate({ x, y });
}
