// The charts of a timed run.

const [run, details] = documents;
const machine = run.machine;

// A resource has one colour, whether it stalls a unit or bounds a layer.
const COLOURS = {
  busy: PALETTE[0], array: PALETTE[0], vector: PALETTE[4], dma: PALETTE[6], sequencer: "#5b6675",
  l1: PALETTE[2], mesh: PALETTE[3], l2: PALETTE[1], dram: PALETTE[5], sync: "#aab4c2", idle: "var(--idle)",
};
const colourOf = (name) => COLOURS[name] ?? COLOURS.sync;
const legendOf = (names, label = (name) => name) => legend(names.map((name) => [label(name), colourOf(name)]));

const STATES = ["busy", "l1", "mesh", "l2", "dram", "sync", "idle"];
const stateName = (state) => (["busy", "idle"].includes(state) ? state : `${state} stall`);
const cyclesIn = (unit, state) => unit[`${stateName(state).replace(" ", "_")}_cycles`];

const microseconds = (cycles) => cycles / machine.clock_mhz;
const layerLines = (layer) => [layer.name, layer.op, `${rounded(layer.cycles)} cycles, bound: ${shown(layer.bound)}`];

// The units of each kind that did any work, as ["tile array", units].
function unitGroups() {
  const kindOf = (unit) => `${unit.core.split("(")[0]} ${unit.unit}`;
  const order = (kind) => ["tile", "engine", "ev"].indexOf(kind.split(" ")[0]);
  return distinct(run.units.map(kindOf)).reverse().sort((a, b) => order(a) - order(b))
    .map((kind) => [kind, run.units.filter((unit) => kindOf(unit) === kind)])
    .filter(([, units]) => units.some((unit) => unit.busy_cycles > 0));
}

const TIMELINE = { left: 112, width: 1040, band: 16, lane: 36, gap: 5 };

// Each layer from the latest end before it to its own, so that the bands do not overlap.
function layerBands(x) {
  let latest = 0;
  return run.layers.filter((layer) => layer.cycles > 0 && layer.start_cycle < details.frame_cycles).map((layer) => {
    const from = latest;
    latest = Math.max(latest, layer.end_cycle);
    return svg("rect", {
      class: "layer", x: x(from), width: x(latest) - x(from), height: TIMELINE.band,
      fill: colourOf(layer.bound), stroke: "var(--card)", "stroke-width": 0.6, tip: () => layerLines(layer),
    });
  });
}

// A band for each state, on top of the one before. Parts too narrow to see are averaged.
function laneAreas(states, top, x) {
  const count = states.busy.length;
  const merged = Math.max(1, Math.round((2 * count) / (x(details.frame_cycles) - x(0))));
  const starts = Array.from({ length: Math.ceil(count / merged) }, (_, i) => i * merged);
  const edge = (part) => x((Math.min(part, count) * details.frame_cycles) / count).toFixed(1);
  const y = (share) => (top + TIMELINE.lane * (1 - Math.min(share, 100) / 100)).toFixed(1);
  const outline = (level) => starts.flatMap((start, i) => [[edge(start), y(level[i])], [edge(start + merged), y(level[i])]]);
  const mean = (shares) => sum(shares) / shares.length;
  let level = starts.map(() => 0);
  return Object.entries(states).map(([state, shares]) => {
    const below = level;
    level = starts.map((start, i) => below[i] + mean(shares.slice(start, start + merged)));
    return svg("polygon", { points: [...outline(level), ...outline(below).reverse()].join(" "), fill: colourOf(state) });
  });
}

// Dragging across `node` marks a stretch, and calls `onChoice` with its ends.
function withDrag(node, cycleAt, x, onChoice) {
  const mark = svg("rect", { height: "100%", fill: "var(--accent)", opacity: 0.25, "pointer-events": "none" });
  let anchor = null;
  const ends = (event) => [anchor, cycleAt(event)].sort((a, b) => a - b);
  return filled(node, {
    onpointerdown: (event) => (anchor = cycleAt(event)),
    onpointerleave: () => {
      anchor = null;
      mark.setAttribute("width", 0);
    },
    onpointermove: (event) => {
      if (anchor === null) return;
      const [from, to] = ends(event);
      filled(mark, { x: x(from), width: x(to) - x(from) }, []);
    },
    onpointerup: (event) => {
      const [from, to] = ends(event);
      if (anchor !== null && x(to) - x(from) > 4 && to - from >= 1) onChoice(from, to);
      anchor = null;
    },
  }, [mark]);
}

