// Getting about: links to a task, keys, and copying a command.
const COPIED_FOR = 1500;

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.matches(".card, .commit")) return;
  if (target.closest("[hidden]")) clearFilters();
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target.scrollIntoView();
  target.querySelector("summary")?.focus({ preventScroll: true });
}

function stepThroughTasks(step) {
  const shown = ".group:not([hidden]) .page[open] > .card:not([hidden])";
  const cards = [...document.querySelectorAll(shown)];
  const at = cards.indexOf(document.activeElement.closest(".card"));
  cards[at + step]?.querySelector("summary").focus();
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(command);
    button.textContent = "Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), COPIED_FOR);
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") clearFilters();
  if (event.target === search && event.key === "Enter") {
    applyFilters();
    stepThroughTasks(1);
    event.preventDefault();
  }
  if (event.target.matches("input, select")) return;
  if (event.key === "j") stepThroughTasks(1);
  if (event.key === "k") stepThroughTasks(-1);
  if (event.key === "/") {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

addEventListener("click", (event) => {
  if (event.target.matches(".command button")) copy(event.target);
  // Following the same link again changes no hash.
  if (event.target.closest("a")?.getAttribute("href") === location.hash) setTimeout(reveal);
});
addEventListener("hashchange", reveal);

for (const part of document.querySelectorAll(".scripted")) part.hidden = false;
reveal();
