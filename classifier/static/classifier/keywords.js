// Keywords as chips, added by typing, with completion. The markup is parts/keyword_input.html.
// It listens on the document, so an input that arrives later works too. A change fires "keywords".

const SEPARATORS = /[|｜;；，、\n\t]/;
const boxOf = (event) => event.target.closest?.("[data-keywords]");
const inputOf = (box) => box.querySelector("[role=combobox]");
const listOf = (box) => box.querySelector("[role=listbox]");
const folded = (name) => name.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");

export const keywordsIn = (box) => [...box.querySelectorAll("li input")].map((one) => one.value);

export function addKeyword(box, name) {
  name = name.trim();
  if (!name || keywordsIn(box).some((has) => folded(has) === folded(name))) return;
  const chip = box.querySelector("template").content.firstElementChild.cloneNode(true);
  chip.querySelector("span").textContent = chip.querySelector("input").value = name;
  chip.querySelector("button").ariaLabel += ` ${name}`;
  box.querySelector(".keyword-chips").append(chip);
  box.dispatchEvent(new Event("keywords", { bubbles: true }));
}

function remove(box, chip) {
  chip?.remove();
  box.dispatchEvent(new Event("keywords", { bubbles: true }));
}

function take(box, typed) {
  for (const name of typed.split(SEPARATORS)) addKeyword(box, name);
  inputOf(box).value = "";
  show(box, []);
}

function show(box, options) {
  listOf(box).replaceChildren(...options);
  inputOf(box).ariaExpanded = String(options.length > 0);
  point(box, options[0]);
}

function point(box, option) {
  for (const one of listOf(box).children) one.ariaSelected = String(one === option);
  inputOf(box).setAttribute("aria-activedescendant", option?.id ?? "");
}

function optionOf(name, note, place) {
  const option = Object.assign(document.createElement("li"), { role: "option", id: `keyword-option-${place}` });
  option.dataset.name = name;
  option.append(name, Object.assign(document.createElement("small"), { textContent: note }));
  return option;
}

async function complete(box) {
  const typed = inputOf(box).value.trim();
  // What is listed must never belong to earlier letters, since Enter takes it.
  show(box, []);
  if (!typed) return;
  const response = await fetch(`${box.dataset.keywords}?q=${encodeURIComponent(typed)}`).catch(() => null);
  if (!response?.ok || response.redirected) return;
  const { keywords } = await response.json();
  if (inputOf(box).value.trim() !== typed) return;
  const rows = keywords.map((one) => [one.name, [one.matched !== one.name && one.matched, one.kind_name].filter(Boolean).join(" · ")]);
  // Enter gives what was typed, however soon the list came. The arrows pick another.
  if (!keywords.some((one) => folded(one.matched) === folded(typed))) rows.unshift([typed, box.dataset.new]);
  show(box, rows.map(([name, note], place) => optionOf(name, note, place)));
}

for (const name of ["input", "compositionend"]) {
  document.addEventListener(name, (event) => {
    const box = boxOf(event);
    if (!box || event.isComposing) return;
    if (SEPARATORS.test(event.target.value)) take(box, event.target.value);
    else complete(box);
  });
}

document.addEventListener("keydown", (event) => {
  const box = boxOf(event);
  if (!box || event.target !== inputOf(box) || event.isComposing || event.keyCode === 229) return;
  const typed = event.target.value.trim();
  const current = listOf(box).querySelector("[aria-selected=true]");
  if (event.key === "Enter" && typed) take(box, current?.dataset.name ?? typed);
  else if (event.key === "ArrowDown" && current) point(box, current.nextElementSibling ?? current);
  else if (event.key === "ArrowUp" && current) point(box, current.previousElementSibling ?? current);
  else if (event.key === "Escape" && typed) take(box, "");
  else if (event.key === "Backspace" && !event.target.value && !event.repeat) remove(box, box.querySelector(".keyword-chips > :last-child"));
  else return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);

// A press on an option leaves the focus in the input, for the next keyword.
document.addEventListener("mousedown", (event) => {
  if (boxOf(event) && event.target.closest("[role=option]")) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const offered = event.target.closest("[data-add-keyword]");
  const box = offered ? document.querySelector("[data-keywords]") : boxOf(event);
  if (!box) return;
  const option = event.target.closest("[role=option]");
  if (offered) {
    box.closest("details")?.setAttribute("open", "");
    addKeyword(box, offered.dataset.addKeyword);
  } else if (option) take(box, option.dataset.name);
  else if (event.target.closest("li > button")) {
    remove(box, event.target.closest("li"));
    inputOf(box).focus();
  }
});
