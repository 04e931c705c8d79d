// The order of the clusters' cards, and how many are shown.
const cardBox = find(".cards"), cards = [...cardBox.children];
const cardFigure = (name, sign) => (one, other) => sign * (one.dataset[name] - other.dataset[name]);
const cardName = ({ dataset }) => givenName(dataset.at) ?? tree.name[dataset.at];
const cardOrders = new Map([
  ["largest first", cardFigure("size", -1)],
  ["least sure first", cardFigure("sure", 1)],
  ["least stable first", cardFigure("stability", 1)],
  ["by label", texts.label && ((one, other) => collator.compare(one.dataset.label, other.dataset.label))],
  ["by name", (one, other) => collator.compare(cardName(one), cardName(other))],
].filter(([, order]) => order));

find("#order").append(...[...cardOrders.keys()].map((name) => new Option(name)));
bindMenu(find("#order"), "order");
watch(["order"], () => cardBox.append(...[...cards].sort(cardOrders.get(find("#order").value))));
