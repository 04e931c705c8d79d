// The map: what is drawn, and which part of it is in view.
const canvas = find("canvas"), pen = canvas.getContext("2d"), INK = "#1c2433";
const view = { x: 0, y: 0, scale: 1, whole: 1 };
const screenX = (x) => (x - view.x) * view.scale + size.width / 2;
const screenY = (y) => (view.y - y) * view.scale + size.height / 2;
let size, colouring, layers, captions, pendingFrame;

function groupedBy(keyOf, groups = new Map()) {
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

// A cluster's name goes on its most central node, since its mean may lie between islands.
function captionOf([at, members]) {
  const mean = (value) => members.reduce((sum, row) => sum + value(row), 0) / members.length;
  const x = mean((row) => data.x[row]), y = mean((row) => data.y[row]);
  const distance = (row) => Math.hypot(data.x[row] - x, data.y[row] - y);
  const row = members.reduce((best, each) => (distance(each) < distance(best) ? each : best));
  return { at, row, spread: mean(distance) };
}

function recolour() {
  colouring = (colourings.get(state.colour) ?? byOpenLevel)();
  layers = groupedBy(colouring.colour, new Map([[colours.absent, []]])); // grey lies beneath
  captions = [...groupedBy(colouring.clusterOf ?? ((row) => data.cluster[row]))]
    .filter(([at]) => at >= 0).sort(([one], [other]) => bySize(one, other)).map(captionOf);
  refill(find("#legend"), colouring.keys, termMark(find("#colour").value));
  redraw();
}

function frame(shown) {
  const span = (values) => shown.reduce(
    ([low, high], row) => [Math.min(low, values[row]), Math.max(high, values[row])], [Infinity, -Infinity]);
  const [left, right] = span(data.x), [bottom, top] = span(data.y);
  view.x = (left + right) / 2;
  view.y = (bottom + top) / 2;
  view.scale = Math.min((size.width - 30) / (right - left + 0.1), (size.height - 30) / (top - bottom + 0.1));
  redraw();
}

function redraw() {
  cancelAnimationFrame(pendingFrame);
  pendingFrame = requestAnimationFrame(draw);
}

function disc(row, radius) {
  const x = screenX(data.x[row]), y = screenY(data.y[row]);
  if (x < -9 || y < -9 || x > size.width + 9 || y > size.height + 9) return;
  if (radius < 1.5) return pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function frameOpenCluster() {
  const open = openCluster(), members = open === undefined ? [] : rows.filter((row) => isWithin(row, open));
  frame(members.length ? members : rows);
}

function draw() {
  pen.clearRect(0, 0, size.width, size.height);
  const roomy = 0.2 * Math.sqrt(size.width * size.height / rows.length * view.scale / view.whole);
  const radius = Math.min(6, Math.max(0.8, roomy)), open = openCluster();
  for (const [colour, members] of layers) {
    pen.fillStyle = colour;
    for (const row of members) {
      pen.globalAlpha = open === undefined || isWithin(row, open) ? 0.85 : 0.25;
      disc(row, radius);
    }
  }
  pen.globalAlpha = 1;
  drawCaptions();
  if (chosenNode() !== undefined) drawChosen(chosenNode(), radius);
}

function drawCaptions() {
  const font = `600 13px ${getComputedStyle(canvas).fontFamily}`, drawn = [];
  Object.assign(pen, { font, textAlign: "center", textBaseline: "middle" });
  for (const { at, row, spread } of captions) {
    if (spread * view.scale < 10) continue;
    const name = givenName(at) ?? tree.name[at], text = name.length > 18 ? `${name.slice(0, 17)}…` : name;
    const x = screenX(data.x[row]), y = screenY(data.y[row]), width = pen.measureText(text).width + 12;
    if (drawn.some((other) => Math.abs(other.y - y) < 20 && 2 * Math.abs(other.x - x) < other.width + width)) continue;
    drawn.push({ x, y, width });
    pen.fillStyle = "#fffe";
    pen.beginPath();
    pen.roundRect(x - width / 2, y - 10, width, 20, 10);
    pen.fill();
    pen.fillStyle = INK;
    pen.fillText(text, x, y + 1);
  }
}

function drawChosen(row, radius) {
  const kinds = data.neighbours.map((kind) => ({
    dashes: kind.title.startsWith("Negative") ? [4, 4] : [],
    ends: entriesOf(kind, row).map(([other]) => other).filter((other) => other < rows.length),
  }));
  for (const { dashes, ends } of kinds) {
    Object.assign(pen, { strokeStyle: INK, lineWidth: Math.min(1, 4 / Math.sqrt(ends.length)) });
    pen.setLineDash(dashes);
    pen.beginPath();
    for (const other of ends) {
      pen.moveTo(screenX(data.x[row]), screenY(data.y[row]));
      pen.lineTo(screenX(data.x[other]), screenY(data.y[other]));
    }
    pen.stroke();
  }
  for (const each of [...kinds.flatMap(({ ends }) => ends), row]) {
    for (const [fill, more] of [[INK, 2], ["#fff", 1], [colouring.colour(each), 0]]) {
      pen.fillStyle = fill;
      disc(each, radius + more + (each === row ? 4 : 1));
    }
  }
}

function zoom(factor, right = 0, down = 0) {
  const scale = Math.min(Math.max(view.scale * factor, view.whole / 2), view.whole * 500);
  view.x += right * (1 / view.scale - 1 / scale);
  view.y -= down * (1 / view.scale - 1 / scale);
  view.scale = scale;
  redraw();
}

function resize() {
  size = { width: canvas.clientWidth, height: canvas.clientHeight };
  canvas.width = size.width * devicePixelRatio;
  canvas.height = size.height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  frame(rows);
  view.whole = view.scale;
  frameOpenCluster();
}

function revealChosen() {
  const x = screenX(data.x[chosenNode()]), y = screenY(data.y[chosenNode()]);
  if (x < 0 || y < 0 || x > size.width || y > size.height) frame(rows);
  redraw();
}

find("#colour").append(...[...colourings.keys()].map((name) => new Option(name)));
bindMenu(find("#colour"), "colour");
watch(["colour", "cluster"], recolour);
watch(["cluster"], frameOpenCluster);
watch(["node"], revealChosen);
clusterNames.listeners.push(redraw);
resize();
new ResizeObserver(resize).observe(canvas);
