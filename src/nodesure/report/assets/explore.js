// The panel beside the map: the chosen node's story, or else the open cluster and its parts.
const MOST_PARTS = 12;
const LISTED = { distinguishing_features: "Stands out from its siblings by", types: "Types", batches: "Batches" };

function partBars(parts) {
  return expanding("parts", parts, (at) => bar(at, tree.size[at] / tree.size[parts[0]], grouped(tree.size[at])), MOST_PARTS);
}

function trailOf(at) {
  const above = [];
  for (let up = tree.up[at]; up >= 0; up = tree.up[up]) above.unshift(clusterChip(up), " › ");
  const all = element("button", { class: "chip", onclick: () => go({ cluster: null }) }, "All");
  return element("p", { class: "trail" }, all, " › ", above, `level ${tree.level[at]}`);
}

function nameField(at) {
  const oninput = ({ target }) => clusterNames.keep(addressOf(at), target.value.trim());
  const attributes = { id: "cluster-name", value: givenName(at) ?? "", placeholder: "Name this cluster", oninput };
  return element("input", { ...attributes, "aria-label": "This cluster's name" });
}

function clusterPanel(at) {
  const parts = partsOf(at), typical = listOf("typical_nodes", at).filter((id) => rowOf.has(id));
  const chips = (title, items) => items.length > 0 && [heading(title), element("div", { class: "chips" }, items)];
  return [
    trailOf(at),
    panelTitle("Cluster ", clusterName(at)),
    nameField(at),
    paragraph(`${counted(tree.size[at], "node")}, ${percent(tree.sure[at])} `, term("sure"), ", ", term("stability"),
      ` ${decimal(tree.stability[at])}. `, element("button", { class: "more", "data-list": "all", "data-within": addressOf(at) }, "List them")),
    parts.length ? [heading(`Its parts at level ${tree.level[parts[0]]}`), partBars(parts)] : hasLevels && quiet("No finer level divides it."),
    Object.entries(LISTED).map(([column, title]) => chips(title, listOf(column, at).map(tag))),
    chips("Typical nodes", typical.map((id) => nodeChip(rowOf.get(id)))),
  ];
}

function startPanel() {
  return [
    quiet("Choose a node on the map, or search for one, to see why it is where it is. "
      + "Drag to move the map; pinch, or hold Ctrl and scroll, to zoom."),
    element("h4", { tabindex: -1 }, hasLevels ? "Open a cluster to name it and see its parts" : "Open a cluster to name it"),
    partBars([...shownClusters].sort(bySize)),
  ];
}

watch(["node", "cluster"], () => {
  const row = chosenNode(), at = openCluster();
  const action = paragraph(element("button", { class: "more", "data-case": state.node }, "Decide on this node"));
  refill(find("#story"), row !== undefined ? storyOf(row, action) : at !== undefined ? clusterPanel(at) : startPanel());
  find("#map .side").scrollTop = 0;
});
