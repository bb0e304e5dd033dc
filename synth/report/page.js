"use strict";

const REACH = 8; // pixels within which the pointer finds a mark, since many are thinner than a pointer can hit
const TICK_GAP = 70; // least pixels between ticks
const UNKNOWN_WIDTH = 600; // pixels taken for the ruler of a frame that has no size yet
const MAX_CYCLE_WIDTH = 40; // pixels, at the closest zoom

const [chart, canvas, ruler, tip, selection] = ["chart", "canvas", "ruler", "tip", "selection"].map((id) =>
  document.getElementById(id),
);
const span = Number(canvas?.style.getPropertyValue("--span"));
let zoom = 1;
let dragStart = null;

function cycleAt(x) {
  const box = ruler.getBoundingClientRect();
  return ((x - box.left) / box.width) * span;
}

function visibleEdges() {
  const box = chart.getBoundingClientRect();
  return [box.left + ruler.previousElementSibling.offsetWidth, box.right];
}

function middle() {
  const [left, right] = visibleEdges();
  return (left + right) / 2;
}

function drawRuler() {
  const least = (TICK_GAP * span) / (ruler.offsetWidth || UNKNOWN_WIDTH);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
  ruler.replaceChildren();
  for (let cycle = 0; cycle < span - least / 2; cycle += step) {
    const tick = ruler.appendChild(document.createElement("i"));
    tick.className = "tick";
    tick.style.setProperty("--t", cycle);
    tick.textContent = cycle.toLocaleString("en");
  }
}

// Leaves `cycle` at the screen position `x`.
function zoomBy(factor, x, cycle = cycleAt(x)) {
  zoom = Math.max(1, Math.min(zoom * factor, (MAX_CYCLE_WIDTH * span) / chart.clientWidth));
  canvas.style.setProperty("--zoom", zoom);
  const box = ruler.getBoundingClientRect();
  chart.scrollLeft += box.left + (cycle / span) * box.width - x;
  drawRuler();
}

function nearestMark({ target, clientX, clientY }) {
  if (target.closest(".mark")) return target.closest(".mark");
  let nearest = null;
  let least = REACH;
  for (const mark of target.closest(".lane")?.querySelectorAll(".mark") ?? []) {
    const box = mark.getBoundingClientRect();
    const distance = Math.max(box.left - clientX, clientX - box.right, box.top - clientY, clientY - box.bottom);
    if (distance < least) [nearest, least] = [mark, distance];
  }
  return nearest;
}

function explain(mark) {
  for (const lit of canvas.querySelectorAll(".hovered, .source, .target, .tracing")) {
    lit.classList.remove("hovered", "source", "target", "tracing");
  }
  tip.textContent = mark?.dataset.tip ?? "";
  if (!mark) return;
  mark.classList.add("hovered");
  const track = mark.closest(".track");
  for (const [role, steps] of Object.entries({ source: mark.dataset.sources, target: mark.dataset.targets })) {
    for (const step of steps?.split(" ") ?? []) {
      track.querySelector(`[data-step="${step}"]`).classList.add(role);
      track.classList.add("tracing");
    }
  }
  placeTip(mark.getBoundingClientRect(), track.querySelector(".rows").getBoundingClientRect());
}

// Below the mark if there is room, or else above the lanes, so that it hides none of what it points out.
function placeTip(mark, rows) {
  const below = mark.bottom + REACH;
  const top = below + tip.offsetHeight <= innerHeight ? below : rows.top - tip.offsetHeight;
  tip.style.top = `${Math.max(0, top)}px`;
  tip.style.left = `${Math.max(0, Math.min(mark.left, document.documentElement.clientWidth - tip.offsetWidth - REACH))}px`;
}

function drag({ clientX }) {
  selection.style.left = `${Math.min(dragStart, clientX) - canvas.getBoundingClientRect().left}px`;
  selection.style.width = `${Math.abs(clientX - dragStart)}px`;
}

function drop({ clientX }) {
  const width = dragStart === null ? 0 : Math.abs(clientX - dragStart);
  const [left, right] = visibleEdges();
  if (width > REACH) zoomBy((right - left) / width, middle(), cycleAt((clientX + dragStart) / 2));
  dragStart = null;
  selection.style.width = 0;
}

function zoomByWheel(event) {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoomBy(2 ** (-event.deltaY / 200), event.clientX);
}

if (chart) {
  // A browser holds the observer back while a notebook's frame is hidden or off screen.
  drawRuler();
  new ResizeObserver(drawRuler).observe(chart);
  canvas.addEventListener("mousedown", (event) => (dragStart = event.button ? null : event.clientX));
  canvas.addEventListener("mousemove", (event) => (dragStart === null ? explain(nearestMark(event)) : drag(event)));
  canvas.addEventListener("mouseleave", () => explain(null));
  canvas.addEventListener("focusin", (event) => explain(event.target));
  canvas.addEventListener("focusout", () => explain(null));
  canvas.addEventListener("wheel", zoomByWheel, { passive: false });
  addEventListener("mouseup", drop);
  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoomBy(Number(button.dataset.zoom), middle()));
  }
}

for (const button of document.querySelectorAll("[data-flag]")) {
  const flag = document.querySelector(`[data-flags~="${button.dataset.flag}"]`);
  button.disabled = !flag;
  button.addEventListener("click", () => {
    flag.scrollIntoView({ block: "center", inline: "center" });
    flag.focus();
  });
}
