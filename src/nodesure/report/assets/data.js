// The page's data. A node is a `row`, and a cluster of any level is `at` a row of the tree; -1 is
// no cluster. Rows beyond `rows` are nodes outside the sample, of which little is known.
function unpacked(_, value) {
  if (typeof value?.packed !== "string") return value;
  const text = atob(value.bytes), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new globalThis[value.packed](bytes.buffer);
}

const data = JSON.parse(document.querySelector("#data").textContent, unpacked);
const { tree, colours, numbers, texts } = data;
const rows = Array.from(data.x.keys());
const rowOf = new Map(rows.map((row) => [data.ids[row], row]));
const isSampled = rows.length < data.total;
const suspects = new Map(data.suspects.map((each) => [rowOf.get(each.id), each]));

const textOf = (column, row) => texts[column]?.names[texts[column].codes[row]];
const nameOf = (row) => data.names[row] !== data.ids[row] && data.names[row] || "";
const labelSetOf = (row) => (textOf("label_set", row) ?? "").split("|").filter(Boolean);

// A row's [key, value, position] entries in a sparse table.
function entriesOf({ starts, keys, values }, row) {
  const start = starts[row];
  return Array.from(keys.subarray(start, starts[row + 1]), (key, at) => [key, values[start + at], start + at]);
}

const branches = Array.from(tree.name.keys());
const bySize = (one, other) => tree.size[other] - tree.size[one];
const children = branches.map(() => []);
for (const at of branches) children[tree.up[at]]?.push(at);
const shownClusters = branches.filter((at) => tree.level[at] === data.level);
const isWithin = (row, at) => data.paths[tree.level[at] - 1][row] === at;
const listOf = (column, at) => (tree.lists[column]?.[at] ?? "").split(data.separator).filter(Boolean);

// A cluster as an address names it: by its level, and by its name in the result's tables.
const addressOf = (at) => `${tree.level[at]}.${tree.name[at]}`;
const branchOf = new Map(branches.map((at) => [addressOf(at), at]));

// Its parts at the first finer level that divides it.
function partsOf(at) {
  return children[at].length === 1 ? partsOf(children[at][0]) : [...children[at]].sort(bySize);
}

function mostSimilar(row, count) {
  const directions = data.embeddings, width = directions.length / rows.length;
  const product = (one, other) => {
    let sum = 0;
    for (let at = 0; at < width; at++) sum += directions[one * width + at] * directions[other * width + at];
    return sum;
  };
  // An empty embedding gives NaN, and so resembles nothing.
  const scores = rows.map((other) => product(row, other) / Math.sqrt(product(other, other)));
  return rows.filter((other) => other !== row && scores[other] > 0 && textOf("type", other) === textOf("type", row))
    .sort((one, other) => scores[other] - scores[one]).slice(0, count);
}
