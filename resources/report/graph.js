
// The graph of a model's report. The rows of the operator and tensor tables tell where each entity is drawn.

function startGraph(stage) {
  const overlay = byId("overlay");
  const details = byId("details");
  const entity = (row) => ({ row, subgraph: row.id.split(":")[1], box: row.dataset.box?.split(" ").map(Number) });
  const drawn = [...entityRows.values()].filter((row) => row.dataset.box).map(entity);
  const sizes = new Map();
  const view = { x: 0, y: 0, zoom: 1 }; // x and y are at the middle of the stage
  let subgraph, chosen;
  let hits = [];
  let hit = 0;

  function moveTo(x, y, zoom = view.zoom) {
    const [width, height] = sizes.get(subgraph);
    const clamp = (value, most) => Math.max(0, Math.min(most, value));
    Object.assign(view, { x: clamp(x, width), y: clamp(y, height), zoom });
    const [across, down] = [stage.clientWidth / zoom, stage.clientHeight / zoom];
    for (const svg of [overlay, ...byId("sg:" + subgraph).querySelectorAll("svg")])
      svg.setAttribute("viewBox", [view.x - across / 2, view.y - down / 2, across, down].join(" "));
    byId("zoom-actual").textContent = (zoom * 100).toFixed(zoom < 0.1 ? 1 : 0) + "%";
  }

  function fittingZoom() {
    const [width, height] = sizes.get(subgraph);
    return Math.min(1.5, stage.clientWidth / width, stage.clientHeight / height);
  }

  function zoomBy(factor, [x, y] = [view.x, view.y]) {
    const zoom = Math.max(Math.min(fittingZoom(), 0.5), Math.min(8, view.zoom * factor));
    const kept = view.zoom / zoom;
    moveTo(x + (view.x - x) * kept, y + (view.y - y) * kept, zoom);
  }

  function fit() {
    const [width, height] = sizes.get(subgraph);
    moveTo(width / 2, height / 2, fittingZoom());
  }

  function placeOf(event) {
    const { x, y, width, height } = stage.getBoundingClientRect();
    return [view.x + (event.clientX - x - width / 2) / view.zoom, view.y + (event.clientY - y - height / 2) / view.zoom];
  }

  function drawMarks() {
    overlay.replaceChildren();
    for (const marked of [...hits, chosen]) {
      if (marked?.subgraph !== subgraph || !marked.box) continue;
      const [x, y, width, height] = marked.box;
      const ring = overlay.appendChild(document.createElementNS(overlay.namespaceURI, "rect"));
      const attributes = { x: x - 3, y: y - 3, width: width + 6, height: height + 6, rx: 8 };
      for (const [name, value] of Object.entries(attributes)) ring.setAttribute(name, value);
      ring.classList.toggle("chosen", marked === chosen);
    }
  }

  /** A graph that is unreadable as a whole starts at its top. */
  function show(id) {
    if (id === subgraph) return;
    byId("subgraph").value = subgraph = id;
    for (const drawing of stage.querySelectorAll(".drawing")) drawing.hidden = drawing.id !== "sg:" + id;
    const svg = byId("sg:" + id).querySelector("svg");
    sizes.set(id, ["width", "height"].map((side) => Number(svg.getAttribute(side))));
    const [width] = sizes.get(id);
    const first = drawn.find((each) => each.subgraph === id);
    if (fittingZoom() > 0.6 || !first) fit();
    else moveTo(width <= stage.clientWidth ? width / 2 : first.box[0] + first.box[2] / 2, stage.clientHeight / 2, 1);
    drawMarks();
  }

  function choose(target) {
    chosen = target;
    details.hidden = !chosen;
    details.replaceChildren();
    document.querySelector("#arena .chosen")?.classList.remove("chosen");
    if (chosen) {
      linkReferences(chosen.row);
      const { headings } = chosen.row;
      for (const cell of chosen.row.cells) {
        const value = element("dd", {}, ...cell.cloneNode(true).childNodes);
        if (cell.textContent) details.append(element("dt", {}, headings[cell.cellIndex].textContent), value);
      }
      document.querySelector(`#arena [data-ref="${chosen.row.id}"]`)?.classList.add("chosen");
    }
    drawMarks();
  }

  function reveal(target) {
    show(target.subgraph);
    choose(target);
    if (!target.box) return;
    const [x, y, width, height] = target.box;
    moveTo(x + width / 2, y + height / 2, Math.max(view.zoom, 1));
  }

  function follow(ref) {
    if (ref.startsWith("sg:")) show(ref.slice(3));
    else reveal(entity(byId(ref)));
    byId("graph").scrollIntoView();
  }

  function stepHits(step) {
    hit = (hit + step + hits.length) % hits.length || 0;
    const none = byId("search").value.trim() ? "No match" : "";
    byId("matches").textContent = hits.length ? `${hit + 1} of ${hits.length}` : none;
    if (hits.length) reveal(hits[hit]);
    else choose();
    stage.scrollIntoView({ block: "nearest" });
  }

  /** By reference, type and name; each card counts once. */
  function search(query) {
    const matches = matcher(query);
    const cards = new Map();
    for (const each of query.trim() ? drawn : []) {
      const cells = [...each.row.cells].slice(0, each.row.id.startsWith("op") ? 3 : 2);
      each.words ??= cells.map((cell) => cell.textContent).join(" ").toLowerCase();
      const card = `${each.subgraph} ${each.box}`;
      if (matches(each.words) && !cards.has(card)) cards.set(card, each);
    }
    hits = [...cards.values()].sort((a, b) => a.subgraph - b.subgraph || a.box[1] - b.box[1]);
    hit = 0;
    stepHits(0);
  }

  /** A card lists the operators that are folded into it too, and they run first. */
  function entityAt([x, y]) {
    const isUnder = ({ box: [left, top, width, height] }) => x >= left && x <= left + width && y >= top && y <= top + height;
    const under = drawn.filter((each) => each.subgraph === subgraph && isUnder(each));
    return under.findLast((each) => each.row.id.startsWith("op")) ?? under[0];
  }

  let drag;
  stage.onpointerdown = (event) => {
    drag = { x: event.clientX, y: event.clientY, from: { ...view }, moved: false };
    stage.setPointerCapture(event.pointerId);
  };
  stage.onpointermove = (event) => {
    if (!drag) return;
    const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
    drag.moved ||= Math.hypot(across, down) > 4;
    if (drag.moved) moveTo(drag.from.x - across / view.zoom, drag.from.y - down / view.zoom);
  };
  stage.onpointerup = (event) => {
    if (drag && !drag.moved) choose(entityAt(placeOf(event)));
  };
  stage.onlostpointercapture = () => (drag = undefined);
  // The plain wheel scrolls the page until the graph is clicked.
  stage.onwheel = (event) => {
    if (event.ctrlKey || event.metaKey) zoomBy(Math.exp(-event.deltaY / 400), placeOf(event));
    else if (document.activeElement === stage) moveTo(view.x + event.deltaX / view.zoom, view.y + event.deltaY / view.zoom);
    else return;
    event.preventDefault();
  };
  stage.onkeydown = (event) => {
    const pan = (across, down) => () => moveTo(view.x + (80 * across) / view.zoom, view.y + (80 * down) / view.zoom);
    const action = {
      ArrowLeft: pan(-1, 0),
      ArrowRight: pan(1, 0),
      ArrowUp: pan(0, -1),
      ArrowDown: pan(0, 1),
      "+": () => zoomBy(1.4),
      "-": () => zoomBy(1 / 1.4),
      Escape: () => choose(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  };
  byId("zoom-in").onclick = () => zoomBy(1.4);
  byId("zoom-out").onclick = () => zoomBy(1 / 1.4);
  byId("zoom-actual").onclick = () => zoomBy(1 / view.zoom);
  byId("zoom-fit").onclick = fit;
  byId("subgraph").onchange = (event) => {
    show(event.target.value);
    choose();
  };
  byId("search").oninput = (event) => search(event.target.value);
  byId("search").onkeydown = (event) => {
    if (event.key === "Enter") stepHits(event.shiftKey ? -1 : 1);
  };
  byId("next").onclick = () => stepHits(1);
  byId("previous").onclick = () => stepHits(-1);
  document.addEventListener("click", (event) => {
    const ref = event.target.matches("a.ref") ? event.target.textContent : event.target.dataset.ref;
    if (!ref) return;
    event.preventDefault();
    follow(ref);
  });
  show(byId("subgraph").value);
  new ResizeObserver(() => moveTo(view.x, view.y)).observe(stage);
}

if (byId("stage")) startGraph(byId("stage"));
