// The map: drawing, zooming, and finding the node under the pointer.
const canvas = find("canvas"), pen = canvas.getContext("2d"), tip = find("#tip");
const view = { x: 0, y: 0, scale: 1, whole: 1, chosen: null, cluster: null };
const screenX = (x) => (x - view.x) * view.scale + size.width / 2;
const screenY = (y) => (view.y - y) * view.scale + size.height / 2;
let size, layers, pendingFrame, drag;

function recolour() {
  const { colour, keys } = colourings[find("#colour").value];
  layers = new Map([[colours.absent, []]]); // first, so that it lies beneath the others
  for (const row of rows) {
    const own = colour(row);
    if (!layers.has(own)) layers.set(own, []);
    layers.get(own).push(row);
  }
  find("#legend").replaceChildren(...keys);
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

function draw() {
  pen.clearRect(0, 0, size.width, size.height);
  const roomy = 0.2 * Math.sqrt(size.width * size.height / rows.length * view.scale / view.whole);
  const radius = Math.min(6, Math.max(0.8, roomy));
  for (const [colour, members] of layers) {
    pen.fillStyle = colour;
    for (const row of members) {
      pen.globalAlpha = view.cluster === null || view.cluster === data.cluster[row] ? 0.85 : 0.15;
      disc(row, radius);
    }
  }
  pen.globalAlpha = 1;
  drawNames();
  if (view.chosen !== null) drawChosen(view.chosen, radius);
}

function drawNames() {
  Object.assign(pen, { font: `600 13px ${getComputedStyle(canvas).fontFamily}`, textAlign: "center",
    textBaseline: "middle" });
  clusters.names.forEach((name, place) => {
    if (clusters.radius[place] * view.scale < 18) return;
    const text = name.length > 18 ? `${name.slice(0, 17)}…` : name;
    const x = screenX(clusters.x[place]), y = screenY(clusters.y[place]);
    const width = pen.measureText(text).width + 12;
    pen.fillStyle = "#fffe";
    pen.beginPath();
    pen.roundRect(x - width / 2, y - 10, width, 20, 10);
    pen.fill();
    pen.fillStyle = "#1c2433";
    pen.fillText(text, x, y + 1);
  });
}

function drawChosen(row, radius) {
  const near = entriesOf(data.neighbours, row).map(([other]) => other).filter((other) => other < rows.length);
  Object.assign(pen, { strokeStyle: "#1c2433", lineWidth: 1 });
  pen.beginPath();
  for (const other of near) {
    pen.moveTo(screenX(data.x[row]), screenY(data.y[row]));
    pen.lineTo(screenX(data.x[other]), screenY(data.y[other]));
  }
  pen.stroke();
  for (const each of [...near, row]) {
    const own = radius + (each === row ? 4 : 1), { colour } = colourings[find("#colour").value];
    for (const [fill, more] of [["#1c2433", 2], ["#fff", 1], [colour(each), 0]]) {
      pen.fillStyle = fill;
      disc(each, own + more);
    }
  }
}

function nodeAt({ offsetX, offsetY }) {
  let nearest = null, least = 14 ** 2;
  for (const row of rows) {
    const distance = (screenX(data.x[row]) - offsetX) ** 2 + (screenY(data.y[row]) - offsetY) ** 2;
    if (distance < least) [nearest, least] = [row, distance];
  }
  return nearest;
}

function zoom(factor, right = 0, down = 0) {
  const scale = Math.min(Math.max(view.scale * factor, view.whole / 2), view.whole * 500);
  view.x += right * (1 / view.scale - 1 / scale);
  view.y -= down * (1 / view.scale - 1 / scale);
  view.scale = scale;
  redraw();
}

function showTip(event) {
  const row = nodeAt(event);
  tip.hidden = row === null;
  if (tip.hidden) return;
  tip.textContent = `${data.ids[row]}\n${data.cluster[row] < 0 ? "not placed" : `cluster ${clusterOf(row)}`}, `
    + `${textOf("status", row)} (${numbers.confidence[row].toFixed(2)})\n${textOf("label", row) ?? ""}`.trimEnd();
  tip.style.left = `${Math.max(0, Math.min(event.offsetX + 12, size.width - 220))}px`;
  tip.style.top = `${event.offsetY + 14}px`;
}

function resize() {
  size = { width: canvas.clientWidth, height: canvas.clientHeight };
  canvas.width = size.width * devicePixelRatio;
  canvas.height = size.height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  frame(rows);
  view.whole = view.scale;
}

canvas.onpointerdown = ({ clientX, clientY }) => { drag = { clientX, clientY, x: view.x, y: view.y }; };
canvas.onpointermove = (event) => {
  if (!event.buttons || !drag) return showTip(event);
  const right = event.clientX - drag.clientX, down = event.clientY - drag.clientY;
  drag.moved ||= Math.hypot(right, down) > 4;
  Object.assign(view, { x: drag.x - right / view.scale, y: drag.y + down / view.scale });
  redraw();
};
canvas.onpointerleave = () => { tip.hidden = true; };
canvas.onclick = (event) => { if (!drag?.moved) choose(nodeAt(event)); };
canvas.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
  event.preventDefault();
  const factor = Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100);
  zoom(factor, event.offsetX - size.width / 2, event.offsetY - size.height / 2);
};
find("#zoom-in").onclick = () => zoom(1.6);
find("#zoom-out").onclick = () => zoom(1 / 1.6);
find("#reset").onclick = () => { view.cluster = null; frame(rows); };
find("#colour").append(...Object.keys(colourings).map((name) => new Option(name)));
find("#colour").onchange = recolour;
recolour();
resize();
new ResizeObserver(resize).observe(canvas);
