// The page's data, and the elements that name nodes and clusters. Users' text only ever
// becomes text nodes, never markup.
const find = (selector) => document.querySelector(selector);
const data = JSON.parse(find("#data").textContent);
const { clusters, colours, numbers } = data;
const rows = data.x.map((_, row) => row);
const rowOf = new Map(rows.map((row) => [data.ids[row], row]));
const isSampled = rows.length < data.total;

const textOf = (column, row) => data.texts[column]?.names[data.texts[column].codes[row]];
// A node that cannot be placed has the place -1.
const clusterOf = (row) => clusters.names[data.cluster[row]] ?? "none";
const grouped = (count) => count.toLocaleString("en");

function entriesOf({ starts, keys, values }, row) {
  return keys.slice(starts[row], starts[row + 1]).map((key, at) => [key, values[starts[row] + at]]);
}

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const dot = (colour) => element("i", { style: `background:${colour}` });
const badge = (status) => element("span", { class: `badge ${status}` }, status);

function clusterChip(place) {
  if (place < 0) return element("span", { class: "chip absent" }, "none");
  const attributes = { class: "chip", "data-cluster": place };
  return element("button", attributes, dot(colours.distinct[place]), clusters.names[place]);
}

function nodeChip(row) {
  const id = data.ids[row], parts = [dot(colours.distinct[data.cluster[row]] ?? colours.absent), id];
  if (row >= rows.length) {
    return element("span", { class: "chip absent", title: "Not in this page's sample" }, ...parts);
  }
  return element("button", { class: "chip", "data-node": id, title: id }, ...parts);
}

let directions;
function mostSimilar(row, count) {
  if (!directions) {
    const bytes = atob(data.embeddings);
    directions = new Int8Array(bytes.length);
    for (let at = 0; at < bytes.length; at++) directions[at] = bytes.charCodeAt(at);
  }
  const width = directions.length / rows.length;
  const product = (one, other) => {
    let sum = 0;
    for (let at = 0; at < width; at++) sum += directions[one * width + at] * directions[other * width + at];
    return sum;
  };
  // An empty embedding gives NaN, and so resembles nothing.
  const scores = rows.map((other) => product(row, other) / Math.sqrt(product(other, other)));
  return rows.filter((other) => other !== row && scores[other] > 0)
    .sort((one, other) => scores[other] - scores[one]).slice(0, count);
}
