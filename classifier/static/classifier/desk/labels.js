// Each field's labels: their number keys, and the search in their names.
import { element, settings, words } from "./common.js";
import { request } from "./stored.js";

export const KEYS = [..."1234567890"];
export const fields = new Map();

export const fold = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}\s']/gu, "");
// The search finds a label by its description too, where 5G is a name and 2024 just a number.
export const namesIn = (text) => text.normalize("NFKC").match(/\b\d+[a-z]/gi) ?? [];

// A keyword's id is its name, since it may be new.
export const keyword = (name, parent = "") => ({ id: name, name, parent, description: "" });
export const labelOf = (field, id) => (typeof id === "string" ? keyword(id) : field?.labels.get(id));
export const names = (field, ids) => ids.map((id) => labelOf(field, id)?.name ?? "?").join(" + ") || words("none");
export const named = (field, name) => [...field.labels.values()].find((label) => label.names.some(({ key }) => key === fold(name)))?.id;

// Texts by field id, as one. With one field, its name is left out.
export const listed = (pairs) =>
  pairs.map(([id, text]) => (fields.size > 1 ? words("inField", { field: fields.get(Number(id))?.name ?? "?", labels: text }) : text)).join("; ");
export const described = (labels) => listed(Object.entries(labels).map(([id, ids]) => [id, names(fields.get(Number(id)), ids)]));

export async function load() {
  const answer = await request(settings.labels);
  if (answer.status !== 200) return false;
  const loaded = answer.fields.map(prepared);
  fields.clear();
  loaded.forEach((field) => fields.set(field.id, field));
  return true;
}

function prepared(field) {
  const folded = ([name, syllables]) => ({ name, key: fold(name), syllables: syllables.map(fold) });
  const all = field.labels.map((label) => ({ ...label, names: label.names.map(folded) }));
  const typedWords = all.flatMap((label) => [...label.names.flatMap(({ key, syllables }) => [key, ...syllables]), ...namesIn(label.description)]);
  // The first characters of names and of their words. Such a key finds a label, and does nothing else.
  // A lone digit is a whole name or the end of one, so nothing is typed after it.
  const beginnings = new Set(typedWords.filter((word) => !/^\d?$/.test(word)).map((word) => word[0]));
  const keys = numberKeys(field.id, all, beginnings);
  const place = (label) => (keys.has(label.id) ? KEYS.indexOf(keys.get(label.id)) : KEYS.length);
  if (all.length > KEYS.length) all.sort((a, b) => place(a) - place(b) || b.uses - a.uses || Boolean(a.parent) - Boolean(b.parent));
  const proposed = field.proposed.map((value) => element("option", { value }));
  const described = all.some((label) => label.description);
  const hasHan = all.some((label) => label.names.some(({ key }) => /\p{Script=Han}/u.test(key)));
  return { ...field, labels: new Map(all.map((label) => [label.id, label])), beginnings, keys, proposed, described, hasHan };
}

// Keys by label id. They stay put, so that the fingers learn them. A label named by one digit has that key.
function numberKeys(fieldId, all, beginnings) {
  const [keys, free] = [new Map(), new Set(KEYS.filter((key) => !beginnings.has(key)))];
  const give = (label, key) => !keys.has(label.id) && free.delete(key) && keys.set(label.id, key);
  all.forEach((label) => give(label, label.names[0].key));
  let chosen = all;
  const store = `keys-${settings.store}-${fieldId}`;
  if (all.length <= KEYS.length) all.forEach((label, place) => give(label, KEYS[place]));
  else {
    // The most used get them. One loses its key only between visits, to a label used far more.
    const onThisPage = fields.get(fieldId)?.keys;
    const had = onThisPage ?? new Map(JSON.parse(localStorage.getItem(store)));
    const claim = ({ id, uses }) => (!had.has(id) ? uses : onThisPage ? Number.MAX_VALUE : 2 * uses + 5);
    const most = new Set(all.filter(({ id }) => !keys.has(id)).sort((a, b) => claim(b) - claim(a)).slice(0, free.size));
    chosen = all.filter((label) => most.has(label));
    chosen.forEach((label) => give(label, had.get(label.id)));
  }
  chosen.forEach((label) => give(label, [...free][0]));
  try {
    localStorage.setItem(store, JSON.stringify([...keys]));
  } catch {
    // The storage is full, so the next visit deals the keys anew.
  }
  return keys;
}

// Closest first. A label that was found by another name shows that name beside its own.
export function matches(labels, query) {
  const ways = [
    ({ key, syllables }) => key === query || syllables.join("") === query,
    // All the initials of a Chinese name: ty is 体育 sooner than 太阳能.
    ({ key, syllables }) => /^\p{sc=Han}{2}/u.test(key) && syllables.map((one) => one[0]).join("") === query,
    ({ key, syllables }) => key.startsWith(query) || spells(query, syllables, 0),
    ({ syllables }) => syllables.some((_, place) => spells(query, syllables, place)),
    ({ key }) => key.includes(query),
  ];
  const found = new Map();
  for (const fits of ways) {
    for (const label of labels) {
      const name = !found.has(label) && label.names.find(fits)?.name;
      if (name) found.set(label, name === label.name ? label : { ...label, matched: name });
    }
  }
  const mentions = (label) => query.length > 1 && fold(`${label.parent}|${label.description}`).includes(query);
  return [...found.values(), ...labels.filter((label) => !found.has(label) && mentions(label))];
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

// What was typed comes first, so that Enter gives the same however soon the server answers.
export async function completions(field, text) {
  const { keywords = [] } = await request(`${field.completions}?q=${encodeURIComponent(text)}`);
  const found = keywords.map((one) => ({ ...keyword(one.name, one.kind_name), matched: one.matched !== one.name && one.matched }));
  const known = keywords.length && fold(keywords[0].matched) === fold(text);
  return known ? found : [keyword(text), ...found];
}
