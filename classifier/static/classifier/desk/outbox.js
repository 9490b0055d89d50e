// The open desk's unsent entries, and what it shows when one is refused.
import { afterPaint, element, part, reason, settings, trouble, words } from "./common.js";
import { described, listed } from "./labels.js";
import { deliver, isRefusal, pause, request, storedEntries } from "./stored.js";

const PREFIX = `${settings.store}:`;
const LONGEST_PAUSE = 8000;
const PROGRESS_DELAY = 1500;

const entries = storedEntries(PREFIX).map((entry) => ({ ...entry, url: settings.save }));
let sending = false;
let progressTimer;
let onAnswer;

const waiting = () => entries.filter((entry) => !entry.refusal);

export const unsavedIds = () => entries.flatMap((entry) => [entry.id, ...(entry.fields.reprints ?? [])]);

export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// The listener hears of each entry that the server has saved or refused.
export function start(listener) {
  onAnswer = listener;
  send();
}

// It is not sent for `delay` milliseconds, in which an undo leaves no trace of it.
export function add(card, fields, delay = 0) {
  const order = Math.max(Date.now(), (entries.at(-1)?.order ?? 0) + 1);
  const entry = {
    name: `${PREFIX}${order}-${fields.key}`,
    id: card.id,
    heading: card.heading,
    order,
    due: Date.now() + delay,
    url: settings.save,
    desk: location.pathname,
    fields: { ticket: card.ticket, ...fields },
  };
  entries.push(entry);
  try {
    localStorage.setItem(entry.name, JSON.stringify(entry));
  } catch {
    // The storage is full. The entry is still sent, and leaving the page asks first.
    entry.volatile = true;
  }
  showState();
  afterPaint(send);
  return entry;
}

// Gives the entry that asks the server to undo it, or nothing if the server never saw it.
export function undo(card, entry) {
  const unseen = Date.now() < entry.due;
  if (unseen || entry.refusal) remove(Object.assign(entry, { withdrawn: true }));
  if (!unseen) return add(card, { action: "undo", key: entry.fields.key });
}

export async function send() {
  if (sending) return;
  sending = true;
  for (let wait = 500; waiting().length; wait = Math.min(wait * 2, LONGEST_PAUSE)) {
    showState();
    let failure;
    await deliver(waiting(), (entry, answer) => {
      if (answer.status === 200) remove(entry);
      else if (isRefusal(answer)) refuse(entry, answer);
      else return (failure = answer);
      onAnswer(entry, answer.status === 200);
    });
    if (!failure) continue;
    trouble("unsaved", words("unsaved", { number: waiting().length }), ...reason(failure));
    await pause(wait);
  }
  sending = false;
  trouble("unsaved");
  showState();
}

function remove(entry) {
  if (entries.includes(entry)) entries.splice(entries.indexOf(entry), 1);
  localStorage.removeItem(entry.name);
  trouble(entry.order);
  showState();
  progressTimer ??= setTimeout(() => {
    progressTimer = undefined;
    part("progress").dispatchEvent(new Event("saved"));
  }, PROGRESS_DELAY);
}

function refuse(entry, answer) {
  const undone = entries.some(({ fields }) => fields.key === entry.fields.key && fields !== entry.fields);
  const choice = (name, act) => element("button", { className: "small", onclick: act }, words(name));
  const drop = () => remove(entry);
  if (undone || entry.fields.action === "undo") drop();
  if (entry.fields.action === "undo") {
    return trouble(entry.order, words("undoRefused", { heading: entry.heading, reason: answer.message }), choice("close", drop));
  }
  if (undone) return;
  entry.refusal = answer;
  const resend = () => {
    delete entry.refusal;
    trouble(entry.order);
    send();
  };
  if (answer.conflict) {
    const { by, labels, revision } = answer.conflict;
    const mine = Object.entries(JSON.parse(entry.fields.labels));
    const disputed = Object.fromEntries(mine.filter(([id]) => id in labels));
    // What the editor chose in the other fields is saved either way.
    const rest = mine.filter(([id]) => !(id in labels));
    const keepTheirs = () => {
      if (!rest.length) return drop();
      entry.fields.labels = JSON.stringify(Object.fromEntries(rest));
      resend();
    };
    const useMine = () => {
      entry.fields.overrules = revision;
      resend();
    };
    const theirs = listed(Object.entries(labels).map(([id, names]) => [id, names ? names.join(" + ") || words("none") : words("noTag")]));
    const values = { name: by, heading: entry.heading, theirs, yours: described(disputed) };
    trouble(entry.order, words("conflict", values), choice("keepTheirs", keepTheirs), choice("useMine", useMine));
  } else {
    const sentence = words("refused", { heading: entry.heading, reason: answer.message });
    trouble(entry.order, sentence, choice("tryAgain", resend), choice("discard", drop));
  }
}

function showState() {
  part("saved").textContent = words(waiting().length ? "saving" : entries.length ? "notAllSaved" : "saved");
}

// Any other page sends what is stored, but the editor should know that it has not gone yet.
addEventListener("beforeunload", (event) => {
  if (part("trouble-unsaved") || entries.some((entry) => entry.volatile)) event.preventDefault();
});

// The last tags of the day should not wait for tomorrow. Those whose order matters have to.
addEventListener("pagehide", () => {
  const alone = (entry) => entries.every((other) => other === entry || other.id !== entry.id);
  for (const entry of waiting().filter(alone)) request(entry.url, entry.fields, { keepalive: true });
});
