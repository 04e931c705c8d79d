// What to do about a node, and the controls that keep the reader's decision.
const MOST_OFFERED = 3;
const ADVICE = new Map([
  ["between clusters", "Compare it with its similar nodes and its neighbours below, and keep it or move it."],
  ["features and neighbours disagree", "Check its record for a wrong value or a wrong edge, and choose the side that you trust."],
  ["too few edges", "The graph says little about it. Decide from what else you know, or add its edges and fit again."],
  ["its cluster is unstable", "No other cluster suits it better, so it can stay. Rely on a coarser level where it is sure, or open its cluster's parts."],
  ["unlike any cluster", "Check its record: it may be an error, or of a kind that no cluster has."],
  ["in a new community", "No cluster is meant for it. Fit again, with --match to keep the numbers."],
]);

function adviceOn(row) {
  if (data.better[row] >= 0) return "Move it, unless you know something that the graph does not.";
  if (suspects.has(row)) return "Check the label at its source, and then confirm it or correct it.";
  if (isLabelList() && isPredicted(row)) return "Check its label against its record and its similar nodes, and confirm it or correct it.";
  if (textOf("status", row) !== "sure") return ADVICE.get(causeOf(row)) ?? "Do not rely on its cluster. Decide from what else you know.";
  return "Its cluster needs no action.";
}

const decisionOn = (row) => decisions.get(data.ids[row]) ?? {};

// An undefined value takes that part of the decision back.
function decide(row, part, value) {
  const decision = { ...decisionOn(row), [part]: value || undefined };
  decisions.keep(data.ids[row], (decision.cluster || decision.label) && decision);
}

function decisionText(row) {
  const { cluster, label } = decisionOn(row), at = branchOf.get(cluster);
  const move = at === data.cluster[row] ? "kept" : `moved to ${titleOf(at ?? -1)}`;
  return present([cluster && move, label && `labelled ${label}`]).join(", ");
}

function choice(row, part, value, ...text) {
  const isChosen = decisionOn(row)[part] === value, onclick = () => decide(row, part, !isChosen && value);
  return element("button", { name: `${part} ${value}`, class: "choice", "aria-pressed": isChosen, onclick }, text);
}

function clusterChoices(row) {
  const own = data.cluster[row], likely = [...likelyClusters(row), ...entriesOf(data.heard, row)].map(([at]) => at);
  const offered = [...new Set([own, ...likely])].filter((at) => at >= 0).slice(0, MOST_OFFERED);
  const onchange = ({ target }) => decide(row, "cluster", target.value);
  const menu = element("select", { name: "cluster", "aria-label": "Another cluster", onchange },
    new Option("Move to…", ""), shownClusters.map(clusterOption));
  menu.value = offered.includes(branchOf.get(decisionOn(row).cluster)) ? "" : decisionOn(row).cluster ?? "";
  return [offered.map((at) => choice(row, "cluster", addressOf(at), at === own ? "Keep in " : "Move to ", dot(tree.colour[at]), clusterName(at))), menu];
}

function labelChoices(row) {
  const likely = [textOf("given_label", row), suspects.get(row)?.likelier, textOf("label", row), ...labelSetOf(row)];
  const offered = [...new Set(present(likely))].slice(0, MOST_OFFERED), { label = "" } = decisionOn(row);
  const known = new Set(present([data.classes, [...decisions.values()].map((each) => each.label)]));
  const oninput = ({ target }) => decide(row, "label", target.value.trim());
  const prompt = offered.length ? "Another label" : "Give it a label";
  return [
    offered.map((name) => choice(row, "label", name, `Label ${name}`)),
    element("input", { name: "label", list: "classes", value: offered.includes(label) ? "" : label, placeholder: prompt, "aria-label": prompt, oninput }),
    element("datalist", { id: "classes" }, [...known].map((name) => new Option(name))),
  ];
}

// The field that is being typed in is left as it is.
function showDecision(row) {
  const box = find("#decision");
  if (box.contains(document.activeElement) && document.activeElement.name === "label") {
    for (const each of findAll(".choice[name^=label]", box)) each.ariaPressed = each.name === `label ${decisionOn(row).label}`;
  } else {
    refill(box, paragraph(adviceOn(row)), [clusterChoices, labelChoices].map((choices) => element("div", { class: "chips" }, choices(row))));
  }
}
