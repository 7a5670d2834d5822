/**
 * The types of `report/data.rs`. A `Text` is a place in `texts`.
 * @typedef {number} Text
 * @typedef {{outcome: Text, gist: Text, verdict: string, ranks: [Text, Text, Text][], diagnosis: Text}} Result
 * @typedef {{label: string, facts: string[], rerun: string}} Platform
 * @typedef {{title: string, versions: string[], missed_check: boolean, disputed?: boolean, upstream: string | null, workaround: string | null, releases: string[]}} Bug
 * @typedef {{id: string, description: Text, filter: string, section?: string, bugs?: Bug[], cells: (number | null)[], reproducer: Text[], twin?: string}} Scenario
 * @typedef {{version: string, texts: string[], results: Result[], verdicts: [string, string][], platforms: Platform[], scenarios: Scenario[]}} Data
 * @typedef {Scenario & {results: (Result | undefined)[], words: string}} Row
 */

const PAGE_SIZE = 100;

/** @param {string} selector */
const one = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const form = one("#filters");
const dialog = /** @type {HTMLDialogElement} */ (one("#detail"));
const grid = one("#grid tbody");

/** @type {Data} */
const data = JSON.parse(one("#data").textContent ?? "");
const { texts, platforms } = data;
const verdictNames = new Map(data.verdicts);

const cellsById = new Map(data.scenarios.map(({ id, cells }) => [id, cells]));

/** @type {Row[]} A CUDA scenario's row shows its twin on the HIP platforms, and the reverse. */
const rows = data.scenarios.map((scenario) => {
  const twins = cellsById.get(scenario.twin ?? "") ?? [];
  const results = scenario.cells.map((cell, column) => data.results[cell ?? twins[column] ?? -1]);
  const outcomes = new Set(results.map((result) => result ? texts[result.outcome] : ""));
  const words = [scenario.id, texts[scenario.description], ...outcomes].join("\n").toLowerCase();
  return { ...scenario, results, words };
});

/**
 * Strings become text nodes, so nothing from a run is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {(Node | string)[]} children
 */
function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** The whole state of the page is in the fragment of its address. */
const state = () => new URLSearchParams(location.hash.slice(1));

/** @param {Record<string, string | string[]>} changes An empty value is left out. */
function navigate(changes) {
  const next = state();
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const each of [value].flat().filter(Boolean)) next.append(name, each);
  }
  history.replaceState(null, "", `#${next}`);
}

/** @param {Record<string, string | string[]>} changes */
function refilter(changes) {
  navigate({ page: "", ...changes });
  drawGrid();
}

/** @param {Row} row */
const areaOf = (row) => row.id.split("/", 2).join("/");

/** @param {Row} row */
const functionOf = (row) => row.id.split("/")[2] ?? "";

/**
 * A link to all that the page knows of a function or a scenario.
 * @param {string} name
 * @param {string} text
 */
function explaining(name, text = name) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    navigate({ explain: name, id: "", platform: "" });
    drawDetail();
  };
  return make("a", { href: `#${new URLSearchParams({ explain: name })}`, onclick }, text);
}

/** @param {string | null} label */
const columnOf = (label) => platforms.findIndex((platform) => platform.label === label);

/**
 * A platform that skipped a scenario, or never tried it, has shown nothing about it.
 * @param {Row} row
 * @param {number[]} columns
 */
function outcomesOf(row, columns) {
  const results = columns.flatMap((column) => row.results[column] ?? []);
  const ran = results.filter((result) => !["skipped", "unmeasured"].includes(result.verdict));
  return new Set(ran.map((result) => result.gist));
}

/**
 * @param {URLSearchParams} filters
 * @param {number[]} columns
 */
function matchingRows(filters, columns) {
  const words = (filters.get("q") ?? "").toLowerCase().split(/\s+/);
  const [area, verdict, differs] = ["area", "verdict", "differs"].map((name) => filters.get(name));
  const [only, on] = ["only", "on"].map((name) => columnOf(filters.get(name)));
  const others = columns.filter((column) => column !== only);
  const judged = on < 0 ? columns : [on];
  return rows.filter((row) =>
    columns.some((column) => row.cells[column] !== null) &&
    words.every((word) => row.words.includes(word)) &&
    (!area || `${row.id}/`.startsWith(`${area}/`)) &&
    (!verdict || judged.some((column) => data.results[row.cells[column] ?? -1]?.verdict === verdict)) &&
    (!differs || outcomesOf(row, columns).size > 1) &&
    (only < 0 || outcomesOf(row, others).size === 1 && outcomesOf(row, [only, ...others]).size === 2)
  );
}