function timeline(from, to, onZoom) {
  const { left, width, band, lane, gap } = TIMELINE;
  const groups = unitGroups();
  const topOf = (i) => band + gap + i * (lane + gap);
  const height = topOf(groups.length);
  const x = (cycle) => ((cycle - from) / (to - from)) * width;
  const node = svg("svg", { viewBox: `${-left} 0 ${left + width + 24} ${height + 14}`, role: "img", "aria-label": "timeline" });
  const cycleAt = (event) => {
    const place = new DOMPoint(event.clientX, event.clientY).matrixTransform(node.getScreenCTM().inverse());
    return from + Math.min(Math.max(place.x / width, 0), 1) * (to - from);
  };
  const laneLines = (kind) => (event) => {
    const states = details.lanes[kind];
    const part = Math.min(Math.floor((cycleAt(event) / details.frame_cycles) * states.busy.length), states.busy.length - 1);
    return [`${kind}, cycle ${rounded(Math.round(cycleAt(event)))}`,
      ...Object.entries(states).filter(([, shares]) => shares[part] > 0).map(([state, shares]) => `${stateName(state)} ${shares[part]}%`)];
  };
  const label = (text, y) => svg("text", { class: "strong", x: -8, y: y + 4, "text-anchor": "end" }, text);
  filled(node, { style: "cursor: crosshair" }, [
    label("layers, by bound", band / 2),
    groups.map(([kind, units], i) => label(`${kind} ×${units.length}`, topOf(i) + lane / 2)),
    linearScale(microseconds(from), microseconds(to), { count: 12 }).ticks.map((tick) =>
      svg("text", { x: x(tick * machine.clock_mhz), y: height + 9, "text-anchor": "middle" }, `${rounded(tick, 7)} µs`)),
    // An svg within clips what the zoom has moved out of view.
    svg("svg", { width, height }, layerBands(x), groups.map(([kind], i) =>
      svg("g", { class: "lane", tip: laneLines(kind) },
        svg("rect", { y: topOf(i), width, height: lane, fill: colourOf("idle") }), laneAreas(details.lanes[kind], topOf(i), x)))),
  ]);
  return withDrag(node, cycleAt, x, onZoom);
}

function timelineCard() {
  const holder = html("div");
  const reset = html("button", { style: "margin-left: auto", onclick: () => draw(0, details.frame_cycles) }, "Whole frame");
  const draw = (from, to) => {
    holder.replaceChildren(timeline(from, to, draw));
    reset.disabled = to - from === details.frame_cycles;
  };
  draw(0, details.frame_cycles);
  return card({ id: "timeline" }, "Timeline",
    "The share of each kind of unit that is busy or stalled within an instruction, in the first frame. Drag to zoom.",
    holder, filled(legend([
      ...STATES.slice(0, 5).map((state) => [stateName(state), colourOf(state)]),
      ...distinct(run.layers.filter((layer) => layer.cycles > 0).map((layer) => layer.bound))
        .map((bound) => [`bound: ${shown(bound)}`, colourOf(bound)]),
    ]), {}, [reset]));
}

// A row for each [name, parts], as a bar of its [part, colour, cycles] end to end.
function stackedBars(rows) {
  const [left, width, pitch] = [100, 450, 34];
  return svg("svg", { viewBox: `0 0 ${left + width} ${rows.length * pitch}`, role: "img" }, rows.map(([name, parts], i) => {
    const total = sum(parts.map(([, , cycles]) => cycles));
    let x = left;
    const pieces = parts.filter(([, , cycles]) => cycles > 0).map(([part, colour, cycles]) => {
      const [from, length] = [x, (width * cycles) / total];
      x += length;
      const ink = colour === COLOURS.idle ? "var(--faint)" : [COLOURS.sync, COLOURS.l2, COLOURS.vector].includes(colour) ? "#1c2330" : "#fff";
      return svg("g", { tip: () => [`${name}: ${part}`, `${percent(cycles / total)}, ${rounded(cycles)} cycles`] },
        svg("rect", { x: from, y: i * pitch, width: length, height: pitch - 6, fill: colour }),
        length < 30 ? null : svg("text", { x: from + length / 2, y: i * pitch + 18, "text-anchor": "middle", style: `fill: ${ink}` },
          `${Math.round((100 * cycles) / total)}%`));
    });
    return svg("g", {}, svg("text", { class: "strong", x: left - 8, y: i * pitch + 18, "text-anchor": "end" }, name), pieces);
  }));
}

