// The chip as a heat map: how much of a step each core, link and DRAM bank spent at work.

const HEAT_STOPS = [
  [226, 232, 246],
  [140, 178, 232],
  [112, 98, 208],
  [204, 62, 140],
  [248, 128, 44],
];
const PORT_DIRECTIONS = { east: [1, 0], west: [-1, 0], south: [0, 1], north: [0, -1] };
const PITCH = 40,
  NODE = 24;

function heat(share) {
  const place = Math.min(Math.max(share, 0), 1) * (HEAT_STOPS.length - 1);
  const index = Math.min(Math.floor(place), HEAT_STOPS.length - 2);
  const mix = (low, channel) => Math.round(low + (HEAT_STOPS[index + 1][channel] - low) * (place - index));
  return `rgb(${HEAT_STOPS[index].map(mix)})`;
}

const centre = (place) => (place + 1) * PITCH;
const square = (x, y, attributes, text) =>
  svg(
    "rect",
    { x: centre(x) - NODE / 2, y: centre(y) - NODE / 2, width: NODE, height: NODE, rx: 4, ...attributes },
    tip(text),
  );

// A link that wraps round the torus is drawn as a stub that leaves the chip.
function drawLinks(step, config, nocs) {
  const [columns, rows] = pair(config.floorplan.routers);
  return nocs.map((noc) =>
    Object.entries(PORT_DIRECTIONS).map(([port, [dx, dy]]) => {
      const lane = (dx + dy) * (nocs.length === 1 || (noc === 0) === dx + dy > 0 ? 3 : 8);
      return (step.maps.links[noc][port] ?? []).map((busy, router) => {
        if (busy === 0) return null;
        const x = router % columns,
          y = Math.floor(router / columns),
          share = busy / step.cycles;
        const wraps = x + dx < 0 || x + dx >= columns || y + dy < 0 || y + dy >= rows;
        const x1 = centre(x) + lane * Math.abs(dy),
          y1 = centre(y) + lane * Math.abs(dx),
          length = PITCH * (wraps ? 0.6 : 1);
        return svg(
          "line",
          {
            class: "link",
            x1,
            y1,
            x2: x1 + dx * length,
            y2: y1 + dy * length,
            stroke: heat(share),
            "stroke-width": 2 + 3 * share,
          },
          tip(`NoC ${noc}, ${port} from router (${x}, ${y}): ${percent(share)}`),
        );
      });
    }),
  );
}

function drawCores(step, config, [name, busyByCore]) {
  const [columns, rows] = pair(config.compute_grid),
    plan = config.floorplan;
  return plan.tensix_y.map((y, row) =>
    plan.tensix_x.map((x, column) => {
      if (column >= columns || row >= rows) return square(x, y, { class: "well" }, "a core outside the compute grid");
      const share = busyByCore[row * columns + column] / step.cycles;
      return square(x, y, { class: "core", fill: heat(share) }, `core (${column}, ${row}), ${name}: ${percent(share)}`);
    }),
  );
}

function drawBanks(step, config) {
  const { bytes_read: read, bytes_written: written } = step.maps.banks;
  return config.floorplan.dram_banks.map(([x, y], bank) => {
    const share = (read[bank] + written[bank]) / (step.ns * config.dram.bank_gbps * config.dram.efficiency);
    return [
      square(
        x,
        y,
        { class: "bank", rx: NODE / 2, fill: heat(share) },
        `DRAM bank ${bank}: ${percent(share)}; read ${bytes(read[bank])}, written ${bytes(written[bank])}`,
      ),
      svg(
        "text",
        { class: share > 0.35 ? "inverse" : "on-pale", x: centre(x), y: centre(y) + 4, "text-anchor": "middle" },
        "D",
      ),
    ];
  });
}

function drawRouters(columns, rows) {
  const numbers = (count) => Array.from({ length: count }, (_, index) => index);
  return [
    numbers(columns).map((x) => [
      svg("line", { class: "grid", x1: centre(x), x2: centre(x), y1: centre(0), y2: centre(rows - 1) }),
      svg("text", { x: centre(x), y: 11, "text-anchor": "middle" }, String(x)),
    ]),
    numbers(rows).map((y) => [
      svg("line", { class: "grid", x1: centre(0), x2: centre(columns - 1), y1: centre(y), y2: centre(y) }),
      svg("text", { x: 13, y: centre(y) + 4, "text-anchor": "end" }, String(y)),
    ]),
  ];
}

function floorplanCard(step, config) {
  if (!step.maps)
    return card("floorplan", "Floorplan", [], html("p", { class: "faint" }, "Only the longest steps keep their maps."));
  const metrics = [
    ...Object.entries(step.maps.units).map(([name, busy]) => [`${name} unit`, busy]),
    ...Object.entries(step.maps.processors).map(([name, busy]) => [`${name} processor`, busy]),
  ];
  const peaks = metrics.map(([, busy]) => most(busy));
  const [columns, rows] = pair(config.floorplan.routers),
    holder = html("div");
  let metric = peaks.indexOf(most(peaks)),
    nocs = [0, 1];
  const draw = () => {
    holder.replaceChildren(
      figure(
        centre(columns) - 14,
        centre(rows) - 14,
        "Floorplan",
        drawRouters(columns, rows),
        drawLinks(step, config, nocs),
        drawCores(step, config, metrics[metric]),
        drawBanks(step, config),
      ),
    );
    holder.firstChild.classList.add("floorplan");
  };
  draw();
  const controls = [
    chooser(
      "What the cores show",
      metrics.map(([name]) => name),
      (index) => {
        metric = index;
        draw();
      },
      metric,
    ),
    chooser("Links", ["both NoCs", "NoC 0", "NoC 1"], (index) => {
      nocs = index === 0 ? [0, 1] : [index - 1];
      draw();
    }),
  ];
  const ramp = html("span", {
    class: "ramp",
    style: `background:linear-gradient(90deg,${[0, 0.25, 0.5, 0.75, 1].map(heat)})`,
  });
  return card(
    "floorplan",
    "Floorplan",
    controls,
    holder,
    html(
      "div",
      { class: "legend" },
      html("span", {}, "idle"),
      ramp,
      html("span", {}, "always busy"),
      html("span", {}, "D: DRAM bank"),
    ),
  );
}
