// What the page shows lives in its address alone, so that Back, Forward, a reload and a link agree.
let state = {};
const watchers = [];

// `render` runs at the start, and whenever one of these keys has changed.
const watch = (keys, render) => watchers.push({ keys, render });

function followAddress() {
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const watcher of watchers) {
    const values = JSON.stringify(watcher.keys.map((key) => state[key]));
    if (values !== watcher.values) watcher.render();
    watcher.values = values;
  }
}

const fragmentOf = (values) => `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;

// An empty value removes its key. `isAmendment` leaves no further step for Back.
function go(changes, isAmendment = false) {
  history[isAmendment ? "replaceState" : "pushState"](null, "", fragmentOf({ ...state, ...changes }));
  followAddress();
}

// A menu that shows a key. Choosing from it also makes the changes in `resets`.
function bindMenu(menu, key, resets = {}) {
  menu.onchange = () => go({ ...resets, [key]: menu.value });
  watch([key], () => {
    menu.value = state[key] ?? "";
    if (menu.selectedIndex < 0) menu.selectedIndex = 0;
  });
}

const chosenNode = () => rowOf.get(state.node);
const openCluster = () => branchOf.get(state.cluster);

addEventListener("popstate", followAddress);
