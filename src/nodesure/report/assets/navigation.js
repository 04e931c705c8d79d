// Where a click on a node, a cluster, a list or a section leads. This script comes last, and starts the page.
function visit(section, panel) {
  find(section).scrollIntoView({ block: "nearest" });
  find(panel).querySelector("h3")?.focus(); // on a phone this also scrolls to the panel
}

function follow({ node, cluster, list: key, within, case: turn }, isInQueue) {
  if (turn !== undefined || (node !== undefined && isInQueue)) {
    openCase(turn ?? node);
    return isInQueue ? find("#case h3").focus() : visit("#queue .explorer", "#case");
  }
  if (key !== undefined) {
    go({ ...UNFILTERED, list: lists.has(key) ? key : "all", within });
    find("#queue").scrollIntoView();
    return find("#list").focus();
  }
  if (cluster !== undefined) {
    go({ cluster: addressOf(cluster), node: null, colour: state.colour?.startsWith("level") ? null : state.colour });
  } else {
    go({ node, cluster: openCluster() >= 0 && isWithin(rowOf.get(node), openCluster()) && state.cluster });
  }
  visit("#map .explorer", "#story");
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-node], [data-cluster], [data-list], [data-case], nav a");
  if (!link || (link.hash && (event.ctrlKey || event.metaKey))) return;
  event.preventDefault();
  if (!link.closest("nav")) return follow(link.dataset, !link.hash && link.closest("#queue"));
  go({}); // a step for Back, which keeps what is chosen
  find(link.hash).scrollIntoView();
});

followAddress();
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") { // else the browser restores the place
  if (state.node || state.cluster) visit("#map .explorer", "#story");
  else if (state.case || state.list) visit("#queue .explorer", "#case");
}
