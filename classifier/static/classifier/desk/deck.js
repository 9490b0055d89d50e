// The card on show, and those loaded behind it.
import { afterPaint, element, part, pause, reason, request, settings, trouble, words } from "./common.js";
import { unsavedIds } from "./outbox.js";

const WANTED = 4;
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
  const gone = [shown.id, ...reprintIds];
  gone.forEach((id) => done.add(id));
  keep((card) => !gone.includes(card.id));
  lastActive = Date.now();
  exhausted = false;
  show();
  afterPaint(fill);
}

export function putBack(card) {
  keep((other) => other.id !== card.id);
  cards.unshift(card);
  part("cards").prepend(card.node);
  show();
}

export async function fill() {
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
  const count = cards.length ? Math.max(WANTED - cards.length, 0) : 1;
  const had = [...cards.map((card) => card.id), ...unsaved].slice(0, 1000);
  const answer = await request(settings.next, { count, had });
  if (answer.status !== 200) return answer;
  // A card that has gone to a colleague is dropped, unless it is being read.
  const lost = (card) => asked.has(card) && !answer.held.includes(card.id) && !unsaved.includes(card.id);
  keep((card) => card === shown || !lost(card));
  const known = new Set([...done, ...unsavedIds(), ...cards.map((card) => card.id)]);
  const fresh = answer.cards.filter((card) => !known.has(card.id));
  fresh.forEach(append);
  exhausted = answer.cards.length < count;
  again ||= fresh.length > 0 && !exhausted && cards.length < WANTED;
  show();
  return answer;
}

function append(card) {
  card.node = element("div", { className: "desk-ahead", innerHTML: card.html });
  part("cards").append(card.node);
  cards.push(card);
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
  shown?.node.classList.remove("desk-ahead");
  onShow(shown);
}
