// The map of plan space. Users' text goes into the page only as text nodes.
"use strict";
const byId = (name) => document.getElementById(`space-${name}`);
const space = JSON.parse(byId("data").textContent);
const NO_VALUE = "#bbbbbb";
let chosen = 0;

function draw(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function swatch(background, className = "") {
  const element = Object.assign(document.createElement("span"), { className });
  element.style.background = background;
  return element;
}

function choose(index) {
  chosen = index;
  const plan = space.plans[index];
  const fills = atob(plan.fills);
  const paths = space.palette.map(() => []);
  space.units.forEach((path, unit) => paths[fills.charCodeAt(unit)].push(path));
  byId("map").replaceChildren();
  space.palette.forEach((colour, code) => {
    draw(byId("map"), "path", { d: paths[code].join(""), fill: colour, stroke: colour });
  });
  byId("name").textContent = plan.name;
  byId("scores").replaceChildren();
  for (const score of space.scores) {
    const row = byId("scores").insertRow();
    row.insertCell().textContent = score.title;
    Object.assign(row.insertCell(), { textContent: score.texts[index], className: "n" });
  }
  ring.setAttribute("cx", plan.x);
  ring.setAttribute("cy", plan.y);
}

function colourByEnsemble() {
  const colours = new Map(space.ensembles);
  byId("key").replaceChildren(...space.ensembles.flatMap(([name, it]) => [swatch(it), `${name} `]));
  return space.plans.map((plan) => colours.get(plan.source) ?? "#222222");
}

function colourByScore({ values, texts }) {
  const known = values.filter((value) => value !== null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const ramp = swatch(`linear-gradient(to right, ${space.ramp})`, "ramp");
  const key = known.length ? [texts[values.indexOf(low)], ramp, texts[values.indexOf(high)]] : [];
  if (known.length < values.length) key.push(swatch(NO_VALUE), "no value");
  byId("key").replaceChildren(...key);
  const place = (value) => Math.round(((value - low) / (high - low || 1)) * (space.ramp.length - 1));
  return values.map((value) => (value === null ? NO_VALUE : space.ramp[place(value)]));
}

function recolour() {
  const score = space.scores[byId("colour").selectedIndex - 1];
  const colours = score ? colourByScore(score) : colourByEnsemble();
  points.forEach((point, index) => point.setAttribute("fill", colours[index]));
}

const radius = space.plans.length > 200 ? 3.5 : 5;
const points = space.plans.map(({ name, source, x, y }, index) => {
  const point =
    source === null
      ? draw(byId("plot"), "path", { class: "point marked", d: `M${x} ${y - 7}l7 7-7 7-7-7z` })
      : draw(byId("plot"), "circle", { class: "point", cx: x, cy: y, r: radius });
  draw(point, "title", {}, name);
  point.addEventListener("click", () => choose(index));
  if (source === null) {
    const side = x > 200 ? { x: x - 14, "text-anchor": "end" } : { x: x + 14 };
    draw(byId("plot"), "text", { ...side, y: y + 4 }, name);
  }
  return point;
});
const ring = draw(byId("plot"), "circle", { class: "ring", r: 11 });

byId("map").setAttribute("viewBox", `0 0 ${space.size.join(" ")}`);
for (const title of ["Ensemble", ...space.scores.map((score) => score.title)]) {
  byId("colour").add(new Option(title));
}
byId("colour").addEventListener("change", recolour);
byId("plot").addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step) choose((chosen + step + points.length) % points.length);
});
recolour();
choose(Math.max(0, space.plans.findIndex((plan) => plan.source === null)));
