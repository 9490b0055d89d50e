// The desk's commands, whether they come from a key, the mouse or a finger.
import { part, pause, settings, speak, words } from "./common.js";
import * as deck from "./deck.js";
import { listen } from "./keys.js";
import * as outbox from "./outbox.js";
import * as picker from "./picker.js";

const MOST_UNDOS = 100;
const RELOAD_LABELS_EVERY = 60_000;
const undoable = [];
let news = "";

const reprintBoxes = (card) => [...card.node.querySelectorAll("[name=reprint]")];
const focusArticle = () => deck.current()?.node.firstElementChild.focus({ preventScroll: true });

function report(sentence) {
  part("last").textContent = news = sentence;
  part("undo").disabled = !undoable.length;
}

function finish(sentence, fields) {
  const [card, key] = [deck.current(), outbox.newKey()];
  card.chosen = fields.labels;
  undoable.push({ card, key });
  undoable.splice(0, undoable.length - MOST_UNDOS);
  report(sentence);
  outbox.add(card, { key, ...fields });
  deck.advance(fields.reprints);
}

function tag(labels) {
  if (!labels) return;
  const ticked = reprintBoxes(deck.current()).filter((box) => box.checked);
  const reprints = ticked.map((box) => Number(box.value));
  finish(words("tagged", { labels: picker.names(labels) }), { action: "tag", labels, reprints });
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
  if (!picker.knowsAll(ids)) picker.load().then(() => card === deck.current() && picker.open(card));
}

const always = {
  help: () => part("help").showModal(),
  undo() {
    if (!undoable.length) return;
    const { card, key } = undoable.pop();
    report(words("undone"));
    outbox.undo(card, key);
    deck.putBack(card);
  },
};

const onCard = {
  accept: () => tag(picker.accept()),
  pick: (id) => id && tag(picker.pick(id)),
  number: (key) => onCard.pick(picker.withKey(key)),
  skip: () => finish(words("skipped"), { action: "skip" }),
  move: picker.move,
  find: () => part("find").focus(),
  type(letter) {
    focusArticle();
    picker.search(part("find").value + letter);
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
  if (command in always) always[command]();
  else if (deck.current()) onCard[command](value);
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
part("help").addEventListener("close", focusArticle);
part("flag").addEventListener("close", focusArticle);
part("flag").addEventListener("submit", ({ submitter }) => {
  if (submitter.value) finish(words("flagged"), { action: "flag", note: part("note").value });
});

deck.fill();
while (!(await picker.load())) await pause(3000);
setInterval(picker.load, RELOAD_LABELS_EVERY);
outbox.send();
deck.start(show);
listen(run);
