// The desk's commands, whether they come from a key, the mouse or a finger.
import * as answers from "./answers.js";
import { part, settings, speak, words } from "./common.js";
import * as deck from "./deck.js";
import { listen } from "./keys.js";
import * as labels from "./labels.js";
import * as outbox from "./outbox.js";
import * as picker from "./picker.js";
import { pause } from "./stored.js";

const MOST_UNDOS = 100;
const RELOAD_LABELS_EVERY = 60_000;
// Nobody reads an article in this time, so a key that follows so soon was meant for the last one.
const SAME_BREATH = 400;
// A slow hand gets this long to go on with a name, if what it types is plainly one.
const SLOW_HAND = 2500;
const LONGEST_NUMBER = 5;
const undoable = [];
let news = "";
// The entry that the status line is about, and what to say once the server has answered.
let awaited;
// The last key, if it chose a label: a digit that may have begun a name, or an Enter that ended one.
let lastKey;

const reprintBoxes = (card) => [...card.node.querySelectorAll("[name=reprint]")];
const focusArticle = () => deck.current()?.node.firstElementChild.focus({ preventScroll: true });

// Keywords are typed freely, so an input method needs the focus. On a phone that would cover the article.
function focusField() {
  if (picker.takesKeywords() && !matchMedia("(pointer: coarse)").matches) part("find").focus({ preventScroll: true });
  else focusArticle();
}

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
  card.chosen = fields.labels && answers.all();
  undoable.push({ card, entry });
  undoable.splice(0, undoable.length - MOST_UNDOS);
  report(entry, step, values);
  deck.advance(fields.reprints);
}

function tag(answer, delay) {
  if (!answer) return;
  const ticked = reprintBoxes(deck.current()).filter((box) => box.checked);
  const reprints = ticked.map((box) => Number(box.value));
  const fields = { action: "tag", labels: JSON.stringify(answer.labels), proposals: JSON.stringify(answer.proposals), reprints };
  const name = answers.isAlone() && answers.current().proposal;
  finish(name ? "propose" : "tag", fields, { name, labels: labels.described(answer.labels) }, delay);
}

// The key may yet prove to be the start of a name that no label has, as 5 is of 5G. So the next
// article shows at once, but the tag waits a breath, and more typing takes it back unsent.
// Digits in one breath are taken back together, as in 315晚会.
function chooseByKey(key, choose, last) {
  const [card, before] = [deck.current(), answers.all()];
  const earlier = last?.takeBack && last.keys.length < LONGEST_NUMBER ? last : undefined;
  const answer = choose();
  function takeBack() {
    if (answer) {
      card.chosen = before;
      always.undo();
    } else answers.restore(before);
    earlier?.takeBack();
  }
  lastKey = { keys: (earlier?.keys ?? "") + key, card: earlier?.card ?? card, time: Date.now(), takeBack };
  tag(answer, SAME_BREATH);
}

// It is a name if the article has it, or at a capital with which no label's name begins.
function goesOnWithName({ keys, card, time }, character) {
  if (!card || Date.now() - time > SLOW_HAND || !/^\d+$/.test(keys)) return false;
  const isOddCapital = /[A-Z]/.test(character) && !picker.beginsWith(character);
  const names = labels.namesIn(card.node.textContent).map(labels.fold);
  return isOddCapital || names.includes(labels.fold(keys + character));
}

function show(card) {
  picker.open(card);
  const suggested = (card?.parts ?? []).filter(answers.hasSuggestion).map((one) => [one.field, one.suggested]);
  const suggestion = suggested.length && words("suggestion", { labels: labels.described(Object.fromEntries(suggested)) });
  speak(news, card?.heading, card?.blind ? words("blind") : suggestion);
  if (card) news = "";
  if (!document.activeElement.closest(".desk-queues form, dialog[open]")) focusField();
  part("labels").scrollTop = 0;
  // On a phone, several fields leave no room for both the menus and the article.
  if (answers.all().length > 1 && matchMedia("(max-width: 48rem)").matches) document.getElementById("desk").scrollIntoView();
  else scrollTo(0, 0);
  // An admin has added a label or a field since the page was opened.
  const untouched = () => card === deck.current() && !picker.typed() && !answers.all().some((one) => one.touched);
  if (card && !answers.knowsAll(card)) labels.load().then(() => untouched() && picker.open(card));
}

