// Axes, and a frame to plot in. A scale has `share(value)` from 0 to 1, `ticks`, and `label(tick)`.

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;

function linearScale(values, label = compact) {
  const low = Math.min(0, least(values)),
    span = Math.max(0, most(values)) - low || 1;
  const unit = 10 ** Math.floor(Math.log10(span / 5));
  const step = unit * [1, 2, 5, 10].find((factor) => span / (unit * factor) <= 6);
  const first = Math.floor(low / step),
    count = Math.ceil((low + span) / step) - first;
  const ticks = Array.from({ length: count + 1 }, (_, index) => (first + index) * step);
  return { share: (value) => (value / step - first) / count, ticks, label };
}

function logScale(values, label = compact) {
  const low = Math.floor(Math.log10(least(values))),
    high = Math.max(low + 1, Math.ceil(Math.log10(most(values))));
  const stride = Math.ceil((high - low) / 7);
  const ticks = Array.from(
    { length: Math.floor((high - low) / stride) + 1 },
    (_, index) => 10 ** (low + index * stride),
  );
  return { share: (value) => (Math.log10(value) - low) / (high - low), ticks, label, low: 10 ** low, high: 10 ** high };
}

// Evenly spaced, whatever the values are.
function categoryScale(values) {
  const places = new Map(values.map((value, index) => [value, (index + 0.5) / values.length]));
  const stride = Math.ceil(values.length / 10),
    room = Math.floor(64 / Math.min(values.length, 10));
  const label = (value) => (String(value).length > room ? `…${String(value).slice(1 - room)}` : String(value));
  return { share: (value) => places.get(value), ticks: values.filter((_, index) => index % stride === 0), label };
}

const fittingScale = (values, label) =>
  (least(values) > 0 && most(values) / least(values) > 15 ? logScale : linearScale)(values, label);

// `draw(x, y)` is given functions from values to places, and returns the marks.
function plot({ across, up, acrossName, upName, width = 440, height = 300 }, draw) {
  const left = 58,
    right = width - 18,
    top = 22,
    bottom = height - 40;
  const x = (value) => left + across.share(value) * (right - left);
  const y = (value) => bottom - up.share(value) * (bottom - top);
  return figure(
    width,
    height,
    `${upName} against ${acrossName}`,
    across.ticks.map((tick) => [
      svg("line", { class: "grid", x1: x(tick), x2: x(tick), y1: top, y2: bottom }),
      svg("text", { x: x(tick), y: bottom + 16, "text-anchor": "middle" }, across.label(tick)),
    ]),
    up.ticks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, up.label(tick)),
    ]),
    svg("text", { class: "strong", x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, acrossName),
    svg("text", { class: "strong", x: 0, y: 10 }, upName),
    draw(x, y),
  );
}

const polyline = (places, attributes) => svg("polyline", { points: places.join(" "), ...attributes });
