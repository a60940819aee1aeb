// The page of `mlasim sweep`.

const [{ columns, points, goal, cheapest, nearest, requirements, workloads }] = documents;
const ran = points.filter((point) => point.status === "ok");
const models = distinct(points.map((point) => point.model));
const networks = distinct(points.map((point) => point.network));
const varied = columns.filter((column) => column.kind === "varied");
const objectives = columns.filter((column) => column.objective);

const isSize = (key) => key.endsWith("bytes");
const formatOf = (key) => (isSize(key) ? bytes : key === "mac_utilization" ? percent : rounded);
const colourOf = (network) => PALETTE[networks.indexOf(network) % PALETTE.length];
const described = (point, { key }) => `${key}: ${shown(point[key], formatOf(key))}`;

// The points that none beats on these two axes alone, from the best on the first to its worst.
function bestOnAxes(candidates, across, up) {
  const cost = (point, { key, better }) => (better === "more" ? -point[key] : point[key]);
  const sorted = [...candidates].sort((a, b) => cost(a, across) - cost(b, across) || cost(a, up) - cost(b, up));
  const best = [];
  for (const point of sorted) {
    if (best.length === 0 || cost(point, up) < cost(best.at(-1), up)) best.push(point);
  }
  return best;
}

function scatter(across, up) {
  const drawn = ran.filter((point) => point[across.key] != null && point[up.key] != null);
  const axis = ({ key, help }, count) => ({
    scale: scaleFor(ran.map((point) => point[key]).filter((value) => value != null), { binary: isSize(key), count }),
    title: help ? `${key} (${help})` : key,
    format: formatOf(key),
  });
  const { node, x, y } = plot(1160, 420, axis(across, 10), axis(up, 7));
  const steps = (best) =>
    best.flatMap((point, i) => [best[i - 1] ?? point, point].map((level) => [x(point[across.key]), y(level[up.key])]));
  const stairs = networks.map((network) =>
    curve(steps(bestOnAxes(drawn.filter((point) => point.network === network), across, up)), colourOf(network), { opacity: 0.6 }));
  const dots = [...drawn].sort((a, b) => a.pareto - b.pareto).map((point) =>
    svg("circle", {
      class: point.pareto ? "front" : "beaten",
      cx: x(point[across.key]),
      cy: y(point[up.key]),
      r: point.pareto ? 5.5 : 4,
      fill: point.pareto ? colourOf(point.network) : "transparent",
      stroke: point.pareto ? "var(--card)" : colourOf(point.network),
      tip: () => [point.model, ...distinct([...varied, across, up]).map((column) => described(point, column))],
    }));
  const rings = drawn.filter((point) => point.cheapest).map((point) =>
    svg("circle", { class: "cheapest", cx: x(point[across.key]), cy: y(point[up.key]), r: 10, fill: "none", stroke: "var(--good)", "stroke-width": 2 }));
  return filled(node, {}, [stairs, rings, dots]);
}

function frontCard() {
  const numeric = columns.filter(({ key }) => 
    ran.some((point) => point[key] != null) && ran.every((point) => typeof (point[key] ?? 0) === "number"));
  const changing = numeric.filter(({ key }) => distinct(ran.map((point) => point[key])).length > 1);
  const up = numeric.find(({ key }) => key === requirements?.[0]?.key) ??
    numeric.find((column) => column.objective && column.kind === "result") ??
    numeric.find((column) => column.kind === "result");
  const across = changing.find((column) => column.key === goal?.minimize && column !== up) ??
    changing.find((column) => column.objective && column.kind === "cost") ??
    changing.find((column) => column.objective && column !== up && objectives.length === 2) ??
    changing.find((column) => column !== up) ?? numeric.at(-1);

  const axes = { across, up };
  const holder = html("div");
  const draw = () => holder.replaceChildren(scatter(axes.across, axes.up));
  const chooser = (name) =>
    menu(name, numeric.map(({ key }) => key), axes[name].key, (chosen) => {
      axes[name] = numeric.find(({ key }) => key === chosen);
      draw();
    });
  draw();
  return card({ id: "front" }, "Pareto front",
    `A point is filled if no other of its network is as good in all of ${objectives.map(({ key }) => key).join(", ")} ` +
    `and better in one. The steps join the best points on the two axes shown.${cheapest ? " The cheapest machine is ringed." : ""}`,
    html("div", { class: "controls" }, chooser("across"), chooser("up")), holder,
    legend(networks.map((network) => [network, colourOf(network)])));
}

function sizingCard() {
  const machine = cheapest ?? nearest;
  const asked = requirements.map(({ model, key, relation, bound }) =>
    `${model ? `${model}: ` : ""}${key} ${relation} ${formatOf(key)(bound)}`).join(", ");
  const costs = columns.filter((column) => column.kind === "cost");
  const alone = [{ key: "workload", title: "each workload alone" }, { key: "cheapest", title: "cheapest machine" },
    { key: "cost", title: goal.minimize, format: formatOf(goal.minimize) }];
  return card({ id: "sizing" }, cheapest ? `The cheapest machine by ${goal.minimize}` : "No machine passes; the nearest",
    `Required: ${asked || "only that each workload runs"}.`,
    html("h1", { class: cheapest ? "good" : "bad" }, machine.label),
    html("p", {}, machine.reason ?? ""),
    figures(costs.map(({ key }) => [shown(machine[key], formatOf(key)), key])),
    workloads.length > 1 ? sortableTable(alone, workloads) : null);
}

function pointsCard() {
  const keys = ["model", ...varied.map(({ key }) => key), "status", "pareto", "passes", "cheapest",
    ...columns.filter((column) => column.kind !== "varied").map(({ key }) => key), "message", "report"];
  const used = keys.filter((key) => points.some((point) => point[key] != null));
  return card({ id: "points" }, "Points", "Click a heading to sort.",
    sortableTable(used.map((key) => ({ key, title: key.replaceAll("_", " "), format: formatOf(key) })), points));
}

const statuses = distinct(points.map((point) => point.status));
const failed = statuses.some((status) => ["mismatch", "fault", "crash"].includes(status));
show(
  heading(`Sweep of ${models.join(", ")}`,
    varied.map(({ key }) => `${key}: ${distinct(points.map((point) => shown(point[key], formatOf(key)))).join(", ")}`).join(" · "),
    statuses.map((status) => `${points.filter((point) => point.status === status).length} ${status}`).join(", "),
    failed || nearest || ran.length === 0 ? "bad" : "neutral"),
  goal ? sizingCard() : null,
  ran.length > 0 ? frontCard() : null,
  pointsCard());
