// Kernel sources: around findings, and with the cycles of each line.

const linesOf = (report, file) => report.sources[file]?.trimEnd().split("\n") ?? [];
const faintCell = (text) => html("td", { class: "number faint" }, text);

function excerpt(report, { file, line }) {
  const CONTEXT = 3,
    first = Math.max(1, line - CONTEXT);
  const rows = linesOf(report, file)
    .slice(first - 1, line + CONTEXT)
    .map((text, index) =>
      html("tr", { class: first + index === line && "marked" }, faintCell(String(first + index)), html("td", {}, text)),
    );
  return line > 0 && html("div", { class: "scroll" }, html("table", { class: "source" }, rows));
}

function findingsCard(report) {
  const findings = report.findings.map((finding) =>
    html(
      "div",
      { class: "finding" },
      html(
        "p",
        {},
        html("b", { class: finding.severity }, `${finding.severity}: ${finding.rule} `),
        html("span", { class: "faint" }, `${finding.file}:${finding.line}`),
      ),
      html("p", {}, finding.message),
      excerpt(report, finding),
    ),
  );
  const failures = report.steps
    .filter((step) => step.message && step.status !== "skipped")
    .map((step) =>
      html("div", { class: "finding" }, html("p", {}, html("b", {}, statusLabel(step.status)), ` ${step.message}`)),
    );
  return findings.length + failures.length > 0 && card("findings", "Findings", [], findings, failures);
}

function annotatedSource(report, { file, lines, cycles }) {
  const texts = linesOf(report, file),
    byNumber = new Map(lines.map((line) => [line.line, line]));
  const numbers = unique([...texts.map((_, index) => index + 1), ...byNumber.keys()]).sort((a, b) => a - b);
  const rows = numbers.map((number) => {
    const line = byNumber.get(number),
      waited = line && sum(Object.values(line.stalled));
    return html(
      "tr",
      {},
      html("td", { class: "number" }, line && whole(line.cycles)),
      html("td", {}, line && cycleBar(Math.max(0, line.cycles - waited), line.stalled, cycles)),
      faintCell(number > 0 && String(number)),
      html("td", {}, number > 0 ? texts[number - 1] : "(start-up, and library routines that were not inlined)"),
    );
  });
  return [
    html("div", { class: "scroll" }, html("table", { class: "source" }, rows)),
    stallLegend(lines.flatMap((line) => Object.keys(line.stalled))),
  ];
}

function linesCard(report, step) {
  const views = new Map();
  for (const line of step.lines ?? []) {
    const name = `${line.file.split("/").at(-1)} on ${line.processor}`,
      key = `${line.processor} ${line.file}`;
    if (!views.has(key)) views.set(key, { name, file: line.file, lines: [], cycles: 0 });
    views.get(key).lines.push(line);
    views.get(key).cycles += line.cycles;
  }
  if (views.size === 0) return null;
  const listed = [...views.values()].sort((a, b) => b.cycles - a.cycles),
    holder = html("div");
  const draw = (index) => holder.replaceChildren(...annotatedSource(report, listed[index]));
  draw(0);
  return card(
    "lines",
    "Cycles by source line, on the average core",
    chooser(
      "Kernel",
      listed.map((view) => view.name),
      draw,
    ),
    holder,
  );
}
