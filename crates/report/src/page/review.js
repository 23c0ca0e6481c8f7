
"use strict";
const jobs = [...document.querySelectorAll(".job")];
const [words, kind, unseen, shown] = ["words", "kind", "unseen", "shown"].map((id) => document.getElementById(id));
const tick = (job) => job.querySelector(".seen");
const textOf = (job) => [...job.querySelectorAll(".id, .value")].map((part) => part.textContent).join("\n");

// A tick lasts as long as the file's name and values stay the same. Only a hash of them is stored.
function keyOf(job) {
  let hash = 0xcbf29ce484222325n;
  for (const letter of job.className + textOf(job)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(letter.codePointAt(0))) * 0x100000001b3n);
  }
  return `sandcastle-seen-${hash}`;
}

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // Without storage, the ticks last until the page is closed.
  }
}

function filter() {
  const wanted = words.value.toLowerCase().split(" ");
  for (const job of jobs) {
    const text = words.value && textOf(job).toLowerCase();
    const isOfKind = !kind.value || job.classList.contains(kind.value);
    job.hidden = !isOfKind || (unseen.checked && tick(job).checked) || !wanted.every((word) => text.includes(word));
  }
  const seen = jobs.filter((job) => tick(job).checked).length;
  shown.textContent = `${jobs.filter((job) => !job.hidden).length} shown, ${seen} seen`;
}

function noteSeen(job) {
  withStorage((storage) => (tick(job).checked ? storage.setItem(keyOf(job), "") : storage.removeItem(keyOf(job))));
  job.open = !tick(job).checked;
  filter();
}

// Moves the focus to the nearest match after it, or before it.
function move(selector, isForward) {
  const here = document.activeElement.closest("main *");
  const side = isForward ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const all = [...document.querySelectorAll(`.job:not([hidden]) ${selector}`)];
  const beyond = all.filter((target) => !here || here.compareDocumentPosition(target) & side);
  const target = beyond.at(isForward ? 0 : -1);
  if (!target) return;
  target.closest(".job").open = true;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "start" });
}

function toggleSeen() {
  const job = document.activeElement.closest(".job");
  if (!job) return;
  tick(job).checked = !tick(job).checked;
  if (tick(job).checked) move("summary", true);
  noteSeen(job);
}

const keys = new Map([
  ["j", () => move("summary", true)],
  ["k", () => move("summary", false)],
  ["n", () => move(".doubt", true)],
  ["p", () => move(".doubt", false)],
  ["x", toggleSeen],
  ["/", () => words.focus()],
]);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === words || event.target === kind) {
    if (event.key !== "Enter") return;
    move("summary", true);
  } else if (keys.has(event.key)) {
    keys.get(event.key)();
  } else {
    return;
  }
  event.preventDefault();
});
document.addEventListener("input", ({ target }) => (target.matches(".seen") ? noteSeen(target.closest(".job")) : filter()));

withStorage((storage) => {
  for (const job of storage.length > 0 ? jobs : []) {
    tick(job).checked = storage.getItem(keyOf(job)) !== null;
    job.open &&= !tick(job).checked;
  }
});
filter();
