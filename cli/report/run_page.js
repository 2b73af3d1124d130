const iterations = report.runs.flatMap(run => run.iterations);
const rules = report.rules.map((rule, index) => ({ ...rule, index, seconds: rule.search_seconds + rule.apply_seconds }));
// Where all rules are from one file, an unnamed one goes by its line alone.
if (new Set(rules.map(rule => rule.place?.file)).size === 1 && rules[0].place) {
  const prefix = `${rules[0].place.file.split("/").pop()}:`;
  for (const rule of rules) if (rule.name.startsWith(prefix)) rule.name = `line ${rule.name.slice(prefix.length)}`;
}

const rowsAdded = sum(rules, rule => rule.rows_added);
const growers = rules.filter(rule => rule.rows_added > 0).sort((a, b) => b.rows_added - a.rows_added);
const coloured = growers.slice(0, COLOURS.length);
coloured.forEach((rule, rank) => { rule.colour = COLOURS[rank]; });

function heading() {
  const files = [...new Set(report.runs.filter(run => run.place).map(run => run.place.file.split("/").pop()))];
  const limits = [...new Set(report.runs.map(run => run.stop_reason))].filter(reason => /limit|cancelled/.test(reason));
  const advice = report.runs.findLast(run => run.advice)?.advice;
  const facts = [counted(iterations.length, "iteration"), `${whole(most(iterations.map(step => step.rows)))} rows at the most`,
    counted(sum(iterations, step => step.matches), "match", "matches"), `${report.seconds.toFixed(2)} s on ${counted(report.threads, "thread")}`];
  if (report.serial_share !== null) facts.push(`${(100 * report.serial_share).toFixed(0)}% serial`);
  return [
    html("h1", {}, files.join(", ") || "No schedule ran"),
    html("p", { class: "dim" }, facts.join(" \u00b7 ")),
    limits.length ? html("p", { class: "bad" }, `Stopped early: ${limits.join(", ").replaceAll("_", " ")}`) : null,
    advice ? html("p", { class: "bad" }, advice) : null,
    report.error ? html("p", { class: "bad" }, `Error: ${report.error}`) : null,
  ];
}

// The fewest rules that added four fifths of the rows.
function culprits() {
  const few = [];
  for (const rule of growers) if (sum(few, other => other.rows_added) < 0.8 * rowsAdded) few.push(rule);
  if (few.length === 0) return null;
  const share = Math.floor(100 * sum(few, rule => rule.rows_added) / rowsAdded);
  const lines = few.slice(0, COLOURS.length).map(rule =>
    html("div", { class: "culprit" }, swatch(rule.colour), `${Math.round(100 * rule.rows_added / rowsAdded)}% ${rule.name}`, html("code", {}, rule.text)));
  return html("div", { id: "culprits" },
    html("h2", {}, `${few.length} of ${counted(rules.length, "rule")} added ${share}% of the rows`), lines);
}

// A long run is drawn in bins of several iterations.
const BIN = Math.max(1, Math.ceil(iterations.length / 120));
const bins = Array.from({ length: Math.ceil(iterations.length / BIN) }, (_, i) => iterations.slice(i * BIN, (i + 1) * BIN));
const binName = i => BIN === 1 ? `iteration ${i + 1}` : `iterations ${i * BIN + 1} to ${i * BIN + bins[i].length}`;
const binWidth = (PLOT.right - PLOT.left) / bins.length;
const binMiddle = i => PLOT.left + (i + 0.5) * binWidth;

function chart(title, ticks, marks, series) {
  const every = Math.ceil(bins.length / 11);
  return html("section", {}, html("h2", {}, title),
    svg("svg", { viewBox: "0 0 360 212", role: "img", "aria-label": title },
      ticks.map(([fraction, label]) => [
        svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: height(fraction), y2: height(fraction) }),
        svg("text", { x: PLOT.left - 6, y: height(fraction) + 4, "text-anchor": "end" }, label)]),
      bins.map((_, i) => i % every ? null : svg("text", { x: binMiddle(i), y: 193, "text-anchor": "middle" }, `${i * BIN + 1}`)),
      svg("text", { x: (PLOT.left + PLOT.right) / 2, y: 208, "text-anchor": "middle" }, "iteration"), marks),
    html("div", { class: "legend" }, series.map(one => html("span", {}, swatch(one.colour), one.name))));
}

