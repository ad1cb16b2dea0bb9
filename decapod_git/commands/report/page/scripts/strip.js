// The trunk's strip is one stop for Tab. Arrows move along it, and a line below tells the commit.
const cells = [...document.querySelectorAll(".strip .cell")];

function tell(cell) {
  document.getElementById("pointed").textContent = cell.title;
}

function makeTabStop(chosen) {
  for (const cell of cells) cell.tabIndex = cell === chosen ? 0 : -1;
}

cells.forEach((cell, at) => {
  cell.addEventListener("pointerenter", () => tell(cell));
  cell.addEventListener("focus", () => {
    makeTabStop(cell);
    tell(cell);
  });
  cell.addEventListener("keydown", (event) => {
    const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: cells.length - 1 };
    const next = cells[moves[event.key]];
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    next.focus();
  });
});
makeTabStop(cells.at(-1));