function drawGrid() {
  const filters = state();
  const hidden = filters.getAll("hide");
  const chosen = [...platforms.keys()].filter((column) => !hidden.includes(platforms[column].label));
  const matching = matchingRows(filters, chosen);
  const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, parseInt(filters.get("page") ?? "") || 1));
  const start = (page - 1) * PAGE_SIZE;
  const shown = matching.slice(start, start + PAGE_SIZE);
  const columns = chosen.filter((column) => shown.some((row) => row.results[column]));

  const labels = ["Scenario", ...columns.map((column) => platforms[column].label)];
  one("#grid thead").replaceChildren(make("tr", {}, ...labels.map((label) => make("th", { scope: "col" }, label))));
  grid.replaceChildren(...shown.map((row) => drawRow(row, columns)));
  grid.querySelector("button")?.setAttribute("tabindex", "0");
  one("#scroller").scrollTop = 0;

  const where = filters.get("verdict") && filters.get("on") ? `, by the verdict on ${filters.get("on")}` : "";
  one("#count").textContent = shown.length
    ? `${start + 1}–${start + shown.length} of ${matching.length} scenarios${where}`
    : "No scenario matches.";
  for (const [name, target] of Object.entries({ previous: page - 1, next: page + 1 })) {
    // Not `disabled`, which would drop the focus on reaching the last page.
    const isPage = target >= 1 && target <= pages;
    Object.assign(one(`#${name}`), {
      ariaDisabled: String(!isPage),
      className: isPage ? "" : "quiet",
      onclick: () => isPage && refilter({ page: String(target) }),
    });
  }
}

/**
 * @param {Row} row
 * @param {number[]} columns
 */
function drawRow(row, columns) {
  const cells = columns.map((column) => {
    const result = row.results[column];
    if (!result) return make("td", {});
    const outcome = texts[result.outcome];
    const title = `${outcome}: ${verdictNames.get(result.verdict) ?? "no verdict"}`;
    const onclick = () => {
      navigate({ id: row.cells[column] === null ? row.twin ?? "" : row.id, platform: platforms[column].label });
      drawDetail();
    };
    const className = `verdict ${result.verdict}`;
    const button = make("button", { className, title, ariaLabel: title, tabIndex: -1, onclick }, outcome);
    const [finding] = texts[result.diagnosis].split("\n");
    return make("td", {}, button, ...finding ? [make("small", {}, `misfire check: ${finding}`)] : []);
  });
  const fault = row.id.split("/").slice(3).join("/");
  const links = fault ? [explaining(functionOf(row)), explaining(row.id, fault)] : [explaining(row.id)];
  // The keyboard reaches them through a cell, so that the grid stays one stop.
  for (const link of links) link.tabIndex = -1;
  const name = make("code", {}, ...fault ? [`${areaOf(row)}/`, links[0], "/", links[1]] : links);
  const heading = make("th", { scope: "row", title: texts[row.description] }, name);
  return make("tr", { className: outcomesOf(row, columns).size > 1 ? "differs" : "" }, heading, ...cells);
}

/**
 * @param {string} title
 * @param {string} text
 */
function copyable(title, text) {
  const block = make("pre", {}, text);
  const button = make("button", { type: "button", ariaLabel: `Copy: ${title}` }, "Copy");
  button.onclick = async () => {
    getSelection()?.selectAllChildren(block);
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  };
  return [make("h3", {}, title, button), block];
}

/** @param {Bug} bug */
function drawBug({ title, versions, missed_check, disputed, upstream, workaround, releases }) {
  const source = upstream?.startsWith("https://") ? make("a", { href: upstream }, upstream) : upstream;
  return make(
    "p",
    {},
    `${missed_check ? "Missed check" : disputed ? "Disputed bug" : "Known bug"}: ${title} (${versions.join(", ")}). `,
    ...releases.map((span) => `In ${span}. `),
    ...workaround ? [`Way round: ${workaround}. `] : [],
    ...source ? [source] : [],
  );
}

