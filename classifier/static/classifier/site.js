"use strict";

// data-confirm on a form or its button asks before sending.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The server runs the same form only once. After Back, a click is meant anew.
let visit = 0;
addEventListener("pageshow", () => (visit = Date.now()));
document.addEventListener("formdata", ({ formData }) => {
  if (formData.has("csrfmiddlewaretoken")) formData.set("visit", visit);
});

// data-submit on a field sends its form as soon as it changes.
document.addEventListener("change", (event) => {
  if (event.target.closest("[data-submit]")) event.target.form.requestSubmit();
});

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-select]")) event.target.select();
  if (event.target.closest("[data-print]")) print();
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(event.target)) menu.open = false;
  }
});

// After a sign-out elsewhere, htmx would put the sign-in page inside this one.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (new URL(event.detail.xhr.responseURL).pathname === "/sign-in/") {
    event.preventDefault();
    location.reload();
  }
});

// A phone shows a table's rows as blocks, in which each cell needs its column's name.
function nameColumns() {
  for (const row of document.querySelectorAll(".scroll > table:is(:not([class]), .version-list) tbody tr")) {
    let column = 0;
    for (const cell of row.cells) {
      const name = row.closest("table").tHead?.rows[0].cells[column]?.textContent;
      if (name && column) cell.dataset.column = name;
      column += cell.colSpan;
    }
  }
}
nameColumns();
document.addEventListener("htmx:afterSettle", nameColumns);
