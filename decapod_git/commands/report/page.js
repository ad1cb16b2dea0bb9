const cards = [...document.querySelectorAll(".column .card")];
const filter = document.getElementById("filter");
let texts, timer;

function apply() {
  texts ??= cards.map((card) => card.textContent.toLowerCase());
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  cards.forEach((card, at) => (card.hidden = !words.every((word) => texts[at].includes(word))));
  for (const column of document.querySelectorAll(".column")) {
    let shown = 0;
    for (const page of column.querySelectorAll(".page")) {
      const matches = page.querySelectorAll(".card:not([hidden])").length;
      page.hidden = !matches;
      page.open = matches > 0 && shown < 100;
      shown += matches;
    }
    column.classList.toggle("filtered", words.length > 0);
    column.querySelector(".count").textContent = shown;
  }
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.matches(".card")) return;
  if (target.hidden) {
    filter.value = "";
    apply();
  }
  for (let part = target; part; part = part.parentElement.closest("details")) part.open = true;
  target.scrollIntoView({ block: "center" });
}

filter.hidden = false;
filter.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(apply, 120);
});
addEventListener("hashchange", reveal);
reveal();
