// The review queue: a page of the chosen list, and beside it the node whose turn it is.
const PAGE_ROWS = 15;
const textColumn = (title, name, isShown = texts[name]) => isShown && { title, value: (row) => textOf(name, row) ?? "" };
const numberColumn = (title, values, format = decimal) => values && {
  title, isNumber: true, value: (row) => values[row] || 0, cell: (row) => format(values[row]),
};
const clusterColumn = (title, own) => ({
  title, value: (row) => titleOf(own[row]), cell: (row) => [own[row] >= 0 && dot(tree.colour[own[row]]), clusterName(own[row])],
});

// Those that bear on the chosen list. The story has the rest.
function columnsOfList() {
  const key = find("#list").value, isOfLabels = isLabelList();
  return [
    { title: "Node", value: (row) => nameOf(row) || data.ids[row], cell: nodeChip },
    { title: "Decision", value: decisionText },
    textColumn("Type", "type"),
    textColumn("Earlier", "earlier_cluster", key === "moved"),
    clusterColumn("Cluster", data.cluster),
    key === "elsewhere" && clusterColumn("Likelier", data.better),
    !isOfLabels && numberColumn("Confidence", numbers.confidence),
    textColumn("Label", "label", texts.label && (isOfLabels || key === "all")),
    isOfLabels && numberColumn("Label confidence", numbers.label_confidence),
    isOfLabels && { title: "Label set", value: (row) => labelSetOf(row).join(", ") || "empty" },
    !isOfLabels && textColumn("Reason", "reason"),
    numberColumn("Novelty", numbers.novelty),
    numberColumn("Edges", data.degree, grouped),
  ].filter(Boolean);
}

// `members` stay as they are while decisions are made, so that Next never skips a node.
const queue = { columns: [], members: [], turn: -1 };
const lastPage = () => Math.max(1, Math.ceil(queue.members.length / PAGE_ROWS));
const queuePage = () => Math.min(Math.max(1, parseInt(state.page) || 1), lastPage());

function fillQueue() {
  const columns = columnsOfList(), named = (order) => columns.find(({ title }) => title === order?.replace("-", ""));
  const order = named(state.sort) ? state.sort : chosenList().order, by = named(order), sign = order[0] === "-" ? -1 : 1;
  const compare = by.isNumber ? (one, other) => one - other : collator.compare;
  const keyed = listedRows().map((row) => [by.value(row), row]).sort(([one], [other]) => sign * compare(one, other));
  Object.assign(queue, { columns, members: keyed.map(([, row]) => row), turn: -1 });
  refill(find("#queue thead tr"), columns.map((column) => {
    const { title, isNumber } = column, sorted = column === by ? (sign > 0 ? "ascending" : "descending") : "none";
    const onclick = () => go({ sort: sorted === "ascending" ? `-${title}` : title, page: null });
    return element("th", { class: isNumber ? "number" : "", "aria-sort": sorted },
      element("button", { name: title, onclick }, title), termMark(title));
  }));
}

// The node in the panel: the one that the address names, or else the page's first.
const caseRow = () => rowOf.get(state.case) ?? queue.members[(queuePage() - 1) * PAGE_ROWS];

function showRows() {
  const start = (queuePage() - 1) * PAGE_ROWS, shown = queue.members.slice(start, start + PAGE_ROWS), count = queue.members.length;
  const cells = (row) => queue.columns.map(({ isNumber, cell, value }) => element("td", { class: isNumber ? "number" : "" }, (cell ?? value)(row)));
  refill(find("#queue tbody"), shown.map((row) =>
    element("tr", { "data-node": data.ids[row], class: row === caseRow() ? "chosen" : "" }, cells(row))));
  find("#range").textContent = (count ? `${start + 1}–${start + shown.length} of ${grouped(count)}` : "None") + (isSampled ? " in the sample" : "");
  enable("#previous-page", queuePage() > 1);
  enable("#next-page", queuePage() < lastPage());
  find("#tally").textContent = counted(decisions.size, "decision");
}

// A button that is `disabled` would drop the keyboard's focus.
function enable(selector, isEnabled) {
  find(selector).ariaDisabled = !isEnabled;
}

function showCase() {
  const row = caseRow(), turn = queue.members.indexOf(row);
  if (turn >= 0) queue.turn = turn; // a look at a neighbour does not lose the place
  find("#turn").textContent = turn >= 0 ? `${grouped(turn + 1)} of ${grouped(queue.members.length)}` : row >= 0 ? "Not in this list" : "";
  enable("#previous", queue.turn > 0);
  enable("#next", queue.turn < queue.members.length - 1);
  refill(find("#case"), row === undefined ? quiet("No node passes these filters.") : storyOf(row, element("div", { id: "decision" })));
  if (row !== undefined) showDecision(row);
  find("#queue .side").scrollTop = 0;
}

function openCase(id) {
  const turn = queue.members.indexOf(rowOf.get(id));
  go({ case: id, page: turn < 0 ? state.page : Math.floor(turn / PAGE_ROWS) + 1 });
}

for (const [selector, action] of Object.entries({
  "#previous": () => openCase(data.ids[queue.members[queue.turn - 1]]),
  "#next": () => openCase(data.ids[queue.members[queue.turn + 1]]),
  "#previous-page": () => go({ page: queuePage() - 1, case: null }),
  "#next-page": () => go({ page: queuePage() + 1, case: null }),
})) find(selector).onclick = () => find(selector).ariaDisabled !== "true" && action();

const LIST_KEYS = ["list", "within", "sort", "accuracy", ...filters.map(({ key }) => key)];
watch(LIST_KEYS, fillQueue);
watch([...LIST_KEYS, "page", "case"], () => { showRows(); showCase(); });
clusterNames.listeners.push(showRows);
decisions.listeners.push(showRows, () => caseRow() !== undefined && showDecision(caseRow()));
