"use strict";
const [map, panel, find, found, fit, back, all, hint] = "map panel find found fit back all hint"
  .split(" ")
  .map((id) => document.getElementById(id));
const sections = [...panel.querySelectorAll(":scope > section")];
const nameOf = (section) => section.firstElementChild.textContent;
find.list.append(...[...new Set(sections.map(nameOf))].map((name) => new Option(name, name)));

const shownView = () => map.querySelector(".view:not([hidden])");
const stops = () => [...shownView().querySelectorAll(".chip, .site")];

// Only one thing on the map is a tab stop, so that a thousand of them do not stand in the way.
function setTabStop(stop) {
  stops().forEach((other) => (other.tabIndex = other === stop ? 0 : -1));
}

// A map that fits only by shrinking its text past reading scrolls instead.
function showView(view) {
  if (view !== shownView()) map.scrollTo(0, 0);
  for (const other of map.children) other.hidden = other !== view;
  back.hidden = view === all;
  if (!fit.dataset.chosen) fit.checked = map.clientWidth > 0.7 * view.firstElementChild.width.baseVal.value;
  map.classList.toggle("fit", fit.checked);
  setTabStop(stops()[0]);
}

// Of an operator's nodes, the one that was chosen comes first and is open.
function showPanel(section, node) {
  for (const other of panel.children) other.hidden = other !== section;
  const seats = [...section.querySelectorAll(".seat")];
  const first = seats.find((seat) => seat.dataset.node === node) ?? seats[0];
  for (const seat of seats) seat.open = seat.classList.toggle("first", seat === first);
  panel.scrollTop = 0;
}

function highlight(id) {
  const neighbours = new Set();
  for (const stream of map.querySelectorAll(".stream")) {
    const ends = [stream.dataset.from, stream.dataset.to];
    if (stream.classList.toggle("chosen", ends.includes(id))) ends.forEach((end) => neighbours.add(end));
  }
  neighbours.delete(id);
  for (const mark of map.querySelectorAll("[data-panel]")) {
    mark.classList.toggle("chosen", mark.dataset.panel === id);
    mark.classList.toggle("neighbour", neighbours.has(mark.dataset.panel));
  }
}

// Opens a panel, and the part of the map that it is about. Returns what stands for it there.
function choose(id, node) {
  const marks = [...map.querySelectorAll(`.view [data-panel="${id}"]`)];
  const view = document.getElementById(`view-${id}`);
  const mark = view ? undefined : (marks.find((one) => one.dataset.node === node) ?? marks[0]);
  showView(view ?? mark?.closest(".view") ?? all);
  if (mark?.matches(".chip")) setTabStop(mark);
  showPanel(document.getElementById(id), mark?.dataset.node);
  highlight(id);
  mark?.scrollIntoView({ block: "nearest", inline: "nearest" });
  panel.scrollIntoView({ block: "nearest" });
  return mark;
}

function clear() {
  showPanel(hint);
  highlight();
}

// Up and down go through all stops in turn. Left and right go to the nearest on that side.
function next(stop, key) {
  const others = stops();
  const at = others.indexOf(stop);
  const side = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!side) {
    return others[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: others.length - 1 }[key]];
  }
  const here = stop.getBoundingClientRect();
  const distance = (other) => {
    const there = other.getBoundingClientRect();
    const across = side * (there.x - here.x);
    return across > here.width / 2 ? across + 2 * Math.abs(there.y - here.y) : Infinity;
  };
  const distances = others.map(distance);
  const least = distances.reduce((a, b) => Math.min(a, b));
  return least < Infinity ? others[distances.indexOf(least)] : undefined;
}

// What had the focus may be hidden by now, so the focus goes on to what is shown.
function activate({ dataset }) {
  const mark = choose(dataset.panel, dataset.node);
  (mark?.matches(".chip") ? mark : panel).focus({ preventScroll: true });
}

function closeSite() {
  const site = all.querySelector(`[data-panel="${shownView().id.replace("view-", "")}"]`);
  showView(all);
  clear();
  site?.focus();
}

document.addEventListener("click", (event) => {
  const opener = event.target.closest("[data-panel]");
  if (opener) activate(opener);
});
// A choice scrolls the map, which between the press and the release of a button would lose the click.
map.addEventListener("mousedown", (event) => event.target.closest("[data-panel]") && event.preventDefault());
map.addEventListener("focusin", ({ target }) => {
  if (target.matches(".chip")) choose(target.dataset.panel, target.dataset.node);
  if (target.matches(".site")) setTabStop(target);
});
map.addEventListener("keydown", (event) => {
  if (!event.target.matches(".chip, .site")) return;
  const stop = next(event.target, event.key);
  if (stop) {
    stop.focus();
  } else if (event.target.matches(".site") && ["Enter", " "].includes(event.key)) {
    choose(event.target.dataset.panel);
    stops()[0].focus();
  } else if (event.key === "Escape") {
    closeSite();
  } else {
    return;
  }
  event.preventDefault();
});
back.addEventListener("click", closeSite);

// The very spelling wins over one in another case. A part of a name is no match.
function match() {
  const fold = (text) => text.trim().toLowerCase();
  const wanted = fold(find.value);
  const exact = sections.find((section) => nameOf(section) === find.value);
  const section = exact ?? sections.find((other) => fold(nameOf(other)) === wanted);
  const partial = sections.filter((other) => fold(nameOf(other)).includes(wanted)).length;
  const hints = partial ? `, but it is part of ${partial} ${partial === 1 ? "name" : "names"}` : "";
  found.value = section || !wanted ? "" : `Not found${hints}`;
  return section;
}
find.addEventListener("input", () => {
  const section = match();
  section ? choose(section.id) : clear();
});
find.addEventListener("keydown", (event) => {
  const section = event.key === "Enter" && match();
  if (section) activate({ dataset: { panel: section.id } });
});

fit.addEventListener("change", () => {
  fit.dataset.chosen = "yes";
  map.classList.toggle("fit", fit.checked);
});
showView(all);
if (map.dataset.start) {
  choose(map.dataset.start);
  scrollTo(0, 0);
}
