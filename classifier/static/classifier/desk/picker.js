// The list of labels: its order, its keys, the search in it and what is chosen.
import { element, part, settings, speak, words } from "./common.js";
import { request } from "./stored.js";

const KEYS = [..."1234567890"];
const MOST_ROWS = 50;
const LEAST_SHARE = 0.05;
const several = "several" in settings;

let labels = new Map();
// The first characters of names and of their words. Such a key finds a label, and does nothing else.
let beginnings = new Set();
let card;
let rows = [];
let ticked = new Set();
// The row that Enter picks, or -1 if Enter takes the ticked labels.
let cursor = -1;

const fold = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}\s']/gu, "");
// The search finds a label by its description too, where 5G is a name and 2024 just a number.
const namesIn = (text) => text.normalize("NFKC").match(/\b\d+[a-z]/gi) ?? [];
const same = (a, b) => a.length === b.length && a.every((id) => b.includes(id));

export const names = (ids) => ids.map((id) => labels.get(id)?.name ?? "?").join(" + ") || words("none");
export const typed = () => part("find").value;
export const beginsName = (key) => beginnings.has(key);
export const named = (name) => [...labels.values()].find((label) => label.key === fold(name))?.id;
export const tickedIds = () => (several ? [...ticked] : []);
export const active = (ids) => ids.filter((id) => labels.has(id));
export const knowsAll = (ids) => active(ids).length === ids.length;

export async function load() {
  const answer = await request(settings.labels);
  if (answer.status !== 200) return false;
  const folded = (label) => ({ ...label, key: fold(label.name), syllables: label.syllables.map(fold) });
  labels = new Map(answer.labels.map((label) => [label.id, folded(label)]));
  // A lone digit is a whole name or the end of one, so nothing is typed after it.
  const typedWords = [...labels.values()].flatMap(({ key, syllables, description }) => [key, ...syllables, ...namesIn(description)]);
  beginnings = new Set(typedWords.filter((word) => !/^\d?$/.test(word)).map((word) => word[0]));
  part("proposed").replaceChildren(...answer.proposed.map((value) => element("option", { value })));
  return true;
}

export function open(newCard) {
  card = newCard;
  part("picker").hidden = !card;
  if (!card) return;
  ticked = new Set(active(card.chosen ?? (card.tags.length ? card.tags : card.suggested)));
  search("");
}

export function search(text = part("find").value) {
  if (part("find").value !== text) part("find").value = text;
  const query = fold(text);
  const listed = query ? matches(query) : inOrder();
  const keys = text ? new Map() : numberKeys(listed);
  rows = listed.map((label) => ({ label, key: keys.get(label) ?? "" }));
  cursor = query && rows.length ? 0 : -1;
  draw();
  if (query) speak(rows[0]?.label.name ?? words("noMatch"));
}

export function move(step) {
  const least = part("find").value ? 0 : -1;
  cursor = Math.min(Math.max(cursor + step, least), Math.min(rows.length, MOST_ROWS) - 1);
  draw();
  part("labels").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  speak(rows[cursor]?.label.name);
}

export const withKey = (key) => rows.find((row) => row.key === key)?.label.id;

// These two give the labels to save, or nothing if the editor has not finished.
export function pick(id) {
  if (!several) return [id];
  if (!ticked.delete(id)) ticked.add(id);
  cursor = -1;
  if (part("find").value) search("");
  else draw();
  speak(part("accept").firstChild.textContent);
}

export function accept() {
  if (cursor >= 0) return pick(rows[cursor].label.id);
  if (ticked.size && !part("find").value.trim()) return [...ticked];
  speak(words(part("find").value ? "noMatch" : "pickFirst"));
}

