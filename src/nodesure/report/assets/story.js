// A node's story: where it is, how surely, and among whom.
const SIMILAR = 8;

function identityOf(row) {
  const id = data.ids[row], name = nameOf(row), batch = textOf("batch", row);
  const link = element("a", { href: fragmentOf({ node: id }), "data-node": id, title: "An address that opens this story" }, "Link to this node");
  const facts = present([name && `id ${id}`, textOf("type", row), batch && `batch ${batch}`]);
  return [panelTitle(name || id), quiet(facts.map((fact) => `${fact} · `), link)];
}

function verdictOf(row) {
  const at = data.cluster[row], earlier = textOf("earlier_cluster", row);
  const place = ["Cluster ", clusterName(at), ", with ", term("confidence"), ` ${decimal(numbers.confidence[row])}. `];
  return [
    paragraph(element("button", { popovertarget: "term-sure" }, badge(textOf("status", row))), " ", textOf("reason", row)),
    paragraph(at < 0 ? "It cannot be placed. " : place, term("novelty", "Novelty"), ` ${decimal(numbers.novelty[row])}.`,
      numbers.new?.[row] === 1 && " New since the earlier run.",
      data.moved[row] === 1 && ` The earlier run had it in ${earlier === "-1" ? "no cluster" : `cluster ${earlier}`}.`),
    data.better[row] >= 0 && element("p", { class: "warnings" }, "It more likely belongs in ", clusterChip(data.better[row])),
  ];
}

function labelOf(row) {
  const label = textOf("label", row), given = textOf("given_label", row), suspect = suspects.get(row);
  if (suspect) {
    return element("p", { class: "warnings" },
      `Its given label, ${given}, may be wrong: without it, ${suspect.likelier} gets ${percent(suspect.probability)}.`);
  }
  if (given !== undefined) return paragraph(`Given label: ${given}.`);
  if (label === undefined) {
    return numbers.label_confidence?.[row] === 0 && paragraph("No predicted label: it is unlike every labelled class.");
  }
  const members = labelSetOf(row), others = members.filter((name) => name !== label);
  return paragraph(`Predicted label: ${label}, with `, term("label-confidence", "confidence"),
    ` ${decimal(numbers.label_confidence[row])}.`, others.length > 0 && ` Could also be ${others.join(", ")}.`,
    !members.length && [" Its ", term("label-set", "label set"), " is empty: no class is likely enough to promise."]);
}

function pathOf(row) {
  const depth = numbers.sure_level[row], cells = (name, ...parts) => parts.map((part) => element(name, {}, part));
  const steps = data.paths.map((path, at) => element("tr", { class: at + 1 === data.level ? "shown" : "" },
    cells("td", at + 1, clusterChip(path[row]), decimal(data.confidences[at][row]), at < depth && badge("sure"))));
  return [
    heading(term("sure", "Sure"), depth ? ` down to level ${depth} of ${steps.length}` : " at no level"),
    element("table", { class: "path" }, element("tr", {}, cells("th", "Level", "Cluster", "Confidence", "")), steps),
  ];
}

const likelyClusters = (row) => entriesOf(data.chances, row).filter(([, chance]) => chance >= 0.005);

function heardOf(row) {
  const heard = entriesOf(data.heard, row), degree = data.degree[row];
  const rest = heard.reduce((left, [, count]) => left - count, degree);
  const relations = entriesOf(data.relations, row).map(([at, count]) => tag(`${data.relations.names[at]} (${grouped(count)})`));
  return [
    degree > 0 && heading("Neighbours in each cluster"),
    expanding("heard", heard, ([at, count]) => bar(at, count / degree, grouped(count))),
    rest > 0 && quiet(`${grouped(rest)} in other clusters, or in none.`),
    relations.length > 0 && [heading("Edges of each type"), element("div", { class: "chips" }, relations)],
  ];
}

function neighboursOf(row) {
  const kinds = data.neighbours.filter(({ counts }) => counts[row]).map((kind) => {
    const ends = entriesOf(kind, row).map(([other]) => other), count = kind.counts[row];
    const part = ends.length < count ? `${grouped(ends.length)} of ` : "";
    return [heading(`${kind.title}: ${part}${grouped(count)}`), expanding("chips neighbours", ends, nodeChip)];
  });
  return kinds.length ? kinds : heading("No neighbours");
}

function missingLinksOf(row) {
  if (!data.links) return quiet(element("code", {}, "nodesure links DIR"), " adds each node's likeliest missing links.");
  const { reasons } = data.links, links = entriesOf(data.links, row).map(([other, chance, at]) => paragraph(
    nodeChip(other), ` ${percent(chance)} `, element("span", { class: "quiet" }, reasons.names[reasons.codes[at]])));
  return links.length > 0 && [heading("Likeliest ", term("missing-links", "missing links")), element("div", { class: "missing" }, links)];
}

function evidenceOf(row) {
  const isPlaced = data.cluster[row] >= 0;
  const similar = mostSimilar(row, SIMILAR), scope = (texts.type ? " of its type" : "") + (isSampled ? " in the sample" : "");
  return [
    isPlaced && [heading(term("probability", "Probability"), " of each cluster"), likelyClusters(row).map(([at, chance]) => bar(at, chance, percent(chance)))],
    heardOf(row),
    isPlaced && hasLevels && pathOf(row),
    neighboursOf(row),
    heading(similar.length ? `Most similar nodes${scope}` : "No similar nodes"),
    element("div", { class: "chips similar" }, similar.map(nodeChip)),
    missingLinksOf(row),
  ];
}

// `action` goes between the verdict and the evidence.
const storyOf = (row, action) => [identityOf(row), verdictOf(row), labelOf(row), action, evidenceOf(row)];