/** @param {Row} row */
function drawOutcomes(row) {
  const ran = [...platforms.keys()].filter((column) => row.results[column]);
  const groups = [...new Set(ran.map((column) => row.results[column]?.outcome))].map((outcome) =>
    ran.filter((column) => row.results[column]?.outcome === outcome)
  );
  const lines = groups.map((columns) => {
    const { outcome, verdict } = /** @type {Result} */ (row.results[columns[0]]);
    const shown = make("code", { className: `verdict ${verdict}` }, texts[outcome]);
    const labels = columns.map((column) => platforms[column].label).join(", ");
    return make("tr", {}, make("th", { scope: "row" }, shown), make("td", {}, labels));
  });
  const heading = make(
    "h3",
    {},
    explaining(row.id),
    make("span", { className: "quiet" }, ` ${texts[row.description]}`),
  );
  return [heading, make("table", {}, ...lines), ...(row.bugs ?? []).map(drawBug)];
}

/** @param {string} name A function or a scenario. */
function drawExplanation(name) {
  const own = rows.filter((row) => row.id === name || functionOf(row) === name);
  if (!own.length) return dialog.close();
  /** @param {Row} row */
  const differs = (row) => outcomesOf(row, [...platforms.keys()]).size > 1;
  /** @param {Row} row */
  const urgency = (row) => 2 * Number(Boolean(row.bugs)) + Number(differs(row));
  own.sort((a, b) => urgency(b) - urgency(a));
  const section = own[0].section ? `MPI 4.1, section ${own[0].section}. ` : "";
  const about = own[0].id === name
    ? functionOf(own[0]) && explaining(functionOf(own[0]), `All about ${functionOf(own[0])}`)
    : `The platforms differ in ${own.filter(differs).length} of ${own.length} scenarios.`;
  dialog.replaceChildren(
    make("button", { type: "button", onclick: () => dialog.close() }, "Close"),
    make("h2", { id: "detail-title" }, name),
    make("p", { className: "quiet" }, section, about),
    ...own.flatMap(drawOutcomes),
  );
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("button")?.focus();
}

function drawDetail() {
  const opened = state();
  if (opened.has("explain")) return drawExplanation(opened.get("explain") ?? "");
  const row = rows.find((row) => row.id === opened.get("id"));
  const column = columnOf(opened.get("platform"));
  const result = row?.results[column];
  if (!row || !result) return dialog.close();
  const { label, facts, rerun } = platforms[column];
  const ranks = result.ranks.flatMap(([outcome, ...evidence], rank) => [
    make("h3", {}, result.ranks.length > 1 ? `Rank ${rank}: ` : "Outcome: ", make("code", {}, texts[outcome])),
    ...evidence.filter((text) => texts[text]).map((text) => make("pre", {}, texts[text])),
  ]);
  const source = row.reproducer.map((line) => `${texts[line]}\n`).join("");
  dialog.replaceChildren(
    make("button", { type: "button", onclick: () => dialog.close() }, "Close"),
    make("h2", { id: "detail-title" }, `${row.id} on ${label}`),
    make("p", {}, `${texts[row.description]} `, explaining(row.id, "On every platform")),
    make("p", { className: "quiet" }, facts.join("; ")),
    make(
      "p",
      {},
      make("code", { className: `verdict ${result.verdict}` }, texts[result.outcome]),
      ` ${verdictNames.get(result.verdict) ?? ""}`,
    ),
    ...texts[result.diagnosis] ? copyable("What misfire check finds", texts[result.diagnosis]) : [],
    ...ranks,
    ...copyable("Rerun", `${rerun} ${row.filter}`),
    ...source ? copyable("Reproducer", source) : [make("p", {}, "This scenario has no reproducer; rerun it instead.")],
  );
  if (!dialog.open) dialog.showModal();
}

