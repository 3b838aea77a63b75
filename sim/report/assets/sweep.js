// The page of a sweep: time against each key, and the Pareto front of time and cost.

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const describe = (point, keys) => keys.map((key) => `${key}=${asText(point.point[key])}`).join(", ");

// A size such as 8x8 counts as its product. Anything but a size or a number gives undefined.
function quantity(sweep, point, key) {
  if (key === "cores") return quantity(sweep, point, "compute_grid");
  const value = point.config[key] ?? sweep.config[key];
  if (typeof value === "string" && /^\d+x\d+$/.test(value)) return pair(value)[0] * pair(value)[1];
  return typeof value === "number" ? value : undefined;
}

// The points that no other beats in both cost and time, from the cheapest up.
function paretoFront(points, costOf) {
  const front = [];
  for (const point of [...points].sort((a, b) => costOf(a) - costOf(b) || a.ns - b.ns)) {
    if (front.length === 0 || point.ns < front.at(-1).ns) front.push(point);
  }
  return front;
}

function pointMark(sweep, point, place, attributes) {
  return svg(
    "circle",
    { class: "point", cx: place[0], cy: place[1], r: 4, fill: BOUND_COLOURS[point.bound], ...attributes },
    tip(`${describe(point, sweep.keys)}: ${time(point.ns)}\n${point.why}`),
  );
}

// The keys that are not tied to this one: those of which some value of it meets several values.
function independentKeys(sweep, points, key) {
  const count = (keys) => unique(points.map((point) => describe(point, keys))).length;
  return sweep.keys.filter((other) => count([key, other]) > count([key]));
}

// A line joins the points that differ in this key alone. Keys that are tied together share the first one's plot.
function keyCard(sweep, points, key) {
  const valueOf = (point) => asText(point.point[key]),
    values = unique(points.map(valueOf));
  if (values.length < 2) return null;
  if (values.every((value) => !isNaN(value))) values.sort((a, b) => a - b);
  const across = categoryScale(values),
    up = fittingScale(
      points.map((point) => point.ns),
      time,
    );
  const others = independentKeys(sweep, points, key),
    lines = new Map();
  const tied = sweep.keys.filter(
    (other) => !others.includes(other) && !independentKeys(sweep, points, other).includes(key),
  );
  if (tied[0] !== key) return null;
  for (const point of [...points].sort((a, b) => across.share(valueOf(a)) - across.share(valueOf(b)))) {
    const rest = describe(point, others);
    if (!lines.has(rest)) lines.set(rest, []);
    lines.get(rest).push(point);
  }
  const note =
    tied.length > 1 &&
    html("span", { class: "faint", title: tied.slice(1).join(", ") }, `and ${tied.length - 1} tied to it`);
  return card(
    undefined,
    `Time against ${key}`,
    note,
    plot({ across, up, acrossName: key, upName: "time" }, (x, y) => {
      const place = (point) => [x(valueOf(point)), y(point.ns)];
      return [
        [...lines].map(([rest, line]) =>
          svg("g", {}, tip(rest), polyline(line.map(place), { class: "guide", opacity: 0.4 })),
        ),
        points.map((point) => pointMark(sweep, point, place(point))),
      ];
    }),
  );
}

function paretoPlot(sweep, points, front, costOf) {
  const across = fittingScale(points.map(costOf)),
    up = fittingScale(
      points.map((point) => point.ns),
      time,
    );
  return plot({ across, up, acrossName: "cost", upName: "time", width: 660, height: 340 }, (x, y) => {
    const place = (point) => [x(costOf(point)), y(point.ns)];
    const stairs = front.flatMap((point, index) => [
      [place(point)[0], place(front[Math.max(0, index - 1)])[1]],
      place(point),
    ]);
    return [
      polyline(stairs, { class: "guide" }),
      points.map((point) => pointMark(sweep, point, place(point), { "fill-opacity": 0.45 })),
      front.map((point) => pointMark(sweep, point, place(point), { class: "front picked", r: 6 })),
    ];
  });
}

function pointColumns(sweep, costOf) {
  const isNumber = (key) => sweep.points.every((point) => typeof point.point[key] === "number");
  return [
    { name: "cost", number: true, value: (point) => (point.ns > 0 ? costOf(point) : undefined), show: brief },
    { name: "time", number: true, value: (point) => point.ns, show: time },
    { name: "bound", value: (point) => point.bound, show: boundLabel },
    ...sweep.keys.map((key) => ({
      name: key,
      number: isNumber(key),
      value: (point) => (isNumber(key) ? point.point[key] : asText(point.point[key])),
    })),
  ];
}

function weightInputs(sweep, weights, onChange) {
  const varied = sweep.keys.filter(
    (key) => !key.endsWith("grid") && quantity(sweep, sweep.points[0], key) !== undefined,
  );
  return unique(["cores", ...Object.keys(weights), ...varied]).map((key) =>
    html(
      "label",
      {},
      html("input", {
        type: "number",
        step: "any",
        name: key,
        value: weights[key] ?? 0,
        oninput: (event) => {
          weights[key] = Number(event.target.value) || 0;
          onChange();
        },
      }),
      ` × ${key}`,
    ),
  );
}

function showSweep(sweep) {
  const timed = sweep.points.filter((point) => point.ns > 0),
    times = timed.map((point) => point.ns);
  const failed = sweep.points.filter((point) => point.status !== "ok").length;
  heading(sweep.title || "Several workloads", `a sweep from ${sweep.config.name}`, [
    ["points", whole(sweep.points.length)],
    ["failed", whole(failed)],
    ...(timed.length > 0
      ? [
          ["fastest", time(least(times))],
          ["slowest", time(most(times))],
        ]
      : []),
  ]);

  const weights = Object.keys(sweep.cost).length > 0 ? { ...sweep.cost } : { cores: 1 };
  const costOf = (point) => sum(Object.entries(weights).map(([key, weight]) => weight * quantity(sweep, point, key)));
  const table = sortableTable(
    [
      ...pointColumns(sweep, costOf),
      { name: "status", value: (point) => point.status, show: statusLabel },
      {
        name: "why",
        value: (point) => point.message ?? point.why,
        show: (text) => html("span", { class: "faint" }, text),
      },
    ],
    sweep.points,
  );

  // Times of different workloads do not compare, so the plots show one workload at a time.
  const workloads = unique(timed.map((point) => point.point.workload));
  const pareto = html("div", { class: "columns" }),
    keyPlots = html("div", { class: "columns", id: "keys" });
  let shown = [];
  const drawPareto = () => {
    const front = paretoFront(shown, costOf);
    pareto.replaceChildren(
      paretoPlot(sweep, shown, front, costOf),
      sortableTable(pointColumns(sweep, costOf), front).node,
    );
    table.draw();
  };
  const showWorkload = (index) => {
    shown = timed.filter((point) => point.point.workload === workloads[index]);
    keyPlots.replaceChildren(...sweep.keys.map((key) => keyCard(sweep, shown, key)).filter(Boolean));
    drawPareto();
  };
  const controls = [
    workloads.length > 1 && chooser("Workload", workloads, showWorkload),
    html("span", { class: "faint" }, "cost = the sum of"),
    weightInputs(sweep, weights, drawPareto),
  ];
  const bounds = boundLegend(timed.map((point) => point.bound));
  fillIn(document.querySelector("main"), {}, [
    timed.length > 0 && [card("pareto", "Pareto front", controls, pareto, bounds), keyPlots],
    card("points", "Points", [], table.node),
  ]);
  if (timed.length > 0) showWorkload(0);
}

showSweep(DATA);