function stallCard() {
  const rows = unitGroups().map(([kind, units]) =>
    [kind, STATES.map((state) => [stateName(state), colourOf(state), sum(units.map((unit) => cyclesIn(unit, state)))])]);
  const path = Object.entries(run.critical_path_cycles ?? {}).filter(([, cycles]) => cycles > 0).sort((a, b) => b[1] - a[1]);
  return card({ id: "stalls", class: "half" }, "Where the cycles went",
    "Every cycle of every unit, and those of the critical path.",
    stackedBars(rows), legendOf(STATES, stateName),
    path.length === 0 ? null : html("div", { style: "margin-top: 16px" },
      stackedBars([["critical path", path.map(([name, cycles]) => [name, colourOf(name), cycles])]]),
      legendOf(path.map(([name]) => name))));
}

const tiles = () => machine["mesh.rows"] * machine["mesh.columns"];
const peakMacs = () => tiles() * machine["array.rows"] * machine["array.columns"];
const peakBytes = (level) => ({
  dram: (machine["dram.channels"] * machine["dram.channel_bits"] * machine["dram.megatransfers"]) / 8 / machine.clock_mhz,
  l2: machine["l2.groups"] * machine["l2.banks"] * machine["l2.bank_bytes_per_cycle"],
  l1: tiles() * machine["l1.banks"] * machine["l1.bank_bytes_per_cycle"],
})[level];
const traffic = (cost, level) => cost[`${level}_read_bytes`] + cost[`${level}_written_bytes`];

function roofline(level) {
  const costs = [...run.layers, run].filter((cost) => cost.mac_utilization > 0 && traffic(cost, level) > 0);
  const intensity = (cost) => cost.macs / traffic(cost, level);
  const rate = (cost) => cost.mac_utilization * peakMacs();
  const ridge = peakMacs() / peakBytes(level);
  const [low, high] = [least([ridge / 2, ...costs.map(intensity)]) / 2, greatest([ridge * 2, ...costs.map(intensity)]) * 2];
  const floor = least([low * peakBytes(level), ...costs.map(rate)]) / 1.5;
  const { node, x, y } = plot(550, 250,
    { scale: logScale(low, high), title: `MACs for each byte of ${level.toUpperCase()} traffic`, format: compact },
    { scale: logScale(floor, peakMacs() * 1.8), title: "MACs a cycle", format: compact });
  const dot = (cost) => svg("circle", {
    cx: x(intensity(cost)), cy: y(rate(cost)), stroke: "var(--card)",
    r: cost === run ? 6 : 3 + 9 * Math.sqrt(cost.cycles / run.cycles),
    fill: cost === run ? "var(--ink)" : colourOf(cost.bound),
    tip: () => [...(cost === run ? ["the whole run"] : layerLines(cost)), `${percent(cost.mac_utilization)} of the peak`],
  });
  return [
    filled(node, {}, [
      curve([[x(low), y(low * peakBytes(level))], [x(ridge), y(peakMacs())], [x(high), y(peakMacs())]], "var(--ink)"),
      costs.map(dot)]),
    legend([...distinct(costs.slice(0, -1).map((cost) => cost.bound)).map((bound) => [`bound: ${shown(bound)}`, colourOf(bound)]),
      ["the whole run", "var(--ink)"]]),
  ];
}

// A card whose drawing depends on a choice.
function cardWithMenu(id, title, note, label, choices, draw) {
  const holder = html("div", {}, draw(choices[0]));
  const redraw = (choice) => holder.replaceChildren(...draw(choice));
  return card({ id, class: "half" }, title, note, html("div", { class: "corner" }, menu(label, choices, choices[0], redraw)), holder);
}

const rooflineCard = () =>
  cardWithMenu("roofline", "Roofline", "A layer whose bytes were fetched ahead of its own cycles can lie above the slope.",
    "memory", ["dram", "l2", "l1"].filter((level) => peakBytes(level) > 0), roofline);

