"use strict";
// Sorts and filters every row, but lays out only those that the reader has asked to see.
const table = document.querySelector("table");
const body = table.tBodies[0];
const headings = [...table.tHead.rows[0].cells];
const [filter, shown, more, all] = ["filter", "status", "more", "all"].map((id) => document.getElementById(id));
const step = Number(table.dataset.atFirst);
const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const spelled = (count) => count.toLocaleString("en");

const rows = [...body.rows, ...document.querySelector("template").content.children].map((element) => ({
  element,
  name: folded([...element.querySelectorAll("th")].map((cell) => cell.textContent).join(" ")),
}));
let sorted = rows;
let limit = step;

function show() {
  const wanted = filter.value.trim();
  const words = folded(wanted).split(/\s+/);
  const found = sorted.filter((row) => words.every((word) => row.name.includes(word)));
  body.replaceChildren(...found.slice(0, limit).map((row) => row.element));
  const matching = wanted ? ` that match “${wanted}”` : "";
  shown.textContent = `Showing ${spelled(body.rows.length)} of ${spelled(found.length)} rows${matching}.`;
  more.hidden = all.hidden = found.length <= limit;
}

function sortBy(heading) {
  const isText = heading.classList.contains("name");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = rows.map((row) => {
    const cell = row.element.cells[heading.cellIndex];
    return { row, key: isText ? cell.textContent : parseFloat(cell.dataset.value) };
  });
  // A missing number comes last either way.
  const compare = isText
    ? (a, b) => sign * collator.compare(a.key, b.key)
    : (a, b) => isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) || 0;
  sorted = keyed.sort(compare).map(({ row }) => row);
  showUpTo(step);
}

function showUpTo(count) {
  limit = count;
  show();
}

headings.forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
filter.addEventListener("input", () => showUpTo(step));
more.addEventListener("click", () => showUpTo(limit + step));
all.addEventListener("click", () => showUpTo(rows.length));
filter.hidden = false;
show();