function curves(title, series) {
  const values = series.map(one => bins.map(bin => most(bin.map(one.value))));
  const decades = Math.max(1, Math.ceil(Math.log10(Math.max(1, most(values.flat())))));
  const y = value => height(Math.log10(Math.max(1, value)) / decades);
  const ticks = Array.from({ length: decades + 1 }, (_, power) => [power / decades, brief(10 ** power)]);
  return chart(title, ticks, series.map((one, s) => [
    svg("polyline", { fill: "none", stroke: one.colour, "stroke-width": 2, points: values[s].map((value, i) => `${binMiddle(i)},${y(value)}`).join(" ") }),
    ...values[s].map((value, i) => svg("circle", { cx: binMiddle(i), cy: y(value), r: bins.length > 40 ? 1 : 3, fill: one.colour },
      svg("title", {}, `${binName(i)}: ${whole(value)} ${one.name}`)))]), series);
}

// With `asShares`, every bar is as high as the chart.
function bars(title, series, asShares) {
  const values = bins.map(bin => series.map(one => sum(bin, one.value)));
  const totals = values.map(parts => sum(parts, part => part));
  const step = 10 ** Math.floor(Math.log10(most(totals) || 1));
  const top = Math.ceil((most(totals) || 1) / step) * step;
  const ticks = [0, 0.25, 0.5, 0.75, 1].map(fraction => [fraction, asShares ? `${100 * fraction}%` : brief(fraction * top)]);
  return chart(title, ticks, values.map((parts, i) => {
    let below = 0;
    return parts.map((part, s) => {
      const size = part / (asShares ? totals[i] : top);
      below += size;
      return part > 0 ? svg("rect", { x: binMiddle(i) - 0.4 * binWidth, width: 0.8 * binWidth, y: height(below), height: height(0) - height(size), fill: series[s].colour },
        svg("title", {}, `${binName(i)}, ${series[s].name}: ${brief(part)}`)) : null;
    });
  }), series);
}

function charts() {
  const addedBy = isCounted => step => sum(step.rules, part => isCounted(rules[part.rule]) ? part.rows_added : 0);
  const byRule = coloured.map(rule => ({ name: rule.name, colour: rule.colour, value: addedBy(other => other === rule) }));
  if (growers.length > coloured.length) byRule.push({ name: "the others", colour: GREY, value: addedBy(rule => !rule.colour) });
  const phases = [["search", "#4b5d8c"], ["apply", "#8c9fcf"], ["rebuild", GREY]];
  return html("div", { id: "charts" },
    curves("Size of the e-graph", [{ name: "rows", colour: "#4b5d8c", value: step => step.rows }, { name: "classes", colour: GREY, value: step => step.classes }]),
    bars("Who added the rows", byRule, true),
    bars("Milliseconds by phase", phases.map(([name, colour]) => ({ name, colour, value: step => 1000 * step[`${name}_seconds`] })), false));
}

const wholeIfKnown = number => number === null ? "" : whole(number);

function cycles() {
  const found = report.runs.findLast(run => run.cycles)?.cycles;
  if (!found) return null;
  const line = cycle => cycle.length === 1 ? `${rules[cycle[0]].name} feeds itself` : [...cycle, cycle[0]].map(index => rules[index].name).join(" \u2192 ");
  return html("div", { id: "cycles" }, html("h2", {}, "What keeps it growing"),
    html("p", { class: "dim" }, "In each cycle, a rule makes what the next one matches. The first adds the most rows, but may live off another."),
    found.map(cycle => html("div", { class: "culprit" }, line(cycle), cycle.length === 1 ? html("code", {}, rules[cycle[0]].text) : null)));
}

function idleTable(idle) {
  const why = answer => answer ? html("details", {},
    html("summary", {}, html("strong", {}, answer.reason.replace("_", " ")), `: ${answer.cause}`), html("div", {}, html("pre", { class: "marked" }, answer.text))) : "";
  return html("table", { id: "idle" },
    html("thead", {}, html("tr", {}, ["Rule", "Searches", "Before conditions"].map(name => html("th", {}, name)), html("th", { class: "words" }, "Why"))),
    html("tbody", {}, idle.map(rule => html("tr", {}, ruleCell(rule), html("td", {}, whole(rule.searches)),
      html("td", {}, wholeIfKnown(rule.matches_before_conditions)), html("td", { class: "words why" }, why(rule.why_not))))));
}

