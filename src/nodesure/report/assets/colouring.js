// The ways to colour the map. Each gives a node's colour, and the legend's contents.
const MOST_KEYS = 16;

function legendOf(items, draw) {
  const keys = items.slice(0, MOST_KEYS).map((item, at) => element("span", {}, draw(item, at)));
  return items.length > MOST_KEYS ? [...keys, `and ${grouped(items.length - MOST_KEYS)} more`] : keys;
}

function byCategory(names, palette, categoryOf) {
  const colourOf = new Map(names.map((name, at) => [name, palette[at]]));
  const keys = legendOf(names, (name, at) => [dot(palette[at]), name]);
  return { colour: (row) => colourOf.get(categoryOf(row)) ?? colours.absent, keys };
}

function shade(ramp, value) {
  if (Number.isNaN(value)) return colours.absent;
  const along = Math.round(value * 40) / 40 * (ramp.length - 1), low = Math.min(Math.floor(along), ramp.length - 2);
  const [from, to] = ramp.slice(low).map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  return `rgb(${from.map((channel, at) => Math.round(channel + (along - low) * (to[at] - channel)))})`;
}

function byNumber(values, ramp = colours.ramp) {
  const strip = element("i", { class: "ramp", style: `background:linear-gradient(90deg,${ramp})` });
  return { colour: (row) => shade(ramp, values[row]), keys: [element("span", {}, "0", strip, "1")] };
}

// Within the open cluster, if it lies above this level; the other nodes are then grey.
function byLevel(level) {
  const open = openCluster(), path = data.paths[level - 1], isInside = tree.level[open] < level;
  const own = (row) => (isInside && !isWithin(row, open) ? -1 : path[row]);
  const named = [...new Set(rows.map(own))].filter((at) => at >= 0).sort(bySize);
  const keys = legendOf(named, clusterChip);
  return { colour: (row) => tree.colour[own(row)] ?? colours.absent, keys, clusterOf: own };
}

function byOpenLevel() {
  const open = openCluster();
  return byLevel(open === undefined ? data.level : tree.level[partsOf(open)[0] ?? open]);
}

function byDepth() {
  const names = ["sure at no level", ...data.paths.map((_, at) => `down to level ${at + 1}`)];
  const palette = names.map((_, depth) => shade(colours.ramp, depth / data.paths.length));
  return byCategory(names, palette, (row) => names[numbers.sure_level[row]]);
}

const byText = (column, names = texts[column]?.names) =>
  texts[column] && (() => byCategory(names, colours.distinct, (row) => textOf(column, row)));
const changeOf = (row) => (numbers.new[row] ? "new" : data.moved[row] && "moved");
const hasLevels = data.paths.length > 1;

const colourings = new Map([
  ["cluster", byOpenLevel],
  ...data.paths.map((_, at) => [`level ${at + 1}`, hasLevels && (() => byLevel(at + 1))]),
  ["sure level", hasLevels && byDepth],
  ["confidence", () => byNumber(numbers.confidence)],
  ["status", () => byCategory(Object.keys(colours.status), Object.values(colours.status), (row) => textOf("status", row))],
  ["type", byText("type")],
  ["batch", byText("batch")],
  ["label", byText("label", data.classes)],
  ["label confidence", numbers.label_confidence && (() => byNumber(numbers.label_confidence))],
  ["given label", byText("given_label", data.classes)],
  ["novelty", () => byNumber(numbers.novelty, [...colours.ramp].reverse())],
  [data.isMatched ? "new or moved" : "new", numbers.new
    && (() => byCategory(data.isMatched ? ["new", "moved"] : ["new"], [colours.ramp[0], colours.ramp.at(-1)], changeOf))],
].filter(([, colouring]) => colouring));
