export const part = (name) => document.getElementById(`desk-${name}`);
export const settings = document.getElementById("desk").dataset;

export function words(name, values = {}) {
  return part("words").dataset[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);
}

// Children that are strings become text, never markup.
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function speak(...sentences) {
  part("voice").textContent = sentences.filter(Boolean).join(" ");
}

// Requests wait this long after a key, so that nothing competes with painting the next article.
export const afterPaint = (work) => setTimeout(work, 40);

// Shows a notice above the article, or replaces the one of that name. With no content it goes.
export function trouble(name, ...content) {
  const id = `desk-trouble-${name}`;
  const old = document.getElementById(id);
  const notice = element("p", { id, className: "notice error" }, ...content);
  if (!content.length) old?.remove();
  else if (!old) part("trouble").append(notice);
  else if (old.textContent !== notice.textContent) old.replaceWith(notice);
}

// Why a request failed, as far as the person can do something about it.
export function reason(answer) {
  if (answer.status !== 403) return answer.message ? [" ", answer.message] : [];
  const link = element("a", { href: settings.signIn, target: "_blank" }, words("signIn"));
  return [" ", words("signedOut"), link];
}
