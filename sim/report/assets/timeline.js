// Timelines: the launches of the whole run, and the processors and units of one core in one launch.

const TIMELINE_WIDTH = 1360;

function timeTicks(end, x, top, bottom, label) {
  return linearScale([end])
    .ticks.filter((tick) => tick <= end)
    .map((tick) => [
      svg("line", { class: "grid", x1: x(tick), x2: x(tick), y1: top, y2: bottom + 4 }),
      svg("text", { x: x(tick), y: bottom + 16, "text-anchor": tick === 0 ? "start" : "end" }, label(tick)),
    ]);
}

function runTimeline(report, picked, onPick) {
  const HEIGHT = 30,
    LETTER = 6.5,
    THINNEST = 0.5;
  const x = (ns) => 1 + (ns / report.ns) * (TIMELINE_WIDTH - 2);
  let now = 0,
    drawnTo = 0;
  const blocks = report.steps.map((step) =>
    step.launches.map((launch) => {
      const left = x(now),
        width = x(now + launch.ns) - left;
      now += launch.ns + report.config.launch.overhead_ns;
      // Of many short launches, one stands for all that start under it.
      if (left < drawnTo && width < THINNEST && step !== picked) return null;
      drawnTo = left + Math.max(width, THINNEST);
      const name = [`${launch.name} ${step.name}`, launch.name].find((text) => text.length * LETTER + 12 < width);
      return [
        svg(
          "rect",
          {
            class: step === picked ? "pick picked" : "pick",
            x: left,
            y: 1,
            width: Math.max(width, THINNEST),
            height: HEIGHT,
            rx: 3,
            fill: BOUND_COLOURS[launch.bound],
            onclick: () => onPick(step),
          },
          tip(`${launch.name}, line ${step.line}: ${time(launch.ns)}`),
        ),
        name && svg("text", { class: "inverse", x: left + 7, y: HEIGHT / 2 + 5 }, name),
      ];
    }),
  );
  return figure(
    TIMELINE_WIDTH,
    HEIGHT + 22,
    "Timeline of launches",
    timeTicks(report.ns, x, 0, HEIGHT + 2, time),
    blocks,
  );
}

// Where slices were merged, the busy share of the time fills that share of the height.
function drawSlice([from, to, busy, cause], x, top, height) {
  const place = { x: x(from), width: x(to) - x(from), "shape-rendering": "crispEdges" },
    filled = (height * busy) / (to - from);
  const text = `cycles ${whole(from)} to ${whole(to)}: busy for ${whole(busy)}${cause ? `; waits: ${cause}` : ""}`;
  return svg(
    "g",
    {},
    tip(text),
    cause && svg("rect", { ...place, y: top, height: height - filled, fill: STALL_COLOURS[cause] }),
    busy > 0 && svg("rect", { ...place, y: top + height - filled, height: filled, fill: BUSY_COLOUR }),
  );
}

function drawTracks(tracks, end) {
  const LEFT = 84,
    ROW = 21;
  const x = (cycle) => LEFT + (cycle / end) * (TIMELINE_WIDTH - LEFT - 1);
  const rows = tracks.map((track, row) => [
    svg("text", { class: "strong", x: 0, y: row * ROW + 12 }, track.name),
    svg("rect", { class: "well", x: LEFT, y: row * ROW, width: x(end) - LEFT, height: ROW - 5 }),
    track.slices.map((slice) => drawSlice(slice, x, row * ROW, ROW - 5)),
  ]);
  const causes = tracks.flatMap((track) => track.slices.map((slice) => slice[3])).filter(Boolean);
  return [
    figure(
      TIMELINE_WIDTH,
      tracks.length * ROW + 16,
      "Timeline of a core",
      timeTicks(end, x, 0, tracks.length * ROW - 4, whole),
      rows,
    ),
    stallLegend(causes),
  ];
}

function coreTimelineCard(step) {
  const views = [...step.launches]
    .sort((a, b) => b.cycles - a.cycles)
    .flatMap((launch) => {
      const tracks = launch.timeline ?? [],
        coreOf = (track) => track.core.join(", ");
      const end = most([launch.cycles, ...tracks.map((track) => track.slices.at(-1)[1])]);
      return unique(tracks.map(coreOf)).map((core) => ({
        name: `${launch.name}, core (${core})`,
        end,
        tracks: tracks.filter((track) => coreOf(track) === core),
      }));
    });
  if (views.length === 0) return null;
  const holder = html("div");
  const draw = (index) => holder.replaceChildren(...drawTracks(views[index].tracks, views[index].end));
  draw(0);
  return card(
    "core-timeline",
    "One core, cycle by cycle",
    chooser(
      "Launch and core",
      views.map((view) => view.name),
      draw,
    ),
    holder,
  );
}
