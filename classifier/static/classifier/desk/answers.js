// What the editor has chosen in each field of the card on show, and what a save would send.
import { settings } from "./common.js";
import { fields, labelOf } from "./labels.js";

// A change replaces its part, so a list that was handed out earlier stays as it was.
let parts = [];
let place = 0;

export const all = () => parts;
export const current = () => parts[place];
// With one field, a choice that settles it also saves.
export const isAlone = () => parts.length === 1;
export const hasSuggestion = (part) => part.suggested.length > 0 || part.suggestsNone;
export const active = (field, ids) => ids.filter((id) => labelOf(field, id));
export const knowsAll = (card) =>
  card.parts.every(({ field, suggested }) => fields.has(field) && suggested.every((id) => labelOf(fields.get(field), id)));

export function open(card) {
  const known = card.parts.filter((part) => fields.has(part.field));
  parts = known.map((part) => {
    const field = fields.get(part.field);
    const stands = part.tags.length || (part.done && (known.length > 1 || settings.queue === "suspects"));
    const earlier = card.chosen?.find((one) => one.field.id === field.id);
    const ticked = active(field, earlier?.ticked ?? (stands ? part.tags : part.suggested));
    const none = !ticked.length && (stands ? known.length === 1 && !part.tags.length : part.suggestsNone);
    return { ...part, none, ...(known.length > 1 && earlier), field, ticked };
  });
  place = Math.max(parts.findIndex((part) => !part.done), 0);
}

export const restore = (earlier) => (parts = earlier);
export const moveTo = (newPlace) => (place = (newPlace + parts.length) % parts.length);
export const currentPlace = () => place;

// `none` says that no label fits, where nothing ticked just leaves the field open.
export function choose(ticked, { none = false, proposal = "" } = {}) {
  parts = parts.map((part) => (part === current() ? { ...part, ticked, none, proposal, touched: true } : part));
}

// A field's labels to save, or nothing if it stays as it is.
export function answerOf({ done, touched, ticked, none }) {
  if (done && !touched && !isAlone()) return;
  if (ticked.length || none || (done && !isAlone())) return ticked;
}

// Labels and proposals by field id, or nothing if the editor has not answered.
export function toSave() {
  let answered = parts.filter(answerOf);
  // Keeping the tags answers a flag too.
  if (!answered.length && !isAlone() && settings.queue === "flagged") answered = parts.filter((part) => part.done).slice(0, 1);
  const byField = (some, name) => Object.fromEntries(some.map((part) => [part.field.id, part[name]]));
  if (answered.length) return { labels: byField(answered, "ticked"), proposals: byField(answered.filter((part) => part.proposal), "proposal") };
}