// A label named by one digit has that key. With few labels each keeps its own, so the fingers learn them.
function numberKeys(listed) {
  const [all, keys] = [[...labels.values()], new Map()];
  const free = new Set(KEYS.filter((key) => !beginnings.has(key)));
  const give = (label, key) => !keys.has(label) && free.delete(key) && keys.set(label, key);
  const few = all.length <= KEYS.length;
  all.forEach((label) => give(label, label.key));
  if (few) all.forEach((label, place) => give(label, KEYS[place]));
  for (const label of few ? all : listed.slice(0, 2 * KEYS.length)) give(label, [...free][0]);
  return keys;
}

function inOrder() {
  const few = labels.size <= KEYS.length;
  const likely = card.ranked.filter(([, share]) => !few || share >= LEAST_SHARE).map(([id]) => id);
  const ids = new Set([...card.tags, ...card.suggested, ...ticked, ...likely, ...labels.keys()]);
  return active([...ids]).map((id) => labels.get(id));
}

function matches(query) {
  const scored = inOrder().map((label) => [distance(label, query), label]);
  return scored.filter(([score]) => score >= 0).sort((a, b) => a[0] - b[0]).map(([, label]) => label);
}

// The first way in which the query fits, closest first, or -1.
function distance({ key, syllables, parent, description }, query) {
  return [
    key === query || syllables.join("") === query,
    key.startsWith(query) || spells(query, syllables, 0),
    syllables.some((_, place) => spells(query, syllables, place)),
    key.includes(query),
    query.length > 1 && fold(`${parent}|${description}`).includes(query),
  ].indexOf(true);
}

// Whether the query is the start of each syllable in turn: ty, tiy and tiyu all spell ti yu.
function spells(query, syllables, place) {
  if (!query) return true;
  const syllable = syllables[place] ?? "";
  for (let length = 1; length <= syllable.length && query[length - 1] === syllable[length - 1]; length++) {
    if (spells(query.slice(length), syllables, place + 1)) return true;
  }
  return false;
}

function draw() {
  const list = part("labels");
  const focused = list.contains(document.activeElement) && document.activeElement.value;
  list.replaceChildren(...rows.slice(0, MOST_ROWS).map(button));
  const more = rows.length - MOST_ROWS;
  if (more > 0 || !rows.length) {
    list.append(element("p", { className: "hint" }, words(more > 0 ? "more" : "noMatch", { number: more })));
  }
  if (focused) list.querySelector(`[value="${focused}"]`)?.focus();
  drawMainButtons();
}

function button({ label, key }, place) {
  const share = card.ranked.find(([id]) => id === label.id)?.[1] ?? 0;
  let remark = share >= 0.01 ? `${Math.min(Math.round(share * 100), 99)}%` : label.parent;
  if (card.tags.includes(label.id)) remark = words("present");
  else if (card.suggested.includes(label.id) && !share) remark = words("suggested");
  const node = element(
    "button",
    { value: label.id, title: [label.name, label.description].join("\n").trim(), ariaKeyShortcuts: key || null },
    element("kbd", { ariaHidden: "true" }, key),
    element("span", { className: "desk-name" }, label.name),
    element("small", {}, remark),
  );
  if (several) node.ariaPressed = String(ticked.has(label.id));
  if (place === cursor || (cursor < 0 && !several && ticked.has(label.id))) node.ariaCurrent = "true";
  return node;
}

function drawMainButtons() {
  const ids = cursor >= 0 ? [rows[cursor].label.id] : part("find").value.trim() ? [] : [...ticked];
  let sentence = same(ids, card.tags) ? "keep" : same(ids, card.suggested) ? "accept" : "save";
  if (several && cursor >= 0) sentence = ticked.has(ids[0]) ? "untick" : "tick";
  part("accept").firstChild.textContent = words(ids.length ? sentence : "pick", { labels: names(ids) });
  part("accept").disabled = !ids.length;
  const unknown = typed().trim() && !rows.length;
  part("propose").lastChild.textContent = words(unknown ? "proposeTyped" : "propose", { name: typed().trim() });
  part("change").hidden = settings.queue !== "suspects" || !card.suggested.length;
  part("change").firstChild.textContent = words("change", { labels: names(card.suggested) });
}
