"use strict";

// Keeps the address short: a filter that is not set stays out of it.
document.getElementById("filters")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

const selection = document.getElementById("selection");
if (selection) {
  const boxes = [...selection.querySelectorAll("[name=id]")];
  const page = document.getElementById("select-page");
  const all = document.getElementById("select-all");
  const counter = document.getElementById("selected-count");
  let previous;

  const show = () => {
    const count = boxes.filter((box) => box.checked).length;
    page.checked = count === boxes.length;
    page.indeterminate = count > 0 && !page.checked;
    if (all && !page.checked) all.checked = false;
    counter.textContent = counter.dataset.text.replace("#", count);
  };

  selection.addEventListener("click", ({ target, shiftKey }) => {
    let touched = [];
    if (target === page || (target === all && all.checked)) touched = boxes;
    const place = boxes.indexOf(target);
    if (place >= 0) {
      const from = shiftKey ? (previous ?? place) : place;
      touched = boxes.slice(Math.min(from, place), Math.max(from, place) + 1);
      previous = place;
    }
    for (const box of touched) box.checked = target.checked;
    if (touched.length) show();
  });

  // Enter on a checkbox would press the first button, which tags.
  selection.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.type === "checkbox") event.preventDefault();
  });

  // With no ids, the server takes all that match.
  selection.addEventListener("formdata", ({ formData }) => {
    if (all?.checked) formData.delete("id");
  });
  addEventListener("pageshow", show);
}