function meshMap(choice) {
  const [kind, state] = choice.split(" ");
  const [rows, columns] = [machine["mesh.rows"], machine["mesh.columns"]];
  const pitch = Math.min(270 / rows, 400 / (columns + 1), 64);
  const place = (name) => name.match(/^tile\((\d+),(\d+)\)$/)?.slice(1).map(Number);
  const centre = ([row, column]) => [215 + (column + 1 - columns / 2) * pitch, 135 + (row + 0.5 - rows / 2) * pitch];
  const share = (unit) =>
    sum((state === "busy" ? ["busy"] : STATES.slice(1, 6)).map((each) => cyclesIn(unit, each))) / run.cycles;
  const load = (link) => link.bytes / (run.cycles * machine["mesh.link_bytes_per_cycle"]);
  const units = run.units.filter((unit) => unit.unit === kind && unit.core.startsWith("tile"));
  const [hottest, busiest] = [greatest(units.map(share)) || 1, greatest(run.links.map(load)) || 1];
  const heat = (fraction) => `hsl(218 72% ${95 - 60 * fraction}%)`;
  const linkWidth = (fraction) => pitch * (0.02 + 0.2 * fraction);

  const squares = units.map((unit) => {
    const [x, y] = centre(place(unit.core));
    return svg("rect", {
      class: "tile", x: x - 0.36 * pitch, y: y - 0.36 * pitch, width: 0.72 * pitch, height: 0.72 * pitch, rx: pitch / 10,
      fill: heat(share(unit) / hottest), tip: () => [unit.core, `${choice} ${percent(share(unit))}`],
    });
  });
  // A gateway lies west of its tile. Each direction keeps to its own right.
  const lines = run.links.filter((link) => link.bytes > 0).map((link) => {
    const ends = [place(link.from), place(link.to)];
    const [[x1, y1], [x2, y2]] = ends.map((end, i) => centre(end ?? [ends[1 - i][0], -1]));
    return svg("line", {
      x1, y1, x2, y2, transform: `translate(${0.13 * (y1 - y2)} ${0.13 * (x2 - x1)})`,
      stroke: COLOURS.mesh, "stroke-width": linkWidth(load(link) / busiest),
      tip: () => [`${link.from} to ${link.to}`, `${bytes(link.bytes)}, ${percent(load(link))} of its width`],
    });
  });
  const fractions = [1, 0.75, 0.5, 0.25, 0];
  const key = [
    svg("text", { class: "strong", x: 440, y: 24 }, choice),
    fractions.map((fraction, i) => svg("g", {},
      svg("rect", { x: 440, y: 34 + 18 * i, width: 16, height: 18, fill: heat(fraction) }),
      svg("text", { x: 464, y: 47 + 18 * i }, percent(fraction * hottest)))),
    svg("text", { class: "strong", x: 440, y: 164 }, "link load"),
    [1, 0.5, 0.1].map((fraction, i) => svg("g", {},
      svg("line", { x1: 440, x2: 456, y1: 183 + 20 * i, y2: 183 + 20 * i, stroke: COLOURS.mesh, "stroke-width": linkWidth(fraction) }),
      svg("text", { x: 464, y: 187 + 20 * i }, percent(fraction * busiest)))),
  ];
  return [svg("svg", { viewBox: "0 0 550 270", role: "img", "aria-label": "mesh" }, lines, squares, key)];
}

const meshCard = () =>
  cardWithMenu("mesh", "Mesh", "Each tile and link over the whole run. Gateways to L2 and DRAM are on the left.", "tiles",
    ["array", "vector", "dma"].flatMap((unit) => [`${unit} busy`, `${unit} stalled`]), meshMap);

// The outline of a step function whose `values` divide the first frame equally.
const stepPoints = (values, x, y) =>
  values.flatMap((value, i) =>
    [i, i + 1].map((edge) => [x((edge * details.frame_cycles) / values.length).toFixed(1), y(value).toFixed(1)]));

function occupancyCard() {
  const series = [
    ["fullest L1", details.occupancy.l1_peak_bytes, machine["l1.bytes"], COLOURS.l1],
    ["all L1s", details.occupancy.l1_total_peak_bytes, machine["l1.bytes"] * tiles(), COLOURS.busy],
    ["L2", details.occupancy.l2_peak_bytes, machine["l2.bytes"], COLOURS.l2],
  ].filter(([, , capacity]) => capacity > 0);
  const { node, x, y } = plot(550, 250,
    { scale: linearScale(0, microseconds(details.frame_cycles), { count: 7 }), title: "µs", format: rounded },
    { scale: linearScale(0, 100), title: "of its capacity", format: (tick) => `${tick}%` });
  const curves = series.map(([, values, capacity, colour]) =>
    curve(stepPoints(values, (cycle) => x(microseconds(cycle)), (value) => y((100 * value) / capacity)), colour));
  return card({ id: "occupancy", class: "half" }, "Memory occupancy", "Bytes that are written and still to be read, in the first frame.",
    filled(node, {}, curves),
    legend(series.map(([name, values, capacity, colour]) => [`${name}: up to ${bytes(greatest(values))} of ${bytes(capacity)}`, colour])));
}

