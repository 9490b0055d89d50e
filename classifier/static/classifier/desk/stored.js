// What editors did at the desk, kept in the browser until the server has it. Any page may send it:
// the server applies each key once, so sending again is always safe, from another tab too.

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

// Status 0 means that no answer came, and 403 that the person must sign in.
export async function request(url, fields, options = {}) {
  // The token is read each time, since signing in again changes it.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
  try {
    const response = await fetch(url, {
      method: fields ? "POST" : "GET",
      body: fields && new URLSearchParams(fields),
      headers: { Accept: "application/json", "X-CSRFToken": token },
      redirect: "manual",
      signal: AbortSignal.timeout(45_000),
      ...options,
    });
    if (response.type === "opaqueredirect" || [403, 404].includes(response.status)) {
      return { status: 403 };
    }
    return { status: response.status, ...(await response.json()) };
  } catch {
    return { status: 0 };
  }
}

// One item for each entry, so that two tabs never overwrite each other's.
export const storedEntries = (prefix) =>
  Object.keys(localStorage)
    .filter((name) => name.startsWith(prefix))
    .map((name) => ({ ...JSON.parse(localStorage.getItem(name)), name }))
    .sort((a, b) => a.order - b.order);

export const isRefusal = (answer) => answer.status === 400 || answer.status === 409;

// Sends entries in order. One that is not saved holds up only its own document's later entries.
export async function deliver(entries, onAnswer) {
  const stuck = new Set();
  for (const entry of entries) {
    if (stuck.has(entry.id)) continue;
    if (entry.due > Date.now()) await pause(Math.min(entry.due - Date.now(), 1000));
    if (entry.withdrawn) continue;
    const sentElsewhere = !entry.volatile && !localStorage.getItem(entry.name);
    const answer = sentElsewhere ? { status: 200 } : await request(entry.url, entry.fields);
    if (answer.status === 200) localStorage.removeItem(entry.name);
    else stuck.add(entry.id);
    onAnswer(entry, answer);
  }
}
