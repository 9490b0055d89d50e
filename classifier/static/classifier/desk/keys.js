// Turns key presses into the desk's commands. The focus rests on the article, not in a field,
// so an input method takes no keys: typed characters are copied into the label search.
import { currentPlace, isAlone } from "./answers.js";
import { part } from "./common.js";
import { beginsName, takesKeywords, typed } from "./picker.js";

const COMMANDS = {
  Enter: ["accept"],
  ArrowRight: ["skip"],
  ArrowLeft: ["undo"],
  ArrowDown: ["move", 1],
  ArrowUp: ["move", -1],
  Escape: ["clear"],
  Backspace: ["erase"],
  "!": ["flag"],
  "?": ["help"],
  "/": ["find"],
  "、": ["find"],
  "=": ["offer"],
  "-": ["none"],
  "+": ["propose"],
};
const IN_THE_SEARCH = ["Enter", "ArrowDown", "ArrowUp", "Escape"];
// A held key must not tag a run of unread documents.
const MAY_REPEAT = ["move", "erase"];
const BY_PLACE = { Slash: "/?", Equal: "=+", Minus: "-_", Digit1: "1!", Space: "  ", NumpadAdd: "++", NumpadSubtract: "--" };

// An input method may hide the character, or send its full-width form.
function keyOf({ key, code, shiftKey }) {
  if (!["Process", "Unidentified", undefined].includes(key)) return key.normalize("NFKC");
  if (BY_PLACE[code]) return BY_PLACE[code][Number(shiftKey)];
  if (shiftKey && code.startsWith("Digit")) return "";
  const name = code.replace(/^(Key|Digit|Numpad)/, "");
  return name.length === 1 ? name.toLowerCase() : name;
}

// Back from the first field leads out of the desk, so that the keyboard is never trapped in it.
function fieldCommand({ shiftKey, ctrlKey, altKey, metaKey }) {
  if (isAlone() || ctrlKey || altKey || metaKey || (shiftKey && currentPlace() === 0)) return;
  return ["nextField", shiftKey ? -1 : 1];
}

function commandOf(event) {
  const [key, target] = [keyOf(event), event.target];
  // Safari ends a composition before it sends that Enter, and marks it only by the code 229.
  const composing = target === part("find") && (event.isComposing || event.keyCode === 229);
  if (composing) return;
  if (key === "Tab") return target.matches(".desk-card, #desk-find") && fieldCommand(event);
  if (target === part("find")) {
    // The focus rests here in a keywords field, so the commands work until a keyword is begun.
    const resting = takesKeywords() && !typed() && !event.ctrlKey && !event.metaKey && !event.altKey;
    return (resting || IN_THE_SEARCH.includes(key)) && Object.hasOwn(COMMANDS, key) && COMMANDS[key];
  }
  if (target.matches("select, textarea, input:not([type=checkbox])")) return;
  if (event.ctrlKey || event.metaKey) return key === "z" && ["undo"];
  if (event.altKey || (key === "Enter" && target.closest("a, button, summary"))) return;
  const isCharacter = [...key].length === 1;
  // Once a name is begun, every character belongs to it, and ← moves within it.
  if (isCharacter && (typed() || beginsName(key))) return ["type", key];
  if (key === "ArrowLeft" && typed()) return ["find"];
  if (/^[0-9]$/.test(key)) return ["number", key];
  if (Object.hasOwn(COMMANDS, key)) return COMMANDS[key];
  return isCharacter && key !== " " && ["type", key];
}

export function listen(run) {
  document.addEventListener("keydown", (event) => {
    const command = !document.querySelector("dialog[open]") && commandOf(event);
    if (!command) return;
    event.preventDefault();
    if (!event.repeat || MAY_REPEAT.includes(command[0])) run(...command);
  });
}
