// The elements that the scripts share. Users' text only ever becomes text nodes, never markup.
const FIRST_SHOWN = 8, MORE_SHOWN = 100;
const find = (selector) => document.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];

// Rounded once, and as Python rounds.
const formats = [0, 1, 2].map((digits) => new Intl.NumberFormat("en",
  { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" }));
const grouped = formats[0].format;
const decimal = (value) => (Number.isNaN(value) ? "" : formats[2].format(value));
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const collator = new Intl.Collator("en", { numeric: true });

function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${grouped(100 * share)}%`;
}

// Children may be nested in arrays. Any that is false or undefined is left out.
const present = (parts) => parts.flat(Infinity).filter((part) => part || part === 0);

function element(tag, attributes, ...parts) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else made.setAttribute(name, value);
  }
  made.append(...present(parts));
  return made;
}

// If the keyboard's focus was inside, it goes to the control of the same `name`, or to the title.
function refill(container, ...parts) {
  const focused = container.contains(document.activeElement) && document.activeElement;
  container.replaceChildren(...present(parts));
  if (!focused) return;
  const twin = findAll("[name]", container).find(({ name }) => name === focused.name);
  (twin ?? container.querySelector("[tabindex]"))?.focus({ preventScroll: true });
}

const paragraph = (...parts) => element("p", {}, parts);
const quiet = (...parts) => element("p", { class: "quiet" }, parts);
const heading = (...parts) => element("h4", {}, parts);
const panelTitle = (...parts) => element("h3", { tabindex: -1 }, parts);
const dot = (colour = colours.absent) => element("i", { style: `background:${colour}` });
const tag = (text) => element("span", { class: "tag", title: text }, text);
const badge = (status) => element("span", { class: `badge ${status}` }, status);
const term = (name, text = name) => element("button", { class: "term", popovertarget: `term-${name}` }, text);

// A question mark, if the page explains the term in this heading.
function termMark(title) {
  const id = `term-${title.toLowerCase().replace(" ", "-")}`;
  return document.getElementById(id) && element("button", { class: "term mark", popovertarget: id, "aria-label": `About ${title}` });
}

const clusterName = (at) => element("span", { "data-name": at }, titleOf(at));
const clusterOption = (at) => element("option", { value: addressOf(at), "data-name": at }, titleOf(at));

function clusterChip(at) {
  if (at < 0) return element("span", { class: "chip absent" }, "none");
  return element("button", { class: "chip", "data-cluster": at }, dot(tree.colour[at]), clusterName(at));
}

function nodeChip(row) {
  const id = data.ids[row], name = nameOf(row);
  const parts = [dot(tree.colour[data.cluster[row]]), name ? [name, " ", element("small", {}, id)] : id];
  const title = present([name, id, textOf("type", row), numbers.new?.[row] === 1 && "new"]).join(" · ");
  if (row >= rows.length) {
    return element("span", { class: "chip absent", title: `${title}: not in this page's sample` }, parts);
  }
  return element("button", { class: "chip", "data-node": id, title }, parts);
}

function bar(at, share, text) {
  const style = `width:${100 * share}%;background:${tree.colour[at]}`;
  return element("div", { class: "bar" }, clusterChip(at), element("i", { style }), element("span", {}, text));
}

// The first of `items`, and a button for more.
function expanding(className, items, draw, first = FIRST_SHOWN) {
  const box = element("div", { class: className }), more = element("button", { class: "more" });
  let count = 0;
  const extend = (step) => {
    const added = items.slice(count, count += step).map(draw);
    more.textContent = `${grouped(items.length - count)} more`;
    more.remove();
    box.append(...added, ...(count < items.length ? [more] : []));
    return added[0];
  };
  more.onclick = () => {
    const added = extend(MORE_SHOWN);
    (added.querySelector("button") ?? added).focus();
  };
  extend(first);
  return box;
}

function showNames() {
  for (const each of findAll("[data-name]")) each.textContent = titleOf(Number(each.dataset.name));
}
clusterNames.listeners.push(showNames);
if (clusterNames.size) showNames();
