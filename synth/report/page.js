"use strict";

const REACH = 8; // pixels within which the pointer finds a mark, since many are thinner than a pointer can hit
const TICK_GAP = 70; // least pixels between ticks
const UNKNOWN_WIDTH = 600; // pixels taken for the lanes of a frame that has no size yet
const MAX_CYCLE_WIDTH = 40; // pixels, at the closest zoom
const NAMED_CYCLE_WIDTH = 1.25; // pixels from which instructions get their names, upright
const NAME_WIDTH = 10; // pixels
const LETTER_WIDTH = 5.5; // pixels, in a mark's label
const LEAST_CONTEXT = 160; // cycles shown around what a button leads to
const MOST_CALLED = 4; // outlined marks that get their name below them

const [timeline, head, scale, ruler, pan, chart, canvas, selection, tip, pinned, next] =
  "timeline head scale ruler pan chart canvas selection tip pinned next".split(" ").map((id) => document.getElementById(id));
const span = Number(timeline?.style.getPropertyValue("--span"));
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const startOf = (mark) => Number(mark.style.getPropertyValue("--t"));
const endOf = (mark) => startOf(mark) + Number(mark.style.getPropertyValue("--d"));
const labelled = all("[data-labels]").map((mark) => ({ mark, start: startOf(mark), end: endOf(mark) }));
labelled.sort((first, second) => first.start - second.start);
const byKey = new Map(all("[data-key]").map((mark) => [mark.dataset.key, mark]));
let zoom = 1;
let dragStart = null;
let pin = null; // the mark, or the stop of a button, whose outlines stay

// The view

const cycleWidth = () => (ruler.getBoundingClientRect().width || UNKNOWN_WIDTH) / span;
const cycleAt = (x) => (x - ruler.getBoundingClientRect().left) / cycleWidth();

function visibleCycles() {
  const from = chart.scrollLeft / cycleWidth();
  return [from, from + span / zoom];
}

function show(from, to) {
  const closest = (MAX_CYCLE_WIDTH * zoom) / cycleWidth();
  zoom = Math.max(1, Math.min(span / (to - from), closest));
  timeline.style.setProperty("--zoom", zoom);
  chart.scrollLeft = ((from + to) / 2 - span / zoom / 2) * cycleWidth();
  redraw();
}

function zoomBy(factor, fixed) {
  const [from, to] = visibleCycles();
  fixed ??= (from + to) / 2;
  show(fixed - (fixed - from) / factor, fixed + (to - fixed) / factor);
}

function placed(css, cycle, text) {
  const element = Object.assign(document.createElement("i"), { className: css, textContent: text });
  element.style.setProperty("--t", cycle);
  return element;
}

// Only what is in view gets ticks, labels and names, since a loop may have 20,000 instructions.
function redraw() {
  const [[from, to], width] = [visibleCycles(), cycleWidth()];
  scale.scrollLeft = chart.scrollLeft;
  pan.value = zoom > 1 ? from / (span - span / zoom) : 0;
  pan.disabled = zoom === 1;
  const isClose = zoom > 1 && width >= NAMED_CYCLE_WIDTH;
  timeline.classList.toggle("close", isClose);
  drawRuler(from, to, TICK_GAP / width);
  for (const lane of all(".names .lane")) lane.replaceChildren();
  const shown = labelled.filter(({ start, end }) => end >= from && start <= to + span / zoom / 20);
  for (const { mark, start, end } of shown) {
    // MFMAs touch each other, so their numbers need a margin.
    const room = (end - start) * width - (mark.matches(".mfma") ? LETTER_WIDTH : 0);
    const fits = (text) => Math.max(text.length, 2) * LETTER_WIDTH < room;
    const label = mark.dataset.labels.split("\n").find(fits) ?? "";
    if (mark.textContent !== label) mark.textContent = label;
    mark.classList.toggle("parted", (end - start) * width >= 4);
  }
  if (isClose) drawNames(shown.filter(({ mark }) => mark.matches("[data-name]:not(.mfma)")), NAME_WIDTH / width);
  for (const call of all(".call")) {
    const room = (to - startOf(call)) * width;
    call.style.marginLeft = room < 0 ? 0 : `${Math.min(0, room - call.offsetWidth)}px`;
  }
}

