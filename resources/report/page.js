"use strict";
// The theme's switch, and tables that sort and filter. A model's text is only ever read and set as text.

// Only the rows on show stay in the page: thousands of hidden ones make Chromium's layout take minutes.
const entityRows = new Map([...document.querySelectorAll("tr[id]")].map((row) => [row.id, row]));
const byId = (id) => entityRows.get(id) ?? document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

byId("theme").onclick = () => {
  const page = document.documentElement.dataset;
  page.theme = page.theme === "dark" ? "light" : "dark";
};

/** Whether the text has all the words of the query, in any case. */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.includes(word));
}

/** Done as rows come into view, since a large model has hundreds of thousands of references. */
function linkReferences(row) {
  for (const cell of row.querySelectorAll(".refs:not(:has(a))")) {
    const link = (ref) => (byId(ref) ? element("a", { href: "#" + ref, className: "ref" }, ref) : ref);
    cell.replaceChildren(...cell.textContent.split(/( )/).map(link));
  }
}

function enliven(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const page = Number(table.dataset.page);
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  const count = element("span", { className: "faint" });
  const more = element("button", {}, "Show more");
  let shown = page;
  body.replaceChildren();
  for (const row of rows) row.headings = table.tHead.rows[0].cells;

  function refresh() {
    const matches = matcher(filter.value);
    let found = 0;
    body.replaceChildren();
    for (const row of rows) {
      if (filter.value) row.words ??= [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      if (!matches(row.words) || ++found > shown) continue;
      row.hidden = false;
      linkReferences(row);
      body.append(row);
    }
    count.textContent = `${Math.min(found, shown)} of ${found} rows` + (filter.value ? " that match" : "");
    more.hidden = found <= shown;
  }

  function sortBy(heading) {
    const numeric = heading.classList.contains("number");
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = descending ? "descending" : "ascending";
    const key = (cell) => (numeric ? Number(cell.title || -1) : cell.textContent);
    const keys = new Map(rows.map((row) => [row, key(row.cells[heading.cellIndex])]));
    const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    rows.sort((a, b) => compare(keys.get(a), keys.get(b)) * (descending ? -1 : 1));
    refresh();
  }

  filter.oninput = () => {
    shown = page;
    refresh();
  };
  more.onclick = () => {
    shown *= 3;
    refresh();
  };
  for (const heading of table.tHead.rows[0].cells) {
    heading.tabIndex = 0;
    heading.onclick = () => sortBy(heading);
    heading.onkeydown = (event) => event.key === "Enter" && sortBy(heading);
  }
  if (rows.length > 12) table.parentNode.before(element("div", { className: "tools" }, filter, count, more));
  refresh();
}

document.querySelectorAll("table[data-page]").forEach(enliven);
document.body.classList.add("loaded");
