// Narrowing the board by words, state, agent and evidence.
const TYPING_PAUSE = 120;
const MOST_UNFOLDED = 50;
const search = document.getElementById("filter");
const choices = [...document.querySelectorAll("#filters select")];
const chips = [...document.querySelectorAll(".chips button")];
const groups = [...document.querySelectorAll(".group")];
const texts = new Map();
let chosenGroup = "";
let typing;

// Piece by piece, or the end of one element would join the start of the next.
function textOf(card) {
  if (!texts.has(card)) {
    const pieces = [];
    const walker = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      if (!node.parentElement.matches("time, h4, button, .command *")) pieces.push(node.data);
    }
    texts.set(card, pieces.join(" ").toLowerCase());
  }
  return texts.get(card);
}

function isWanted(card, words) {
  const isChosen = (choice) => !choice.value || card.dataset[choice.name] === choice.value;
  return choices.every(isChosen) && words.every((word) => textOf(card).includes(word));
}

// Gives the number of tasks that are left.
function narrow(group, words, isFiltered) {
  let found = 0;
  for (const page of group.querySelectorAll(".page")) {
    const before = found;
    for (const card of page.querySelectorAll(".card")) {
      card.hidden = !isWanted(card, words);
      if (!card.hidden) found += 1;
    }
    page.hidden = found === before;
    page.open = isFiltered ? before < MOST_UNFOLDED : before === 0;
  }
  group.classList.toggle("filtered", isFiltered);
  return found;
}

function showCount(key, number) {
  for (const count of document.querySelectorAll(`[data-group="${key}"] .count`)) {
    count.textContent = number.toLocaleString("en");
  }
}

function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isFiltered = words.length > 0 || choices.some((choice) => choice.value);
  let total = 0;
  let shown = 0;
  for (const group of groups) {
    const key = group.dataset.group;
    const found = narrow(group, words, isFiltered);
    showCount(key, found);
    group.hidden = found === 0 || (chosenGroup !== "" && chosenGroup !== key);
    total += found;
    if (!group.hidden) shown += found;
  }
  showCount("", total);
  for (const chip of chips) chip.setAttribute("aria-pressed", chip.dataset.group === chosenGroup);
  document.getElementById("no-match").hidden = shown > 0 || groups.length === 0;
  const note = isFiltered || chosenGroup ? `${shown.toLocaleString("en")} shown` : "";
  document.getElementById("shown").textContent = note;
}

function clearFilters() {
  for (const field of [search, ...choices]) field.value = "";
  chosenGroup = "";
  applyFilters();
}

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilters, TYPING_PAUSE);
});
for (const choice of choices) choice.addEventListener("change", applyFilters);
for (const chip of chips) {
  chip.addEventListener("click", () => {
    chosenGroup = chosenGroup === chip.dataset.group ? "" : chip.dataset.group;
    applyFilters();
  });
}
document.getElementById("clear").addEventListener("click", clearFilters);
