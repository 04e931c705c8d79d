// The reader's names for clusters and decisions on nodes, kept in this browser.
class Notes extends Map {
  listeners = [];

  constructor(kind) {
    super();
    this.prefix = `nodesure ${data.key} ${kind} `;
    this.stored((storage) => Object.keys(storage).forEach((key) => this.read(key, storage.getItem(key))));
    addEventListener("storage", ({ key, newValue }) => this.read(key, newValue)); // from another tab
  }

  // An empty value removes the note.
  keep(name, value) {
    const key = this.prefix + name, text = value ? JSON.stringify(value) : null;
    this.stored((storage) => (text ? storage.setItem(key, text) : storage.removeItem(key)));
    this.read(key, text);
  }

  read(key, text) {
    if (!key?.startsWith(this.prefix)) return;
    const name = key.slice(this.prefix.length);
    if (text) this.set(name, JSON.parse(text));
    else this.delete(name);
    for (const listener of this.listeners) listener();
  }

  stored(action) {
    try {
      action(localStorage);
    } catch { // it is blocked or full
      document.querySelector("#unsaved").hidden = false;
    }
  }
}

const clusterNames = new Notes("name"); // by `addressOf`
const decisions = new Notes("decision"); // by id: `cluster` as `addressOf` gives it, and `label`
const givenName = (at) => clusterNames.get(addressOf(at));
const titleOf = (at) => (at < 0 ? "none" : [tree.name[at], givenName(at)].filter(Boolean).join(" · "));