// An instruction that starts within `least` cycles of a named one is counted behind that name.
function drawNames(shown, least) {
  for (const { mark, start, end } of shown) {
    const lane = mark.closest(".rows").querySelector(".names .lane");
    const last = lane.lastChild;
    if (last && start - startOf(last) < least) {
      last.dataset.more = Number(last.dataset.more ?? 0) + 1;
    } else {
      lane.append(placed("name", start, mark.dataset.name));
      lane.lastChild.style.setProperty("--d", end - start < 2 * least ? 0 : end - start);
    }
  }
}

function drawRuler(from, to, least) {
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
  ruler.replaceChildren();
  for (let cycle = Math.floor(from / step) * step; cycle < Math.min(to + step, span - least / 2); cycle += step) {
    ruler.append(placed("tick", cycle, cycle.toLocaleString("en")));
  }
}

// Outlines and their explanations

const linked = (keys) => (keys ?? "").split(" ").flatMap((key) => byKey.get(key) ?? []);
const outlined = () => all(".source, .target", canvas);

function outline(owner) {
  const roles = ["hovered", "source", "target", "tracing"];
  for (const row of all(".calls")) row.remove();
  for (const lit of all(roles.map((role) => `.${role}`).join(), canvas)) lit.classList.remove(...roles);
  if (!owner) return;
  owner.classList.toggle("hovered", canvas.contains(owner));
  for (const mark of linked(owner.dataset.sources)) mark.classList.add("source");
  for (const mark of linked(owner.dataset.targets)) mark.classList.add(mark.matches(".source") ? "source" : "target");
  for (const mark of outlined()) mark.closest(".track").classList.add("tracing");
}

function explain(mark) {
  if (!pin) outline(mark);
  tip.textContent = mark && mark !== pin ? mark.dataset.tip : "";
  if (tip.textContent) placeTip(mark);
}

// As near the mark as it can be without hiding that, or what it points out.
function placeTip(mark) {
  const boxes = [mark, ...outlined(), ...all(".call")].map((each) => each.getBoundingClientRect());
  const [own, height, width] = [boxes[0], tip.offsetHeight, tip.offsetWidth];
  const within = (value, most) => Math.max(0, Math.min(value, most));
  const tops = [own.bottom + REACH, own.bottom + 3 * REACH, Math.max(...boxes.map((box) => box.bottom)) + REACH];
  tops.push(Math.min(...boxes.map((box) => box.top)) - height - REACH, innerHeight);
  const spots = [own.left, own.left - width - REACH, 0, innerWidth].flatMap((x) =>
    tops.map((y) => [within(x, document.documentElement.clientWidth - width), within(y, innerHeight - height)]),
  );
  const hidden = ([x, y]) =>
    boxes.filter((box) => box.right > x && box.left < x + width && box.bottom > y && box.top < y + height).length;
  const [x, y] = spots.reduce((best, spot) => (hidden(spot) < hidden(best) ? spot : best));
  Object.assign(tip.style, { left: `${x}px`, top: `${y}px` });
}

function setPin(owner) {
  pin = owner;
  outline(owner);
  tip.textContent = "";
  timeline.classList.remove("compact");
  pinned.hidden = !owner;
  next.hidden = !(owner?.matches("data") && owner.parentNode.children.length > 1);
  pinned.lastChild.textContent = owner?.dataset.tip ?? "";
}

// Each name gets a row of its own, where it hides nothing.
function callOut(mark) {
  const row = Object.assign(document.createElement("div"), { className: "row calls" });
  row.innerHTML = '<span class="label"></span><div class="lane"></div>';
  row.lastChild.append(placed("call", startOf(mark), mark.dataset.name));
  mark.closest(".row").after(row);
}

