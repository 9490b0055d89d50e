// The panel: the fields, the current one's list of labels, and the search in it.
import * as answers from "./answers.js";
import { element, part, settings, speak, words } from "./common.js";
import { KEYS, completions, fold, keyword, labelOf, matches, names } from "./labels.js";

const MOST_ROWS = 50;
const LEAST_SHARE = 0.05;
const KEYWORD_SEPARATORS = /[|｜;；，、]/;

let rows = [];
// The row that Enter picks, or -1 if Enter saves.
let cursor = -1;

const field = () => answers.current().field;
const same = (a, b) => a.length === b.length && a.every((id) => b.includes(id));

export const typed = () => part("find").value;
export const takesKeywords = () => Boolean(answers.current()?.field.completions);
// A keyword may begin with any digit.
export const beginsName = (key) => (takesKeywords() ? /\d/.test(key) : answers.current()?.field.beginnings.has(key));
export const beginsWith = (text) => [...(answers.current()?.field.labels.values() ?? [])].some((label) => label.name.startsWith(text));
export const idAt = (place) => rows[place].id;
export const withKey = (key) => [...field().keys].find(([, own]) => own === key)?.[0];
export const savesAtOnce = () => answers.isAlone() && !field().several;

export function open(card) {
  if (card) answers.open(card);
  part("picker").hidden = !card || !answers.current();
  if (!part("picker").hidden) search("");
}

export function search(text = typed()) {
  if (typed() !== text) part("find").value = text;
  const query = fold(text);
  if (!query) rows = inOrder();
  else rows = takesKeywords() ? [keyword(text.trim())] : matches(inOrder(), query);
  cursor = query && rows.length ? 0 : -1;
  draw();
  if (query) speak(rows[0]?.name ?? words("noMatch"));
  if (query && takesKeywords()) complete(text.trim());
}

async function complete(text) {
  const asked = rows;
  const found = await completions(field(), text);
  if (rows !== asked) return;
  rows = found;
  draw();
}

export function move(step) {
  const least = typed() ? 0 : -1;
  cursor = Math.min(Math.max(cursor + step, least), Math.min(rows.length, MOST_ROWS) - 1);
  draw();
  part("labels").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  speak(rows[cursor]?.name);
}

// A name that was typed, or reached with the arrows, is taken along.
export function showField(place) {
  if (cursor >= 0 && !answers.current().ticked.includes(rows[cursor].id)) pick(rows[cursor].id);
  answers.moveTo(place);
  search("");
  part("labels").scrollTop = 0;
  speak(field().name, summary(answers.current()).join(" "));
}

// These give what to save, or nothing if the editor has not finished.
export function pick(id) {
  const { ticked } = answers.current();
  if (takesKeywords() && typed()) return choose(withKeywords(ticked, id));
  if (!field().several) return choose([id], {}, answers.isAlone());
  return choose(ticked.includes(id) ? ticked.filter((other) => other !== id) : [...ticked, id]);
}

export function choose(ticked, how = {}, saves = false) {
  answers.choose(ticked, how);
  if (saves) return answers.toSave();
  cursor = -1;
  if (typed()) search("");
  else draw();
  speak(answers.isAlone() ? part("accept").firstChild.textContent : summary(answers.current()).join(" "));
}

export function accept() {
  if (cursor >= 0) return pick(rows[cursor].id);
  const answer = !typed().trim() && answers.toSave();
  if (answer) return answer;
  speak(words(typed() ? "noMatch" : "pickFirst"));
}

function withKeywords(ticked, text) {
  const added = text.split(KEYWORD_SEPARATORS).map((name) => name.trim());
  return [...ticked, ...added].filter((name, place, all) => name && all.findIndex((other) => fold(other) === fold(name)) === place);
}

function inOrder() {
  const { tags, suggested, ticked, ranked } = answers.current();
  const few = field().labels.size <= KEYS.length;
  const likely = ranked.filter(([, share]) => !few || share >= LEAST_SHARE).map(([id]) => id);
  const ids = new Set([...tags, ...suggested, ...ticked, ...likely, ...field().labels.keys()]);
  return [...ids].map((id) => labelOf(field(), id)).filter(Boolean);
}

