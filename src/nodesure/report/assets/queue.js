// The review queue: lists of nodes to act on, sorted by any column, a page at a time.
const PAGE_ROWS = 15;
const textColumn = (title, name) => data.texts[name] && { title, value: (row) => textOf(name, row) ?? "" };
const numberColumn = (title, values, digits = 2) => values && {
  title, isNumber: true, value: (row) => values[row], cell: (row) => values[row].toFixed(digits),
};
const columns = [
  { title: "Node", value: (row) => data.ids[row], cell: nodeChip },
  { title: "Cluster", value: clusterOf, cell: (row) => clusterChip(data.cluster[row]) },
  numberColumn("Confidence", numbers.confidence),
  { ...textColumn("Status", "status"), cell: (row) => badge(textOf("status", row)) },
  textColumn("Reason", "reason"),
  textColumn("Label", "label"),
  numberColumn("Label confidence", numbers.label_confidence),
  numberColumn("Novelty", numbers.novelty),
  numberColumn("Edges", data.degree, 0),
].filter(Boolean);

const isUnlabelled = (row) => textOf("given_label", row) === undefined;
const list = (title, holds, by, sign = 1) => ({ title, members: rows.filter(holds), by, sign });
const lists = [
  list("Cluster in doubt", (row) => textOf("status", row) === "review", "Confidence"),
  list("Unknown", (row) => textOf("status", row) === "unknown", "Edges", -1),
  data.new && list("New nodes", (row) => data.new[row], "Novelty", -1),
  data.classes.length === 1 && list(`Most like ${data.classes[0]}`, isUnlabelled, "Novelty"),
  data.texts.label && list("Label in doubt",
    (row) => isUnlabelled(row) && textOf("label_set", row) !== textOf("label", row), "Label confidence"),
  ...(data.texts.label ? data.classes : []).map((name) => list(`Predicted ${name}`,
    (row) => textOf("label", row) === name && isUnlabelled(row), "Label confidence", -1)),
  list("All nodes", () => true, "Confidence"),
].filter((each) => each?.members?.length);

const queue = { members: [], by: "", sign: 1, start: 0 };
const collator = new Intl.Collator("en", { numeric: true });

function sortQueue(by, sign) {
  const { value, isNumber } = columns.find(({ title }) => title === by);
  const compare = isNumber ? (one, other) => one - other : collator.compare;
  queue.members.sort((one, other) => sign * compare(value(one), value(other)));
  Object.assign(queue, { by, sign });
  for (const head of find("#queue thead tr").children) {
    head.ariaSort = head.textContent === by ? (sign > 0 ? "ascending" : "descending") : null;
  }
  showQueue(0);
}

function showQueue(start) {
  const shown = queue.members.slice(start, start + PAGE_ROWS), count = queue.members.length;
  const cells = (row) => columns.map(({ isNumber, cell, value }) =>
    element("td", { class: isNumber ? "number" : "" }, (cell ?? value)(row)));
  queue.start = start;
  find("#queue tbody").replaceChildren(...shown.map((row) => element("tr", {}, ...cells(row))));
  find("#range").textContent = (count ? `${start + 1}–${start + shown.length} of ${grouped(count)}` : "None")
    + (isSampled ? " in the sample" : "");
  find("#previous").disabled = start === 0;
  find("#next").disabled = start + PAGE_ROWS >= count;
}

function fillQueue() {
  const { members, by, sign } = lists[find("#list").selectedIndex], place = find("#within").selectedIndex - 1;
  queue.members = members.filter((row) => place < 0 || data.cluster[row] === place);
  sortQueue(by, sign);
}

find("#queue thead").append(element("tr", {}, ...columns.map(({ title, isNumber }) => {
  const button = element("button", {}, title);
  button.onclick = () => sortQueue(title, title === queue.by ? -queue.sign : 1);
  return element("th", { class: isNumber ? "number" : "" }, button);
})));
for (const { title } of lists) find("#list").add(new Option(title));
for (const name of ["any", ...clusters.names]) find("#within").add(new Option(name));
find("#list").onchange = find("#within").onchange = fillQueue;
find("#previous").onclick = () => showQueue(queue.start - PAGE_ROWS);
find("#next").onclick = () => showQueue(queue.start + PAGE_ROWS);
fillQueue();
