// The card on show, and those loaded behind it.
import { afterPaint, element, part, reason, settings, trouble, words } from "./common.js";
import { unsavedIds } from "./outbox.js";
import { pause, request } from "./stored.js";

// Enough to work on without a network.
const WANTED = 30;
const MOST_AT_ONCE = 5;
// The next few are laid out beforehand, and fetched again when another version goes live.
const FRONT = 4;
const RENEW_EVERY = 20_000;
// After this long without a key, the holds run out and colleagues get the documents.
const AWAY_AFTER = 10 * 60_000;

let cards = [];
// Done since the last request for cards began, so its answer may still have them.
let done = new Set();
let filling = false;
let again = false;
let exhausted = false;
let lastActive = Date.now();
let onShow;
let shown;
let liveVersion;

export const current = () => shown;

export function start(listener) {
  onShow = listener;
  show();
  setInterval(() => {
    if (!shown || Date.now() - lastActive < AWAY_AFTER) fill();
  }, RENEW_EVERY);
}

// Takes the shown card away, and the reprints that were tagged with it.
export function advance(reprintIds = []) {
  lastActive = Date.now();
  drop([shown.id, ...reprintIds]);
}

export function drop(ids) {
  ids.forEach((id) => done.add(id));
  keep((card) => !ids.includes(card.id));
  exhausted = false;
  show();
  afterPaint(fill);
}

export function putBack(card) {
  keep((other) => other.id !== card.id);
  cards.unshift(card);
  done.delete(card.id);
  part("cards").prepend(card.node);
  show();
}

export async function fill() {
  layOutFront();
  again = true;
  if (filling) return;
  filling = true;
  while (again) {
    again = false;
    const answer = await fetchCards();
    if (answer.status === 200) trouble("next");
    else {
      if (!shown) trouble("next", words("unreachable"), ...reason(answer));
      await pause(3000);
      again = true;
    }
  }
  filling = false;
}

async function fetchCards() {
  done = new Set();
  const [asked, unsaved] = [new Set(cards), unsavedIds()];
  // One alone while the editor waits, since each takes the server a moment.
  const count = cards.length ? Math.min(Math.max(WANTED - cards.length, 0), MOST_AT_ONCE) : 1;
  const had = cards.map((card) => card.id);
  const stale = cards.slice(1, FRONT).filter((card) => card.version !== liveVersion).map((card) => card.id);
  const answer = await request(settings.next, { count, had, stale, unsaved: unsaved.slice(0, 1000) });
  if (answer.status !== 200) return answer;
  again ||= liveVersion !== undefined && liveVersion !== answer.version;
  liveVersion = answer.version;
  answer.refreshed.forEach(refresh);
  // A card that has gone to a colleague is dropped, unless it is being read.
  const lost = (card) => asked.has(card) && !answer.held.includes(card.id) && !unsaved.includes(card.id);
  keep((card) => card === shown || !lost(card));
  const known = new Set([...done, ...unsavedIds(), ...cards.map((card) => card.id)]);
  const fresh = answer.cards.filter((card) => !known.has(card.id));
  cards.push(...fresh.map(withNode));
  layOutFront();
  exhausted = answer.cards.length < count;
  again ||= fresh.length > 0 && !exhausted && cards.length < WANTED;
  part("elsewhere").textContent = answer.elsewhere;
  part("other").hidden = !answer.elsewhere;
  part("nothing").hidden = Boolean(answer.elsewhere);
  show();
  return answer;
}

const withNode = (card) => ({ ...card, node: element("div", { className: "desk-ahead", innerHTML: card.html }) });

function layOutFront() {
  part("cards").append(...cards.slice(0, FRONT).map((card) => card.node).filter((node) => !node.isConnected));
}

function refresh(card) {
  const place = cards.findIndex((old) => old.id === card.id);
  if (place > 0) cards.splice(place, 1, withNode(card))[0].node.remove();
}

function keep(wanted) {
  cards.filter((card) => !wanted(card)).forEach((card) => card.node.remove());
  cards = cards.filter(wanted);
}

function show() {
  if (!onShow) return;
  part("waiting").hidden = cards.length > 0 || exhausted;
  part("empty").hidden = cards.length > 0 || !exhausted;
  if (cards[0] === shown) return;
  shown?.node.classList.add("desk-ahead");
  shown = cards[0];
  if (shown && !shown.node.isConnected) part("cards").append(shown.node);
  shown?.node.classList.remove("desk-ahead");
  onShow(shown);
}

// Colleagues need not wait for what this page held.
addEventListener("pagehide", () => {
  const unsaved = unsavedIds();
  const had = cards.map((card) => card.id).filter((id) => !unsaved.includes(id));
  if (had.length) request(settings.leave, { count: 0, had }, { keepalive: true });
});
