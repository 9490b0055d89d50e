// The desk's commands, whether they come from a key, the mouse or a finger.
import { part, settings, speak, words } from "./common.js";
import * as deck from "./deck.js";
import { listen } from "./keys.js";
import * as outbox from "./outbox.js";
import * as picker from "./picker.js";
import { pause } from "./stored.js";

const several = "several" in settings;
const MOST_UNDOS = 100;
const RELOAD_LABELS_EVERY = 60_000;
// Nobody reads an article in this time, so a key that follows so soon was meant for the last one.
const SAME_BREATH = 400;
const undoable = [];
let news = "";
// The entry that the status line is about, and what to say once the server has answered.
let awaited;
// The last key, if it chose a label: a digit that may have begun a name, or an Enter that ended one.
let lastKey;

const reprintBoxes = (card) => [...card.node.querySelectorAll("[name=reprint]")];
const focusArticle = () => deck.current()?.node.firstElementChild.focus({ preventScroll: true });

// The status line says that a step is under way, and that it is done only when the server says so.
function report(entry, step, values) {
  awaited = entry && { entry, step, values };
  part("last").textContent = news = words(step + (entry ? "Begun" : "Done"), values);
  part("undo").disabled = !undoable.length;
}

function answered(entry, saved) {
  const isUndo = entry.fields.action === "undo";
  if (isUndo && !saved) deck.drop([entry.id]);
  if (entry !== awaited?.entry) return;
  part("last").textContent = saved ? words(`${awaited.step}Done`, awaited.values) : words(isUndo ? "notUndone" : "notSaved");
}

function finish(step, fields, values, delay) {
  const card = deck.current();
  const entry = outbox.add(card, { key: outbox.newKey(), ...fields }, delay);
  card.chosen = fields.labels;
  undoable.push({ card, entry });
  undoable.splice(0, undoable.length - MOST_UNDOS);
  report(entry, step, values);
  deck.advance(fields.reprints);
}

// An empty list is the answer "none of these".
function tag(labels, delay) {
  if (!labels) return;
  const ticked = reprintBoxes(deck.current()).filter((box) => box.checked);
  const reprints = ticked.map((box) => Number(box.value));
  finish("tag", { action: labels.length ? "tag" : "none", labels, reprints }, { labels: picker.names(labels) }, delay);
}

// The key may yet prove to be the start of a name that no label has, as 5 is of 5G. So the next
// article shows at once, but the tag waits a breath, and more typing takes it back unsent.
function chooseByKey(key, labels, untick) {
  const [card, { chosen }] = [deck.current(), deck.current()];
  function untag() {
    card.chosen = chosen;
    always.undo();
  }
  lastKey = { key, time: Date.now(), takeBack: labels ? untag : untick };
  tag(labels, SAME_BREATH);
}

function show(card) {
  picker.open(card);
  const ids = card?.suggested ?? [];
  const advice = card?.blind ? words("blind") : ids.length && words("suggestion", { labels: picker.names(ids) });
  speak(news, card?.heading, advice);
  if (card) news = "";
  if (!document.activeElement.closest(".desk-queues form, dialog[open]")) focusArticle();
  part("labels").scrollTop = 0;
  scrollTo(0, 0);
  // An admin has added a label since the page was opened.
  if (!picker.knowsAll(ids)) picker.load().then(() => card === deck.current() && !picker.typed() && picker.open(card));
}

const always = {
  help: () => part("help").showModal(),
  undo() {
    if (!undoable.length) return;
    const { card, entry } = undoable.pop();
    report(outbox.undo(card, entry), "undo");
    deck.putBack(card);
  },
};

const onCard = {
  accept(_, before) {
    // With an input method, people press Enter twice: to end the name, and to choose it.
    if (before?.endedName) return;
    if (picker.typed() && !several) lastKey = { endedName: true, time: Date.now() };
    tag(picker.accept());
  },
  pick: (id) => id && tag(picker.pick(id)),
  number(digit) {
    const id = picker.withKey(digit);
    if (!id) return onCard.type(digit);
    const labels = picker.pick(id);
    chooseByKey(digit, labels, () => picker.pick(id));
  },
  none: () => chooseByKey("-", []),
  propose() {
    part("name").value = picker.typed().trim();
    part("meanwhile").textContent = words("meanwhile", { labels: picker.names(picker.tickedIds()) });
    part("proposal").showModal();
  },
  skip: () => finish("skip", { action: "skip" }),
  move: picker.move,
  find: () => part("find").focus(),
  type(characters) {
    focusArticle();
    picker.search(picker.typed() + characters);
  },
  erase: () => picker.search(part("find").value.slice(0, -1)),
  clear() {
    picker.search("");
    focusArticle();
  },
  flag() {
    if (settings.queue === "flagged") return;
    part("note").value = "";
    part("flag").showModal();
  },
  offer() {
    const card = deck.current();
    if (settings.queue !== "suspects") card.node.querySelector("[data-all-reprints]")?.click();
    else if (card.suggested.length) tag(card.suggested);
  },
};

function run(command, value) {
  const before = Date.now() - lastKey?.time < SAME_BREATH ? lastKey : undefined;
  lastKey = undefined;
  if (command === "type" && before?.takeBack) {
    before.takeBack();
    value = before.key + value;
  }
  if (command in always) always[command]();
  else if (deck.current()) onCard[command](value, before);
}

document.getElementById("desk").addEventListener("click", (event) => {
  const button = event.target.closest("[data-do], #desk-labels button");
  if (button) run(button.dataset.do ?? "pick", Number(button.value));
  // After a click with the mouse, Enter must go on meaning "accept".
  const control = event.target.closest("button, summary, [type=checkbox]");
  if (control && event.detail && !document.querySelector("dialog[open]")) focusArticle();
});

part("cards").addEventListener("change", ({ target }) => {
  if (!target.matches("[data-all-reprints]")) return;
  for (const box of reprintBoxes(deck.current())) box.checked = target.checked;
  target.closest("details").open = target.checked;
});

part("find").addEventListener("input", () => picker.search());
for (const dialog of ["help", "flag", "proposal"]) part(dialog).addEventListener("close", focusArticle);
part("flag").addEventListener("submit", ({ submitter }) => {
  if (submitter.value) finish("flag", { action: "flag", note: part("note").value });
});
part("proposal").addEventListener("submit", ({ submitter }) => {
  if (!submitter.value) return;
  const name = part("name").value.trim();
  const [known, labels] = [picker.named(name), picker.tickedIds()];
  if (known) tag([...new Set([...labels, known])]);
  else finish("propose", { action: labels.length ? "tag" : "none", labels, proposal: name }, { name });
});

deck.fill();
while (!(await picker.load())) await pause(3000);
setInterval(picker.load, RELOAD_LABELS_EVERY);
outbox.start(answered);
deck.start(show);
listen(run);
