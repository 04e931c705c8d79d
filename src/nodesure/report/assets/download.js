// Decisions and lists as CSV. Formulas are escaped by the rule of storage/csv_output.py, which the
// readers undo.
const FORMULA = /^'*(?:[\t\r]| *[=+\-@])/;
const HARMLESS = /^'*(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|@[\p{L}\p{N}_.]+|[+-])$/u;

function csvCell(value = "") {
  if (typeof value === "number") return Number.isNaN(value) ? "" : Number(value.toPrecision(7));
  const text = FORMULA.test(value) && !HARMLESS.test(value) ? `'${value}` : value;
  return text && `"${text.replaceAll('"', '""')}"`;
}

// `columns` gives a function of the row for each name, or nothing to leave the column out.
function download(name, members, columns) {
  const kept = Object.entries({ id: (row) => data.ids[row], name: data.names.length && nameOf, ...columns }).filter(([, value]) => value);
  const lines = [kept.map(([title]) => title), ...members.map((row) => kept.map(([, value]) => csvCell(value(row))))];
  // The byte-order mark tells a spreadsheet that this is UTF-8.
  const file = new Blob(["\ufeff", lines.map((cells) => `${cells.join(",")}\n`).join("")], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: name }).click();
}

const savedName = (at) => (at < 0 ? "" : givenName(at) ?? tree.name[at]);
const decidedCluster = (row) => branchOf.get(decisionOn(row).cluster) ?? data.cluster[row];

// `audit` reads `cluster`, and `classify` reads `class`. Each replaces what the result had, so the
// file also holds the clusters and the given labels of nodes without a decision.
find("#download").onclick = () => {
  const hasLabels = data.classes.length || [...decisions.values()].some(({ label }) => label);
  const labelled = (row) => decisionOn(row).label ?? textOf("given_label", row);
  download("decisions.csv", [...data.ids.keys()], {
    cluster: (row) => savedName(decidedCluster(row)),
    confidence: (row) => (decidedCluster(row) === data.cluster[row] ? numbers.confidence[row] : undefined),
    class: hasLabels ? labelled : (row) => decisionOn(row).cluster && savedName(decidedCluster(row)),
    decision: decisionText,
  });
};

find("#download-list").onclick = () => {
  const text = (name) => texts[name] && ((row) => textOf(name, row)), number = (name) => numbers[name] && ((row) => numbers[name][row]);
  download("list.csv", queue.members, {
    cluster: (row) => savedName(data.cluster[row]),
    confidence: number("confidence"),
    status: text("status"),
    reason: text("reason"),
    label: text("label"),
    label_confidence: number("label_confidence"),
  });
};

const labelsHeld = texts.given_label?.codes.filter((code) => code >= 0).length ?? 0;
if (labelsHeld < data.labelled) {
  find("#export").append(` This page holds only ${grouped(labelsHeld)} of the ${grouped(data.labelled)} given labels:`
    + " for classify, add the rows with a decision to your own table.");
}
