"use strict";
const map = document.getElementById("map");
const find = document.getElementById("find");
const fit = document.getElementById("fit");
const chips = [...map.querySelectorAll(".chip")];
const streams = [...map.querySelectorAll(".stream")];
const names = [...find.list.options].map((option) => option.value);

// Only one chip is a tab stop, so that a thousand of them do not stand in the way.
function choose(chip) {
  const operator = chip.dataset.operator;
  const neighbours = new Set();
  for (const stream of streams) {
    const ends = [stream.dataset.from, stream.dataset.to];
    if (stream.classList.toggle("chosen", ends.includes(operator))) {
      ends.forEach((end) => neighbours.add(end));
    }
  }
  neighbours.delete(operator);
  for (const other of chips) {
    other.classList.toggle("chosen", other.dataset.operator === operator);
    other.classList.toggle("neighbour", neighbours.has(other.dataset.operator));
    other.tabIndex = other === chip ? 0 : -1;
  }
  document.querySelector("aside > :not([hidden])").hidden = true;
  document.getElementById(`why-${operator}`).hidden = false;
  chip.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// Up and down go through all chips in turn. Left and right go to the nearest on that side.
function next(chip, key) {
  const at = chips.indexOf(chip);
  const side = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!side) {
    return chips[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: chips.length - 1 }[key]];
  }
  const here = chip.getBoundingClientRect();
  const distance = (other) => {
    const there = other.getBoundingClientRect();
    const across = side * (there.x - here.x);
    return across > here.width / 2 ? across + 2 * Math.abs(there.y - here.y) : Infinity;
  };
  const distances = chips.map(distance);
  const least = distances.reduce((a, b) => Math.min(a, b));
  return least < Infinity ? chips[distances.indexOf(least)] : undefined;
}

map.addEventListener("focusin", (event) => {
  if (event.target.matches(".chip")) choose(event.target);
});
map.addEventListener("click", (event) => event.target.closest(".chip")?.focus());
map.addEventListener("keydown", (event) => {
  const chip = event.target.matches(".chip") && next(event.target, event.key);
  if (chip) {
    event.preventDefault();
    chip.focus();
  }
});

const named = () => chips.find((chip) => names[chip.dataset.operator] === find.value);
find.addEventListener("input", () => named() && choose(named()));
find.addEventListener("keydown", (event) => event.key === "Enter" && named()?.focus());

// A map that fits only by shrinking its text past reading scrolls instead.
const applyFit = () => map.classList.toggle("fit", fit.checked);
fit.checked = map.clientWidth > 0.7 * map.firstElementChild.width.baseVal.value;
fit.addEventListener("change", applyFit);
applyFit();
chips[0].tabIndex = 0;
