// The ways to colour the map. Each gives a node's colour, and the legend's contents.
const MOST_KEYS = 16;

function byCategory(names, palette, categoryOf) {
  const colourOf = new Map(names.map((name, at) => [name, palette[at]]));
  const keys = names.slice(0, MOST_KEYS).map((name, at) => element("span", {}, dot(palette[at]), name));
  if (names.length > MOST_KEYS) keys.push(`and ${grouped(names.length - MOST_KEYS)} more`);
  return { colour: (row) => colourOf.get(categoryOf(row)) ?? colours.absent, keys };
}

function byNumber(values, ramp) {
  const stops = ramp.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  const colour = (row) => {
    const along = Math.round(values[row] * 40) / 40 * (stops.length - 1);
    const low = Math.min(Math.floor(along), stops.length - 2), part = along - low;
    return `rgb(${stops[low].map((from, at) => Math.round(from + part * (stops[low + 1][at] - from)))})`;
  };
  const strip = element("i", { class: "ramp", style: `background:linear-gradient(90deg,${ramp})` });
  return { colour, keys: [element("span", {}, "0", strip, "1")] };
}

const byClass = (column) => byCategory(data.classes, colours.distinct, (row) => textOf(column, row));
const colourings = Object.fromEntries(Object.entries({
  cluster: byCategory(clusters.names, colours.distinct, (row) => clusters.names[data.cluster[row]]),
  confidence: byNumber(numbers.confidence, colours.ramp),
  status: byCategory(Object.keys(colours.status), Object.values(colours.status), (row) => textOf("status", row)),
  label: data.texts.label && byClass("label"),
  "label confidence": numbers.label_confidence && byNumber(numbers.label_confidence, colours.ramp),
  "given label": data.texts.given_label && byClass("given_label"),
  novelty: byNumber(numbers.novelty, [...colours.ramp].reverse()),
  new: data.new && byCategory(["new"], [colours.ramp[0]], (row) => data.new[row] && "new"),
}).filter(([, colouring]) => colouring));
