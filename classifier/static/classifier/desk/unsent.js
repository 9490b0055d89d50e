// On any page: sends what a desk left unsent, and says what still waits.
import { deliver, isRefusal, pause, storedEntries } from "./stored.js";

const RETRY_EVERY = 5000;
const notice = document.getElementById("unsent");
const [sentence, link, discard] = notice.children;
// An open desk looks after its own project's entries.
const ownStore = `${document.getElementById("desk")?.dataset.store}:`;
const left = () => storedEntries(notice.dataset.store).filter(({ name }) => !name.startsWith(ownStore));

function say(state, entries) {
  notice.hidden = !entries.length;
  notice.className = `notice ${state === "saved" ? "success" : "warning"}`;
  sentence.textContent = notice.dataset[state].replace("{number}", entries.length);
  link.hidden = !["waiting", "refused"].includes(state) || !entries[0]?.desk;
  link.href = entries[0]?.desk ?? "";
  discard.hidden = state !== "waiting";
}

discard.addEventListener("click", () => {
  if (!confirm(notice.dataset.question)) return;
  for (const { name } of left()) localStorage.removeItem(name);
  notice.hidden = true;
});

async function sendAll() {
  const [saved, refused] = [[], new Set()];
  const sendable = () => left().filter((entry) => entry.url && !refused.has(entry.id));
  while (true) {
    // A server that never answers must not keep the notice back.
    const slow = setTimeout(() => say("waiting", left()), 1500);
    await deliver(sendable(), (entry, answer) => {
      if (answer.status === 200) saved.push(entry);
      else if (isRefusal(answer)) refused.add(entry.id);
    });
    clearTimeout(slow);
    if (!sendable().length) break;
    say("waiting", left());
    await pause(RETRY_EVERY);
  }
  if (left().length) say("refused", left());
  else say("saved", saved);
}

if (notice.dataset.signedOut) say("signedOut", left());
else sendAll();
