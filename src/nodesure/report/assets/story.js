// Search, selection, and the chosen node's story.
const MOST_MATCHES = 12, SIMILAR = 8;
const heading = (text) => element("h4", {}, text);

function bar(place, share, text) {
  const style = `width:${100 * share}%;background:${colours.distinct[place]}`;
  return element("div", { class: "bar" }, clusterChip(place), element("i", { style }), element("span", {}, text));
}

function labelFacts(row) {
  const label = textOf("label", row), given = textOf("given_label", row);
  if (label === undefined) return given === undefined ? [] : [`Given label: ${given}.`];
  const others = textOf("label_set", row).split("|").filter((name) => name && name !== label);
  return [
    `${given === undefined ? "Predicted" : "Given"} label: ${label}, with confidence `
    + `${numbers.label_confidence[row].toFixed(2)}.${others.length ? ` Could also be ${others.join(", ")}.` : ""}`,
  ];
}

function pathOf(row) {
  if (data.levels.length < 2) return [];
  const depth = data.sureLevel[row], cells = (tag, ...parts) => parts.map((part) => element(tag, {}, part));
  const steps = data.levels.map(({ codes, names, confidence }, at) =>
    element("tr", { class: at + 1 === data.level ? "shown" : "" },
      ...cells("td", at + 1, names[codes[row]], confidence[row].toFixed(2), at < depth ? badge("sure") : "")));
  return [
    heading(depth ? `Sure down to level ${depth} of ${steps.length}` : "Sure at no level"),
    element("table", { id: "path" }, element("tr", {}, ...cells("th", "Level", "Cluster", "Confidence", "")), ...steps),
  ];
}

function chancesOf(row) {
  return [
    heading("Probability of each cluster"),
    ...entriesOf(data.chances, row).filter(([, chance]) => chance >= 0.005)
      .map(([place, chance]) => bar(place, chance, `${Math.round(100 * chance)}%`)),
  ];
}

function storyOf(row) {
  const degree = data.degree[row], isPlaced = data.cluster[row] >= 0;
  const chips = (id, members) => element("div", { class: "chips", id }, ...members.map(nodeChip));
  const near = entriesOf(data.neighbours, row).map(([other]) => other), similar = mostSimilar(row, SIMILAR);
  const facts = [
    (isPlaced ? `Cluster ${clusterOf(row)}, with confidence ${numbers.confidence[row].toFixed(2)}. ` : "It cannot be placed. ")
    + `Novelty ${numbers.novelty[row].toFixed(2)}.${data.new?.[row] ? " New to the model." : ""}`,
    ...labelFacts(row),
  ];
  return [
    element("h3", {}, data.ids[row]),
    element("p", {}, badge(textOf("status", row)), " ", textOf("reason", row)),
    ...facts.map((fact) => element("p", {}, fact)),
    ...(isPlaced ? [...pathOf(row), ...chancesOf(row)] : []),
    heading(degree ? "Neighbours in each cluster" : "No neighbours"),
    ...entriesOf(data.heard, row).map(([place, count]) => bar(place, count / degree, grouped(count))),
    heading(near.length < degree ? `${near.length} of its ${grouped(degree)} neighbours` : degree ? "Neighbours" : ""),
    chips("neighbours", near),
    heading(similar.length ? `Most similar nodes${isSampled ? " in the sample" : ""}` : "No similar nodes"),
    chips("similar", similar),
  ];
}

function choose(row) {
  view.chosen = row;
  const hint = "Choose a node on the map, or search for one, to see why it is where it is. "
    + "Drag to move the map; hold Ctrl and scroll to zoom.";
  find("#story").replaceChildren(...(row === null ? [element("p", { class: "quiet" }, hint)] : storyOf(row)));
  redraw();
}

function reveal(row) {
  if (view.cluster !== data.cluster[row]) view.cluster = null;
  const x = screenX(data.x[row]), y = screenY(data.y[row]);
  if (x < 0 || y < 0 || x > size.width || y > size.height) frame(rows);
  choose(row);
}

function search(typed) {
  const wanted = typed.trim().toLowerCase(), exact = rowOf.get(typed) ?? rowOf.get(typed.trim());
  const others = rows.filter((row) => wanted && row !== exact && data.ids[row].toLowerCase().includes(wanted));
  const shown = others.slice(0, exact === undefined ? MOST_MATCHES : 0).map(nodeChip);
  if (exact !== undefined) reveal(exact);
  else if (wanted && (isSampled || !others.length)) {
    const advice = isSampled ? "Not in this page's sample. “nodesure explain DIR ID” finds any node." : "No such node.";
    shown.push(element("span", { class: "quiet" }, advice));
    choose(null);
  }
  find("#matches").replaceChildren(...shown);
}

find("#search").oninput = ({ target }) => search(target.value);
find("#search").onkeydown = ({ key }) => { if (key === "Enter") find("#matches button")?.click(); };
document.addEventListener("click", ({ target }) => {
  const { node, cluster } = target.closest("[data-node], [data-cluster]")?.dataset ?? {};
  if (node !== undefined) {
    find("#search").value = node;
    search(node);
    find(".side").scrollIntoView({ block: "nearest" });
  } else if (cluster !== undefined) {
    view.cluster = Number(cluster);
    const members = rows.filter((row) => data.cluster[row] === view.cluster);
    frame(members.length ? members : rows);
    find(".stage").scrollIntoView({ block: "nearest" });
  }
});
choose(null);