// Brings everything that `owner` points out into view, between the ruler and the pinned text.
function goTo(owner) {
  setPin(owner);
  const marks = outlined();
  const [from, to] = [Math.min(...marks.map(startOf)), Math.max(...marks.map(endOf))];
  const margin = Math.max((to - from) / 4, (LEAST_CONTEXT - (to - from)) / 2);
  const named = marks.filter((mark) => mark.dataset.name);
  if (named.length <= MOST_CALLED) named.reverse().forEach(callOut);
  show(from - margin, to + margin);
  const extent = () => {
    const boxes = [...marks, ...all(".call")].map((mark) => mark.getBoundingClientRect());
    const titles = marks.map((mark) => mark.closest(".track").getBoundingClientRect().top);
    return [Math.min(...titles), Math.max(...boxes.map((box) => box.bottom)) + REACH];
  };
  const room = innerHeight - head.offsetHeight - pinned.offsetHeight;
  timeline.classList.toggle("compact", extent()[1] - extent()[0] > room);
  scrollBy(0, extent()[0] - head.offsetHeight);
}

// The pointer and the keys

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

function choose(mark) {
  if (mark?.matches(".flag")) goTo(mark);
  else setPin(mark === pin ? null : mark);
}

function drag({ clientX }) {
  selection.style.left = `${Math.min(dragStart, clientX) - canvas.getBoundingClientRect().left}px`;
  selection.style.width = `${Math.abs(clientX - dragStart)}px`;
}

function drop(event) {
  if (dragStart === null) return;
  const [left, right] = [dragStart, event.clientX].sort((a, b) => a - b);
  dragStart = null;
  selection.style.width = 0;
  if (right - left <= REACH) return choose(nearestMark(event));
  // An MFMA that the drag touches is shown whole.
  const [from, to] = [cycleAt(left), cycleAt(right)];
  const touched = labelled.filter(({ mark, start, end }) => end > from && start < to && mark.matches(".mfma"));
  show(Math.min(from, ...touched.map(({ start }) => start)), Math.max(to, ...touched.map(({ end }) => end)));
}

function zoomByWheel(event) {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoomBy(2 ** (-event.deltaY / 200), cycleAt(event.clientX));
}

function press(event) {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === "Escape") setPin(null);
  else if (event.key === "Enter" && event.target.matches(".mark")) choose(event.target);
  else if (direction && !event.altKey && !event.metaKey) {
    event.preventDefault();
    chart.scrollLeft += (direction * chart.clientWidth) / 4;
  }
}

if (timeline) {
  // A browser holds the observer back while a notebook's frame is hidden or off screen.
  redraw();
  new ResizeObserver(redraw).observe(scale);
  chart.addEventListener("scroll", redraw);
  addEventListener("scroll", () => explain(null), { capture: true });
  pan.addEventListener("input", () => (chart.scrollLeft = pan.value * (chart.scrollWidth - chart.clientWidth)));
  for (const area of [scale, canvas]) {
    area.addEventListener("mousedown", (event) => (dragStart = event.button ? null : event.clientX));
    area.addEventListener("mousemove", (event) => (dragStart === null ? explain(nearestMark(event)) : drag(event)));
    area.addEventListener("wheel", zoomByWheel, { passive: false });
  }
  canvas.addEventListener("mouseleave", () => explain(null));
  // After the scrolling that the focus causes.
  canvas.addEventListener("focusin", ({ target }) => requestAnimationFrame(() => explain(target)));
  canvas.addEventListener("focusout", () => explain(null));
  addEventListener("mouseup", drop);
  addEventListener("keydown", press);
  pinned.firstChild.addEventListener("click", () => setPin(null));
  for (const button of all("[data-zoom]")) {
    const factor = Number(button.dataset.zoom);
    button.addEventListener("click", () => (factor ? zoomBy(factor) : show(0, span)));
  }
  for (const button of all("button:has(data)")) button.addEventListener("click", () => goTo(button.firstElementChild));
  next.addEventListener("click", () => goTo(pin.nextElementSibling ?? pin.parentNode.firstElementChild));
}
