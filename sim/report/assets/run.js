// The page of one run: the whole of it at the top and bottom, and the picked step in between.

const stepName = (step) => [step.function, step.op, step.name].filter(Boolean).join(" ");

function loadCard(step) {
  const row = (name, drawn, share) => [html("span", {}, name), drawn, html("span", {}, percent(share))];
  const loads = Object.entries(step.load).map(([name, share]) => row(name, bar([[share, BOUND_COLOURS[name]]]), share));
  const processors = Object.entries(step.processors);
  return card(
    "load",
    "Busiest of each kind",
    [],
    html("div", { class: "bars" }, loads),
    cardHead("Processors: busy, or waiting for", []),
    html(
      "div",
      { class: "bars" },
      processors.map(([name, { busy, stalled }]) =>
        row(name, cycleBar(busy, stalled, step.cycles), busy / step.cycles),
      ),
    ),
    stallLegend(processors.flatMap(([, { stalled }]) => Object.keys(stalled))),
  );
}

// Steps that move nothing through DRAM have no intensity, and stand at the right edge.
function rooflineCard(report, picked, onPick) {
  const MOST_DOTS = 2000;
  const steps = report.steps
    .filter((step) => step.roofline?.gops > 0)
    .sort((a, b) => b.cycles - a.cycles)
    .filter((step, rank) => rank < MOST_DOTS || step === picked);
  if (steps.length === 0) return null;
  const points = steps.map((step) => step.roofline),
    bandwidth = points[0].peak_dram_gbps;
  const roofs = new Map(
    steps.map(({ roofline, math_fidelity }) => [
      roofline.peak_gops,
      roofline.unit === "matrix" ? `matrix ${math_fidelity ?? ""}` : "element-wise",
    ]),
  );
  const ridges = [...roofs.keys()].map((peak) => peak / bandwidth);
  const across = logScale([
    ...points.map((point) => point.intensity).filter(Boolean),
    least(ridges) / 10,
    most(ridges) * 3,
  ]);
  const up = logScale([...points.map((point) => point.gops), ...roofs.keys(), across.low * bandwidth]);
  const dot = (step, x, y) =>
    svg(
      "circle",
      {
        class: step === picked ? "pick picked" : "pick",
        cx: x(step.roofline.intensity || across.high),
        cy: y(step.roofline.gops),
        r: step === picked ? 7 : 4.5,
        fill: BOUND_COLOURS[step.bound],
        "fill-opacity": 0.85,
        onclick: () => onPick(step),
      },
      tip(`${stepName(step)}: ${brief(step.roofline.gops)} Gop/s, ${percent(step.roofline.share_of_roof)} of its roof`),
    );
  const drawn = plot({ across, up, acrossName: "operations a DRAM byte", upName: "Gop/s", height: 440 }, (x, y) => [
    [...roofs].map(([peak, name]) => [
      polyline(
        [
          [x(across.low), y(across.low * bandwidth)],
          [x(peak / bandwidth), y(peak)],
          [x(across.high), y(peak)],
        ],
        { class: "guide" },
      ),
      svg("text", { x: x(across.high), y: y(peak) - 5, "text-anchor": "end" }, name),
    ]),
    steps.filter((step) => step !== picked).map((step) => dot(step, x, y)),
    steps.includes(picked) && dot(picked, x, y),
  ]);
  const place =
    picked.roofline && `${brief(picked.roofline.gops)} Gop/s, ${percent(picked.roofline.share_of_roof)} of its roof`;
  return card("roofline", "Roofline", html("span", { class: "faint" }, place), drawn);
}

function stepView(report, step, onPick) {
  const facts = `line ${step.line} · ${time(step.ns)} · ${whole(step.cycles)} cycles · ${step.cores} cores`;
  return html(
    "div",
    { class: "stack" },
    card(
      "why",
      stepName(step),
      html("span", { class: "faint" }, facts),
      html("p", { class: "why" }, step.why ?? step.message ?? "It launches nothing."),
    ),
    step.load &&
      html(
        "div",
        { class: "columns" },
        floorplanCard(step, report.config),
        loadCard(step),
        rooflineCard(report, step, onPick),
      ),
    coreTimelineCard(step),
    linesCard(report, step),
  );
}

function stepColumns(report) {
  const number = (name, value, show) => ({ name, value, show, number: true });
  const ran = (value) => (step) => (step.cycles > 0 ? value(step) : undefined);
  return [
    number("line", (step) => step.line),
    { name: "function", value: (step) => step.function },
    { name: "op", value: (step) => step.op },
    { name: "name", value: (step) => step.name },
    { name: "output", value: ({ outputs: [first] }) => first && `${first.shape.join("×")} ${first.dtype}` },
    number(
      "cores",
      ran((step) => step.cores),
    ),
    number("cycles", (step) => step.cycles, whole),
    number(
      "time",
      ran((step) => step.ns),
      time,
    ),
    number(
      "share",
      ran((step) => step.ns / report.ns),
      percent,
    ),
    number("GB/s", (step) => step.gbps, brief),
    number("of roof", (step) => step.roofline?.share_of_roof, percent),
    { name: "bound", value: ran((step) => step.bound), show: boundLabel },
    { name: "engine", value: (step) => step.engine },
    number(
      "PCC",
      (step) => step.verify?.pcc,
      (pcc) => pcc.toFixed(6),
    ),
    { name: "status", value: (step) => step.status, show: statusLabel },
  ];
}

function showRun(report) {
  const { config, steps } = report;
  const dram = `${config.dram.banks} DRAM banks of ${config.dram.bank_gbps} GB/s`;
  heading(report.workload, `${config.name} · ${config.compute_grid} cores at ${config.clock_mhz} MHz · ${dram}`, [
    ["time", time(report.ns)],
    ["cycles", whole(report.cycles)],
    ["steps", whole(steps.length)],
    ["DRAM traffic", bytes(sum(steps.map((step) => step.dram_bytes ?? 0)))],
    ["status", statusLabel(report.status)],
  ]);

  let picked;
  const timeline = html("div"),
    detail = html("div");
  const pick = (step) => {
    picked = step;
    if (report.ns > 0) timeline.replaceChildren(runTimeline(report, picked, pick));
    detail.replaceChildren(stepView(report, picked, pick));
    table.draw();
  };
  const pickRow = (step) => {
    pick(step);
    detail.scrollIntoView({ block: "nearest" });
  };
  const table = sortableTable(stepColumns(report), steps, { onPick: pickRow, isPicked: (step) => step === picked });
  const bounds = steps.flatMap((step) => step.launches.map((launch) => launch.bound));
  fillIn(document.querySelector("main"), {}, [
    findingsCard(report),
    card("timeline", "Timeline", boundLegend(bounds), timeline),
    detail,
    card("steps", "Steps", [], table.node),
  ]);
  if (steps.length > 0) pick(steps.reduce((longest, step) => (step.cycles > longest.cycles ? step : longest)));
}

showRun(DATA);
