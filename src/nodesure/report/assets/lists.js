// The review queue's lists and filters.
const hasStatus = (status) => (row) => textOf("status", row) === status && data.better[row] < 0;
const isUnlabelled = (row) => textOf("given_label", row) === undefined;
const isPredicted = (row) => isUnlabelled(row) && textOf("label", row) !== undefined;
const isAccepted = (row) => numbers.label_confidence[row] >= chosenCut()?.least;

// `order` is a column's title, after a minus if it falls. An empty list is left out,
// unless the page may link to it.
const list = (key, title, order, holds, isKept = rows.some(holds)) => isKept && [key, { title, order, holds }];
const lists = new Map([
  list("elsewhere", "Belongs elsewhere", "Confidence", (row) => data.better[row] >= 0),
  list("doubt", "Cluster in doubt", "Confidence", hasStatus("review"), texts.status.names.includes("review")),
  list("unstable", "In an unstable cluster", "Confidence", (row) => textOf("reason", row) === "its cluster is unstable"),
  list("unknown", "Unknown", "-Edges", hasStatus("unknown")),
  list("new", "New nodes", "-Novelty", (row) => numbers.new?.[row]),
  list("moved", "Moved nodes", "-Confidence", (row) => data.moved[row]),
  list("suspect", "Given label may be wrong", "Label confidence", (row) => suspects.has(row)),
  ...(data.classes.length === 1 ? [list(`class ${data.classes[0]}`, `Most like ${data.classes[0]}`, "Novelty", isUnlabelled)] : []),
  ...(texts.label ? [
    list("label", "Label in doubt", "Label confidence", (row) => isPredicted(row) && textOf("label_set", row) !== textOf("label", row)),
    list("unlike", "Unlike every labelled class", "-Novelty", (row) => !textOf("label", row) && numbers.label_confidence[row] === 0),
    list("accepted", "Accepted at the chosen cut", "Label confidence", (row) => isPredicted(row) && isAccepted(row), true),
    list("rejected", "Below the chosen cut", "Label confidence", (row) => isPredicted(row) && !isAccepted(row), true),
    ...data.classes.map((name) => list(`class ${name}`, `Predicted ${name}`, "-Label confidence",
      (row) => isUnlabelled(row) && textOf("label", row) === name, true)),
  ] : []),
  list("all", "All nodes", "Confidence", () => true),
].filter(Boolean));

// A reason without the clusters that it names.
const causeOf = (row) => textOf("reason", row).replace(/^(between clusters|[^:]*).*/s, "$1") || undefined;
const filters = [
  { key: "reason", title: "Reason", valueOf: causeOf },
  { key: "type", title: "Type", valueOf: (row) => textOf("type", row) },
  { key: "batch", title: "Batch", valueOf: (row) => textOf("batch", row) },
  { key: "decided", title: "Decided", valueOf: (row) => (decisions.has(data.ids[row]) ? "yes" : "no"), values: ["no", "yes"] },
].map((filter) => ({ values: [...new Set(rows.map(filter.valueOf))].filter(Boolean).sort(collator.compare), ...filter }))
  .filter(({ values }) => values.length > 1);

const chosenList = () => lists.get(find("#list").value);
const isLabelList = () => chosenList().order.endsWith("Label confidence");

function listedRows() {
  const within = branchOf.get(state.within), { holds } = chosenList();
  const active = filters.filter(({ key, values }) => values.includes(state[key]));
  return rows.filter((row) => holds(row) && (within === undefined || isWithin(row, within))
    && active.every(({ key, valueOf }) => valueOf(row) === state[key]));
}

const FROM_THE_TOP = { page: null, case: null };
const UNFILTERED = { ...FROM_THE_TOP, sort: null, within: null, ...Object.fromEntries(filters.map(({ key }) => [key, null])) };

find("#list").append(...[...lists].map(([key, { title }]) => new Option(title, key)));
bindMenu(find("#list"), "list", { ...FROM_THE_TOP, sort: null });
watch(["within"], () => {
  const within = branchOf.get(state.within), isElsewhere = within !== undefined && tree.level[within] !== data.level;
  refill(find("#within"), new Option("any", ""), shownClusters.map(clusterOption),
    isElsewhere && element("optgroup", { label: `Level ${tree.level[within]}` }, clusterOption(within)));
});
bindMenu(find("#within"), "within", FROM_THE_TOP);
for (const { key, title, values } of filters) {
  const menu = element("select", { id: key }, new Option("any", ""), values.map((value) => new Option(value, value)));
  find("#filters").append(element("label", {}, `${title} `, menu));
  bindMenu(menu, key, FROM_THE_TOP);
}
