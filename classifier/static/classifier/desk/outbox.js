// What the editor did, kept in the browser until the server has it. The server applies each
// key once, so sending again is always safe, from another tab too.
import { afterPaint, element, part, pause, reason, request, settings, trouble, words } from "./common.js";
import { names } from "./picker.js";

const PREFIX = `${settings.store}:`;
const LONGEST_PAUSE = 8000;
const PROGRESS_DELAY = 1500;

// One item for each entry, so that two tabs never overwrite each other's.
const entries = Object.keys(localStorage)
  .filter((name) => name.startsWith(PREFIX))
  .map((name) => JSON.parse(localStorage.getItem(name)))
  .sort((a, b) => a.order - b.order);
let sending = false;
let progressTimer;

const nameOf = (entry) => `${PREFIX}${entry.order}-${entry.fields.key}`;
const waiting = () => entries.filter((entry) => !entry.refusal);

export const unsavedIds = () => entries.flatMap((entry) => [entry.id, ...(entry.fields.reprints ?? [])]);

export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function add(card, fields) {
  const order = Math.max(Date.now(), (entries.at(-1)?.order ?? 0) + 1);
  const entry = { id: card.id, heading: card.heading, order, fields: { ticket: card.ticket, ...fields } };
  entries.push(entry);
  try {
    localStorage.setItem(nameOf(entry), JSON.stringify(entry));
  } catch {
    // The storage is full. The entry is still sent, and leaving the page asks first.
    entry.volatile = true;
  }
  part("saved").textContent = words("saving");
  afterPaint(send);
}

export function undo(card, key) {
  const refused = entries.find((entry) => entry.fields.key === key && entry.refusal);
  if (refused) remove(refused);
  add(card, { action: "undo", key });
}

export async function send() {
  if (sending) return;
  sending = true;
  for (let wait = 500; waiting().length; wait = Math.min(wait * 2, LONGEST_PAUSE)) {
    part("saved").textContent = words("saving");
    const failure = await sendWaiting();
    if (!failure) continue;
    trouble("unsaved", words("unsaved", { number: waiting().length }), ...reason(failure));
    await pause(wait);
  }
  sending = false;
  trouble("unsaved");
  showState();
}

// A document that the server fails on holds up only its own later entries.
async function sendWaiting() {
  const stuck = new Set();
  let failure;
  for (const entry of waiting()) {
    if (stuck.has(entry.id)) continue;
    const answer = await request(settings.save, entry.fields);
    if (answer.status === 200) remove(entry);
    else if (answer.status === 400 || answer.status === 409) refuse(entry, answer);
    else {
      failure = answer;
      stuck.add(entry.id);
    }
  }
  return failure;
}

function remove(entry) {
  entries.splice(entries.indexOf(entry), 1);
  localStorage.removeItem(nameOf(entry));
  trouble(entry.order);
  progressTimer ??= setTimeout(() => {
    progressTimer = undefined;
    part("progress").dispatchEvent(new Event("saved"));
  }, PROGRESS_DELAY);
}

function refuse(entry, answer) {
  const undone = entries.some(({ fields }) => fields.key === entry.fields.key && fields !== entry.fields);
  if (undone && entry.fields.action !== "undo") return remove(entry);
  entry.refusal = answer;
  const choice = (name, act) => element("button", { className: "small", onclick: act }, words(name));
  const drop = () => {
    remove(entry);
    showState();
  };
  const resend = () => {
    if (answer.conflict) entry.fields.overrules = answer.conflict.revision;
    delete entry.refusal;
    trouble(entry.order);
    send();
  };
  if (answer.conflict) {
    const theirs = names(answer.conflict.labels) || words("noTag");
    const values = { name: answer.conflict.by, heading: entry.heading, theirs, yours: names(entry.fields.labels) };
    trouble(entry.order, words("conflict", values), choice("keepTheirs", drop), choice("useMine", resend));
  } else {
    const sentence = words("refused", { heading: entry.heading, reason: answer.message });
    trouble(entry.order, sentence, choice("tryAgain", resend), choice("discard", drop));
  }
}

function showState() {
  part("saved").textContent = entries.length ? "" : words("saved");
}

// What is stored is sent at the next visit, but the editor should know that it has not gone yet.
addEventListener("beforeunload", (event) => {
  if (part("trouble-unsaved") || entries.some((entry) => entry.volatile)) event.preventDefault();
});

// The last tags of the day should not wait for tomorrow. Those whose order matters have to.
addEventListener("pagehide", () => {
  const alone = (entry) => entries.every((other) => other === entry || other.id !== entry.id);
  for (const entry of waiting().filter(alone)) request(settings.save, entry.fields, { keepalive: true });
});