const tickedIds = () => (answers.current().field.several ? answers.current().ticked : []);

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
    if (before?.endedName && !picker.typed()) return;
    const ticksInOneList = answers.isAlone() && answers.current().field.several && !picker.takesKeywords();
    if (picker.typed() && !ticksInOneList) lastKey = { endedName: true, time: Date.now() };
    tag(picker.accept());
  },
  pick: (place) => tag(picker.pick(picker.idAt(place))),
  number: (digit, before) => chooseByKey(digit, () => picker.pick(picker.withKey(digit)), before),
  none() {
    // A second press opens the field again. The first never does, even if that was the suggestion.
    const none = answers.isAlone() || !(answers.current().none && answers.current().touched);
    chooseByKey("-", () => picker.choose([], { none }, answers.isAlone()));
  },
  propose() {
    if (picker.takesKeywords()) return;
    const { field } = answers.current();
    part("name").value = picker.typed().trim();
    part("proposed").replaceChildren(...field.proposed);
    part("meanwhile").textContent = words("meanwhile", { labels: labels.names(field, tickedIds()) });
    part("proposal").showModal();
  },
  showField(place) {
    picker.showField(place);
    focusField();
  },
  nextField: (step) => onCard.showField(answers.currentPlace() + step),
  skip: () => finish("skip", { action: "skip" }),
  move: picker.move,
  find: () => part("find").focus(),
  type(characters) {
    focusField();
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
    const { suggested } = answers.current();
    if (settings.queue !== "suspects") deck.current().node.querySelector("[data-all-reprints]")?.click();
    else if (answers.hasSuggestion(answers.current())) tag(picker.choose(suggested, { none: !suggested.length }, true));
  },
};

function run(command, value) {
  if (command === "number" && deck.current() && answers.current() && !picker.withKey(value)) command = "type";
  const isSoon = Date.now() - lastKey?.time < SAME_BREATH;
  const before = isSoon || (command === "type" && lastKey && goesOnWithName(lastKey, value)) ? lastKey : undefined;
  lastKey = undefined;
  if (command === "type" && before?.takeBack) {
    before.takeBack();
    value = before.keys + value;
  }
  if (command in always) always[command]();
  else if (deck.current() && answers.current()) onCard[command](value, before);
}

document.getElementById("desk").addEventListener("click", (event) => {
  const button = event.target.closest("[data-do], #desk-labels button");
  if (button) run(button.dataset.do ?? "pick", Number(button.value));
  // After a click with the mouse, Enter must go on meaning "accept".
  const control = event.target.closest("button, summary, [type=checkbox]");
  if (control && event.detail && !document.querySelector("dialog[open]")) focusField();
});

part("cards").addEventListener("change", ({ target }) => {
  if (!target.matches("[data-all-reprints]")) return;
  for (const box of reprintBoxes(deck.current())) box.checked = target.checked;
  target.closest("details").open = target.checked;
});

part("find").addEventListener("input", () => picker.search());
for (const dialog of ["help", "flag", "proposal"]) part(dialog).addEventListener("close", focusField);
part("flag").addEventListener("submit", ({ submitter }) => {
  if (submitter.value) finish("flag", { action: "flag", note: part("note").value });
});
part("proposal").addEventListener("submit", ({ submitter }) => {
  if (!submitter.value) return;
  const name = part("name").value.trim();
  const known = labels.named(answers.current().field, name);
  if (known) tag(picker.choose([...new Set([...tickedIds(), known])], {}, answers.isAlone()));
  else tag(picker.choose(tickedIds(), { none: true, proposal: name }, answers.isAlone()));
});

deck.fill();
while (!(await labels.load())) await pause(3000);
setInterval(labels.load, RELOAD_LABELS_EVERY);
outbox.start(answered);
deck.start(show);
listen(run);