function ruleCell(rule) {
  return html("td", {}, html("details", {},
    html("summary", {}, rule.colour ? swatch(rule.colour) : null, html("span", { class: "name" }, rule.name), html("code", {}, rule.text)),
    html("div", {}, html("p", { class: "dim" }, where(rule.place)), html("pre", {}, rule.text),
      html("p", { class: "dim" }, "Join plan"), html("pre", { class: "plan" }, rule.plan.map((line, i) => `${i + 1}. ${line}`).join("\n") || "It reads no table."))));
}

function ruleTable(fired) {
  const columns = [["Rule", "index"], ["Rows added", "rows_added", whole], ["Searches", "searches", whole],
    ["Before conditions", "matches_before_conditions", wholeIfKnown], ["Matches", "matches", whole], ["Unions", "unions", whole],
    ["Search ms", "search_seconds", milliseconds], ["Apply ms", "apply_seconds", milliseconds], ["Total ms", "seconds", milliseconds]];
  const highest = Object.fromEntries(columns.map(([, key]) => [key, most(fired.map(rule => rule[key])) || 1]));
  const bar = fraction => `background:linear-gradient(to left, #8c9fcf55 ${100 * fraction}%, transparent 0)`;
  const rows = new Map(fired.map(rule => [rule, html("tr", {}, ruleCell(rule),
    columns.slice(1).map(([, key, show]) => html("td", { style: bar(rule[key] / highest[key]) }, show(rule[key]))))]));
  const body = html("tbody", {});
  const headers = columns.map(([name]) => html("th", { scope: "col" }, html("button", {}, name)));
  const sortBy = column => {
    const key = columns[column][1];
    const was = headers[column].getAttribute("aria-sort");
    const ascends = was ? was === "descending" : column === 0;
    headers.forEach(header => header.removeAttribute("aria-sort"));
    headers[column].setAttribute("aria-sort", ascends ? "ascending" : "descending");
    for (const rule of [...fired].sort((a, b) => (ascends ? 1 : -1) * (a[key] - b[key]))) body.append(rows.get(rule));
  };
  headers.forEach((header, column) => header.addEventListener("click", () => sortBy(column)));
  sortBy(1);
  return html("div", { class: "scroll" }, html("table", { id: "rules" }, html("thead", {}, html("tr", {}, headers)), body));
}

function runTable() {
  const placements = run => [...new Set(run.iterations.map(step =>
    `${step.backend}${step.placement === "host" ? "" : `, ${step.placement.replace("_", " ")}`}${step.placement_reason ? `: ${step.placement_reason}` : ""}`))];
  const seconds = step => step.search_seconds + step.apply_seconds + step.rebuild_seconds;
  return html("div", { class: "scroll" }, html("table", { id: "runs" },
    html("thead", {}, html("tr", {}, ["Command", "Iterations", "Rows after", "ms"].map(name => html("th", {}, name)),
      ["Stop reason", "Back end"].map(name => html("th", { class: "words" }, name)))),
    html("tbody", {}, report.runs.map(run => html("tr", {},
      [where(run.place), whole(run.iterations.length), run.iterations.length ? whole(run.iterations.at(-1).rows) : "", milliseconds(sum(run.iterations, seconds))].map(cell => html("td", {}, cell)),
      html("td", { class: "words" }, run.stop_reason.replace("_", " ")),
      html("td", { class: "words" }, placements(run).map(line => html("div", {}, line))))))));
}

const fired = rules.filter(rule => rule.matches > 0);
const idle = rules.filter(rule => rule.matches === 0);
const ranOnDevice = iterations.some(step => step.placement !== "host");
build(document.querySelector("main"), {}, [
  heading(), culprits(), cycles(), iterations.length ? charts() : null,
  fired.length ? [html("h2", {}, "Rules"),
    html("p", { class: "dim" }, "Click a heading to sort, or a rule for its join plan. Rows are counted as they are added, before equal ones merge.",
      ranOnDevice ? " A device works on all rules at once, so its time is in the chart and not in this table." : null), ruleTable(fired)] : null,
  html("h2", {}, `${counted(idle.length, "rule")} never fired`),
  idle.length ? idleTable(idle) : null,
  report.runs.length ? [html("h2", {}, "Runs"), runTable()] : null,
]);
