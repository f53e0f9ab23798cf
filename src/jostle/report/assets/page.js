"use strict";

const filters = document.querySelector(".filters");

function applyFilters() {
  const chosen = [...filters.querySelectorAll("select")].filter((select) => select.selectedIndex);
  const words = filters.querySelector("input").value.toLowerCase();
  let shown = 0;
  for (const entry of document.querySelectorAll(".case")) {
    const matches =
      chosen.every((select) => entry.dataset[select.name] === select.value) &&
      entry.textContent.toLowerCase().includes(words);
    entry.hidden = !matches;
    shown += matches;
  }
  filters.querySelector("output").value = `${shown} shown`;
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", applyFilters);
  applyFilters();
}

// Paper has nothing to click. Cases stay as they are, so that no hidden reply is printed.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll(".table, .advice")) folded.open = true;
});
