// The mouse and fingers on the map: hovering, choosing, dragging and pinching.
const tip = find("#tip"), pointers = new Map(), CLICK_TRAVEL = 5;
let travel = 0;

function nodeAt({ offsetX, offsetY }) {
  let nearest, least = 14 ** 2;
  for (const row of rows) {
    const distance = (screenX(data.x[row]) - offsetX) ** 2 + (screenY(data.y[row]) - offsetY) ** 2;
    if (distance < least) [nearest, least] = [row, distance];
  }
  return nearest;
}

function showTip(event) {
  const row = nodeAt(event);
  tip.hidden = row === undefined;
  if (tip.hidden) return;
  const at = data.cluster[row], verdict = `${textOf("status", row)} (${decimal(numbers.confidence[row])})`;
  tip.textContent = present([data.ids[row], nameOf(row), textOf("type", row),
    `${at < 0 ? "not placed" : `cluster ${titleOf(at)}`}, ${verdict}`, textOf("label", row)]).join("\n");
  tip.style.left = `${Math.max(0, Math.min(event.offsetX + 12, size.width - 220))}px`;
  tip.style.top = `${event.offsetY + 14}px`;
}

// The middle of the pointers that are down, from the map's centre, and how far apart they are.
function grip() {
  const [one, other = one] = pointers.values();
  return {
    right: (one.x + other.x - size.width) / 2,
    down: (one.y + other.y - size.height) / 2,
    span: Math.hypot(one.x - other.x, one.y - other.y),
  };
}

const hold = ({ pointerId, offsetX, offsetY }) => pointers.set(pointerId, { x: offsetX, y: offsetY });

canvas.onpointerdown = (event) => {
  travel = pointers.size ? Infinity : 0;
  hold(event);
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!pointers.has(event.pointerId)) return showTip(event);
  const before = grip();
  hold(event);
  const { right, down, span } = grip();
  travel += Math.hypot(right - before.right, down - before.down);
  view.x -= (right - before.right) / view.scale;
  view.y += (down - before.down) / view.scale;
  zoom(span && before.span ? span / before.span : 1, right, down);
};
canvas.onpointerup = canvas.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
canvas.onpointerleave = () => { tip.hidden = true; };
canvas.onclick = (event) => {
  const node = data.ids[nodeAt(event)];
  if (travel < CLICK_TRAVEL && node !== state.node) go({ node });
};
// One finger may scroll the page, but two belong to the map.
canvas.addEventListener("touchmove", (event) => event.touches.length > 1 && event.preventDefault(), { passive: false });
canvas.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls; a touchpad's pinch holds Ctrl
  event.preventDefault();
  const factor = Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100);
  zoom(factor, event.offsetX - size.width / 2, event.offsetY - size.height / 2);
};
find("#zoom-in").onclick = () => zoom(1.6);
find("#zoom-out").onclick = () => zoom(1 / 1.6);
find("#reset").onclick = () => (state.cluster ? go({ cluster: null }) : frame(rows));
