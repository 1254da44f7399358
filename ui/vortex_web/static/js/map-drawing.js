// What the map draws on plain canvases: labels, and the saved image.

const font = (weight) => `${weight} 11.5px Inter, sans-serif`;
const shortened = (label) => (label.length > 36 ? `${label.slice(0, 35)}…` : label);

/** The larger nodes' labels first, leaving out any that would cover another. */
export function drawLabels(context, nodes, theme) {
  const taken = [];
  context.font = font(500);
  for (const node of nodes.toSorted((a, b) => b.highlighted - a.highlighted || b.size - a.size)) {
    const left = node.x + node.size;
    const right = left + 10 + context.measureText(shortened(node.label)).width;
    if (taken.some((box) => left < box.right && box.left < right && Math.abs(box.y - node.y) < 15)) continue;
    taken.push({ left: node.x - node.size, right, y: node.y });
    drawLabel(context, node, theme);
  }
}

function drawLabel(context, { x, y, size, label }, theme, weight = 500) {
  if (!label) return;
  const text = shortened(label);
  context.font = font(weight);
  context.lineJoin = "round";
  context.lineWidth = weight > 500 ? 6 : 3;
  context.strokeStyle = theme.paper;
  context.fillStyle = theme.ink;
  context.strokeText(text, x + size + 4, y + 4);
  context.fillText(text, x + size + 4, y + 4);
}

export function drawHover(context, node, theme) {
  context.beginPath();
  context.arc(node.x, node.y, node.size + 2.5, 0, 2 * Math.PI);
  context.lineWidth = 1.5;
  context.strokeStyle = theme.ink;
  context.stroke();
  drawLabel(context, node, theme, 650);
}

/** The present view, at a resolution fit for print, with its legend. */
export function saveImage(sigma, groups, theme, name) {
  const SCALE = 3;
  const LEGEND = 230;
  const graph = sigma.getGraph();
  const { width, height } = sigma.getDimensions();
  const canvas = Object.assign(document.createElement("canvas"), {
    width: (width + LEGEND) * SCALE,
    height: height * SCALE,
  });
  const context = canvas.getContext("2d");
  const cover = (left) => {
    context.fillStyle = theme.paper;
    context.fillRect(left, 0, width + LEGEND, height);
  };
  const disc = ({ x, y, size, color }) => {
    context.beginPath();
    context.arc(x, y, size, 0, 2 * Math.PI);
    context.fillStyle = color;
    context.fill();
  };
  context.scale(SCALE, SCALE);
  cover(0);

  const nodes = new Map();
  graph.forEachNode((id) => {
    const node = sigma.getNodeDisplayData(id);
    const place = { ...sigma.framedGraphToViewport(node), size: sigma.scaleSize(node.size) };
    if (!node.hidden) nodes.set(id, { ...node, ...place });
  });
  graph.forEachEdge((id, _attributes, source, target) => {
    const [edge, from, to] = [sigma.getEdgeDisplayData(id), nodes.get(source), nodes.get(target)];
    if (edge.hidden || !from || !to) return;
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.lineTo(to.x, to.y);
    context.lineWidth = edge.size * 0.7;
    context.strokeStyle = edge.color;
    context.stroke();
  });
  nodes.forEach(disc);
  const labelled = [...sigma.getNodeDisplayedLabels()].map((id) => nodes.get(id));
  drawLabels(context, labelled.filter((node) => node?.label), theme);

  cover(width);
  groups.filter((group) => !group.hidden).forEach((group, row) => {
    const entry = { x: width + 16, y: 28 + 22 * row, size: 5, color: group.colour };
    disc(entry);
    drawLabel(context, { ...entry, label: `${group.label.slice(0, 26)} (${group.count})` }, theme);
  });
  canvas.toBlob((blob) => {
    const link = Object.assign(document.createElement("a"), { download: `${name}.png` });
    link.href = URL.createObjectURL(blob);
    link.click();
  });
}