function draw() {
  const list = part("labels");
  const focused = list.contains(document.activeElement) && document.activeElement.value;
  list.classList.toggle("desk-chips", takesKeywords() && !typed());
  list.replaceChildren(...rows.slice(0, MOST_ROWS).map(button));
  const more = rows.length - MOST_ROWS;
  if (more > 0 || !(rows.length || takesKeywords())) {
    list.append(element("p", { className: "hint" }, words(more > 0 ? "more" : "noMatch", { number: more })));
  }
  if (focused) list.querySelector(`[value="${focused}"]`)?.focus();
  part("find").placeholder = words(takesKeywords() ? "typeKeyword" : field().hasHan ? "typePinyin" : "typeName");
  drawFields();
  drawDescription();
  drawMainButtons();
}

function button(label, place) {
  const { ranked, tags, suggested, ticked } = answers.current();
  const key = (!typed() && field().keys.get(label.id)) || "";
  const share = ranked.find(([id]) => id === label.id)?.[1] ?? 0;
  let remark = share >= 0.01 ? `${Math.min(Math.round(share * 100), 99)}%` : label.parent;
  if (tags.includes(label.id)) remark = words("present");
  else if (suggested.includes(label.id) && !share) remark = words("suggested");
  const node = element(
    "button",
    { value: place, title: [label.name, label.description].join("\n").trim(), ariaKeyShortcuts: key || null },
    element("kbd", { ariaHidden: "true" }, key),
    element("span", { className: "desk-name" }, label.name),
    element("small", {}, label.matched || remark),
  );
  if (field().several) node.ariaPressed = String(ticked.includes(label.id));
  if (place === cursor || (cursor < 0 && !field().several && ticked.includes(label.id))) node.ariaCurrent = "true";
  return node;
}

// What a field holds once the card is saved: its labels, or else a remark.
function summary(one) {
  const found = one.ticked.map((id) => names(one.field, [id]));
  if (one.proposal) found.push(words("proposeTyped", { name: one.proposal }));
  return found.length ? found : [words(one.none || one.done ? "none" : "open")];
}

function drawFields() {
  const row = (one, place) => {
    const className = one.ticked.length || one.none ? (one.done && !one.touched ? "badge" : "badge accent") : "muted";
    const values = summary(one).map((text) => element("span", { className }, text));
    const node = element("button", { value: place }, element("b", {}, one.field.name), element("span", {}, ...values));
    node.dataset.do = "showField";
    if (one === answers.current()) node.ariaCurrent = "true";
    return node;
  };
  part("fields").hidden = answers.isAlone();
  part("fields").replaceChildren(...(answers.isAlone() ? [] : answers.all().map(row)));
}

function drawDescription() {
  const label = rows[cursor] ?? labelOf(field(), answers.current().ticked.at(-1));
  part("about").hidden = !field().described;
  part("about").replaceChildren(...(label?.description ? [element("b", {}, label.name), " ", label.description] : []));
}

function drawMainButtons() {
  const { suggested } = answers.current();
  const sentence = mainSentence();
  part("accept").firstChild.textContent = sentence ?? words("pick");
  part("accept").disabled = !sentence;
  part("none").ariaPressed = String(Boolean(answers.current().none));
  const unknown = typed().trim() && !rows.length;
  part("propose").hidden = takesKeywords();
  part("propose").lastChild.textContent = words(unknown ? "proposeTyped" : "propose", { name: typed().trim() });
  part("change").hidden = settings.queue !== "suspects" || !answers.hasSuggestion(answers.current());
  part("change").firstChild.textContent = words("change", { labels: names(field(), suggested) });
}

// What Enter would do, if anything.
function mainSentence() {
  const { done, tags, suggested, ticked } = answers.current();
  const say = (name, ids) => words(name, { labels: names(field(), ids) });
  const ids = cursor >= 0 ? [rows[cursor].id] : ticked;
  if (cursor >= 0 && takesKeywords() && typed()) return say("add", ids);
  if (cursor >= 0 && field().several) return say(ticked.includes(ids[0]) ? "untick" : "tick", ids);
  if (cursor >= 0 && !answers.isAlone()) return say("choose", ids);
  if (cursor < 0 && (typed().trim() || !answers.toSave())) return;
  if (answers.isAlone()) return say(done && same(ids, tags) ? "keep" : same(ids, suggested) ? "accept" : "save", ids);
  const open = answers.all().filter((one) => !one.done && !answers.answerOf(one));
  if (open.length) return words("saveSome", { fields: open.map((one) => one.field.name).join(", ") });
  return words(answers.all().some((one) => one.touched) || answers.all().every((one) => one.done) ? "saveAll" : "acceptAll");
}
