"use strict";

// The Labels page's tree: folding, search and selection. A row follows its parent.
const tree = document.getElementById("tree");
if (tree) {
  const [search, all, changes, nothing] = ["search", "all", "changes", "nothing"].map((id) => document.getElementById(`tree-${id}`));
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const path = [];
  const rows = [...tree.tBodies[0].rows].map((element) => {
    path.length = Number(element.dataset.depth);
    const [box, toggle, heading] = ["input", "button", "th"].map((name) => element.querySelector(name));
    const row = { element, box, toggle, above: [...path], text: fold(heading.textContent), matches: true };
    row.open = toggle?.ariaExpanded === "true";
    path.push(row);
    return row;
  });

  // What was open and searched for is still so after a change or an edit.
  const store = `tree-${location.pathname}`;
  const before = JSON.parse(sessionStorage.getItem(store));
  const name = (row) => row.toggle.textContent;
  const parents = rows.filter((row) => row.toggle);
  if (search && before) {
    search.value = before.search;
    for (const row of parents) row.open = before.open.includes(name(row));
  }
  if (search) addEventListener("pagehide", () => sessionStorage.setItem(store, JSON.stringify({ search: search.value, open: parents.filter((row) => row.open).map(name) })));

  // A search shows its matches under their parents, and has folds of its own.
  let words = [];
  const isOpen = (row) => (words.length ? !row.shutInSearch : row.open);
  const setOpen = (row, open) => (words.length ? (row.shutInSearch = !open) : (row.open = open));

  const show = () => {
    for (const row of rows) {
      row.element.hidden = !(row.found && row.above.every(isOpen));
      row.element.classList.toggle("context", !row.matches);
      if (row.toggle) row.toggle.ariaExpanded = isOpen(row);
    }
    nothing.hidden = rows.some((row) => row.matches);
  };

  const count = () => {
    if (!changes) return;
    const ids = rows.filter((row) => row.box.checked).map((row) => row.box.value);
    const counter = changes.querySelector("strong");
    counter.textContent = counter.dataset.text.replace("#", ids.length);
    changes.elements.ids.value = ids.join(",");
    changes.hidden = !ids.length;
    all.checked = ids.length > 0 && rows.every((row) => row.box.checked || !row.matches);
    all.indeterminate = ids.length > 0 && !all.checked;
    const menu = changes.elements.parent;
    if (ids.length && menu.length === 1) menu.append(...[...document.getElementById("id_parent").options].slice(1).map((one) => new Option(one.textContent, one.value)));
  };

  const find = () => {
    words = fold(search?.value ?? "").split(/\s+/).filter(Boolean);
    for (const row of rows) {
      row.found = row.matches = words.every((word) => row.text.includes(word));
      row.shutInSearch = false;
      if (row.matches) for (const parent of row.above) parent.found = true;
      // Nothing that a search hides is changed.
      else if (row.box) row.box.checked = false;
    }
    show();
    count();
  };

  tree.addEventListener("click", ({ target }) => {
    const row = rows.find((one) => one.element.contains(target));
    if (target === row?.toggle) {
      setOpen(row, !isOpen(row));
      show();
    } else if (target.type === "checkbox") {
      // A label is selected with those under it.
      for (const one of rows) if (one.matches && (!row || one.above.includes(row))) one.box.checked = target.checked;
      count();
    }
  });
  for (const button of document.querySelectorAll("[data-open]")) {
    button.addEventListener("click", () => {
      for (const row of parents) setOpen(row, button.dataset.open === "true");
      show();
    });
  }
  // One letter matches nearly every row, and laying those out would hold up the next key.
  let pause;
  search?.addEventListener("input", () => {
    clearTimeout(pause);
    if (/^\w{1,2}$/.test(search.value)) pause = setTimeout(find, 400);
    else find();
  });
  addEventListener("pageshow", count);
  find();
}