function drawChart() {
  const hidden = state().getAll("hide");
  const lines = platforms.flatMap(({ label, facts }, column) => {
    const results = rows.flatMap((row) => data.results[row.cells[column] ?? -1] ?? []);
    const segments = data.verdicts.flatMap(([verdict, name]) => {
      const count = results.filter((result) => result.verdict === verdict).length;
      const title = `${label}: ${count} ${name}`;
      const onclick = () => {
        refilter({ verdict, on: label });
        fillForm();
      };
      const segment = make("button", { className: `verdict ${verdict}`, title, ariaLabel: title, onclick }, `${count}`);
      // The verdict filter does the same by keyboard, without a hundred stops on the way to it.
      segment.tabIndex = -1;
      segment.style.flexGrow = `${count}`;
      return count ? [segment] : [];
    });
    const onchange = () => {
      const others = state().getAll("hide").filter((other) => other !== label);
      refilter({ hide: box.checked ? others : [...others, label] });
    };
    const box = make("input", { type: "checkbox", checked: !hidden.includes(label), onchange });
    return [
      make("label", { title: facts.join("\n") }, box, ` ${label}`),
      make("div", { className: "bar" }, ...segments),
      make("span", { className: "quiet" }, `${results.length}`),
    ];
  });
  one("#chart").replaceChildren(...lines);
}

const fields = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name]")]);

function fillForm() {
  for (const field of fields) {
    const value = state().get(field.name) ?? "";
    Object.assign(field, field.type === "checkbox" ? { checked: Boolean(value) } : { value });
  }
}

/** @param {KeyboardEvent} event */
function moveInGrid(event) {
  const cell = /** @type {HTMLElement} */ (event.target).closest("td");
  if (!cell || event.altKey || event.ctrlKey || event.metaKey) return;
  const line = /** @type {HTMLTableRowElement} */ (cell.parentElement);
  const across = [...line.querySelectorAll("button")];
  const down = [...grid.querySelectorAll(`tr > :nth-child(${cell.cellIndex + 1}) > button`)];
  /** @type {(list: Element[], by: number) => Element} */
  const step = (list, by) => {
    const from = list.findIndex((button) => cell.contains(button));
    return list[Math.min(list.length - 1, Math.max(0, from + by))];
  };
  /** @type {Record<string, [Element[], number]>} */
  const moves = {
    ArrowLeft: [across, -1],
    ArrowRight: [across, 1],
    Home: [across, -Infinity],
    End: [across, Infinity],
    ArrowUp: [down, -1],
    ArrowDown: [down, 1],
    PageUp: [down, -20],
    PageDown: [down, 20],
  };
  if (!(event.key in moves)) return;
  event.preventDefault();
  /** @type {HTMLElement} */ (step(...moves[event.key])).focus();
}

function drawAll() {
  drawChart();
  fillForm();
  drawGrid();
  drawDetail();
}

/**
 * @param {string} name
 * @param {string[][]} choices Each a value, and its text if that differs.
 */
function offer(name, choices) {
  one(`[name=${name}]`).append(...choices.map(([value, text]) => make("option", { value }, text ?? value)));
}

offer("area", [...new Set(rows.flatMap((row) => [row.id.split("/")[0], areaOf(row)]))].map((area) => [area]));
offer("verdict", data.verdicts);
offer("only", platforms.map(({ label }) => [label]));
one("#totals").textContent = `${rows.length} scenarios on ${platforms.length} platforms, by misfire ${data.version}`;
one("#legend").append(...data.verdicts.map(([key, name]) => make("span", { className: `verdict ${key}` }, name)));

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  const { name, type, checked, value } = /** @type {HTMLInputElement} */ (event.target);
  refilter({ [name]: type === "checkbox" ? (checked ? "1" : "") : value, ...name === "verdict" && { on: "" } });
});
one("#clear").onclick = () => {
  history.replaceState(null, "", "#");
  drawAll();
};
grid.onkeydown = moveInGrid;
// The grid is one stop for the Tab key: the cell that was last visited.
grid.addEventListener("focusin", (event) => {
  grid.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  /** @type {HTMLElement} */ (event.target).tabIndex = 0;
});
dialog.onclose = () => dialog.open || navigate({ id: "", platform: "", explain: "" });
document.onkeydown = (event) => {
  if (event.key !== "/" || dialog.open || document.activeElement === fields[0]) return;
  event.preventDefault();
  fields[0].focus();
};
addEventListener("hashchange", drawAll);
drawAll();
