// The search for a node by its id or its name.
const searchBox = find("#search");
let searchKeys;
let isTyping = false; // one search is one step for Back, however many letters it has
let isSearching = false; // the box is the cause of the change, and must keep its text
const folded = (text) => text.trim().normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// Best first: the whole text, then its start, then a word's start, then any part.
function matchesOf(typed) {
  searchKeys ??= rows.map((row) => [data.ids[row], nameOf(row)].map(folded));
  const wanted = folded(typed), tiers = [[], [], [], []];
  const tests = [(key) => key === wanted, (key) => key.startsWith(wanted), (key) => key.includes(` ${wanted}`), (key) => key.includes(wanted)];
  for (const row of wanted ? rows : []) tiers[tests.findIndex((test) => searchKeys[row].some(test))]?.push(row);
  const exact = rowOf.get(typed) ?? rowOf.get(typed.trim()) ?? (tiers[0].length === 1 ? tiers[0][0] : undefined);
  return { exact, others: tiers.flat().filter((row) => row !== exact) };
}

function showMatches(typed, { exact, others }) {
  const advice = isSampled ? "Not in this page's sample. “nodesure explain DIR ID” finds any node." : "No such node.";
  const isMissed = exact === undefined && typed.trim() && (isSampled || !others.length);
  refill(find("#matches"), expanding("chips", others, nodeChip, exact === undefined ? 12 : 0), isMissed && quiet(advice));
}

searchBox.oninput = () => {
  const typed = searchBox.value, matches = matchesOf(typed), node = data.ids[matches.exact];
  if (node !== state.node) {
    isSearching = true;
    go({ node, cluster: null }, isTyping);
    [isSearching, isTyping] = [false, true];
  }
  showMatches(typed, matches);
};
searchBox.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  if (chosenNode() === undefined) find("#matches [data-node]")?.click();
  else find("#story h3").focus();
};
searchBox.onblur = () => { isTyping = false; };
addEventListener("popstate", () => { isTyping = false; });

watch(["node", "cluster"], () => {
  if (isSearching) return;
  searchBox.value = state.node ?? "";
  showMatches(searchBox.value, { exact: chosenNode(), others: [] });
});
