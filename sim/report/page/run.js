// The page of `mlasim run --report`.

const timed = run.cycles > 0 && !run.fault;

function verdict() {
  if (run.fault) return [`Fault: ${run.fault.kind}`, "bad"];
  if (run.bit_exact === null) return ["Values not checked", "neutral"];
  if (!run.bit_exact) return ["Mismatch with the golden model", "bad"];
  return [`${run.tensors_checked} ${run.tensors_checked === 1 ? "tensor" : "tensors"} bit-exact against the golden model`, "good"];
}

const setup = () => [
  `${run.mode} mode`,
  machine && `${machine["mesh.rows"]}×${machine["mesh.columns"]} tiles at ${machine.clock_mhz} MHz`,
  run.arithmetic && `${run.arithmetic} arithmetic`,
  run.frames > 1 && `${run.frames} frames`,
  run.seed !== null && `random input, seed ${run.seed}`,
  ...details.notes,
].filter(Boolean).join(" · ");

const ofLanguage = "kv_cache_bytes" in run;

function languageCard() {
  const decoded = run.tokens_per_second !== null;
  const tokens = run.token_ids ? ` Token ids: ${run.token_ids.join(" ")}.` : "";
  return card({ id: "language" }, "Language model",
    `A ${run.model_type} with a prompt of ${run.prompt_tokens} and a context of ${run.context_tokens}. A frame is a token, and the first is the prefill.${tokens}`,
    figures([
      timed && [`${rounded(run.time_to_first_token_us)} µs`, "to the first token"],
      decoded && [rounded(run.tokens_per_second), `tokens a second, limited by ${shown(run.decode_bound)}`],
      decoded && [percent(run.tokens_per_second / run.dram_bound_tokens_per_second), "of what DRAM's peak allows"],
      [compact(run.parameters), "parameters"],
      [bytes(run.weight_bytes), `of ${run.weight_type} weights`],
      [bytes(run.kv_cache_bytes), `of ${run.kv_cache_type} cache`],
    ].filter(Boolean)));
}

const headlines = () => figures([
  [`${rounded(run.latency_us)} µs`, "latency"],
  [rounded(run.cycles), "cycles"],
  [rounded(run.samples_per_second), "samples a second"],
  [percent(run.mac_utilization), "of the peak MAC rate"],
  [bytes(traffic(run, "dram") / run.frames), "DRAM traffic a frame"],
  [`${rounded(run.dram_mean_gb_per_s)} GB/s`, "DRAM, mean"],
  [`${rounded(run.dram_busiest_gb_per_s)} GB/s`, `DRAM, peak over ${run.dram_window_us} µs`],
  [`${rounded(run.estimated_energy_uj / run.frames)} µJ`, "a frame, estimated"],
]);

function layersCard() {
  const rows = run.layers.map((layer, index) => ({
    ...layer,
    index,
    ...(timed && {
      share: layer.cycles / run.cycles,
      mac_utilization: layer.macs > 0 ? layer.mac_utilization : null,
      dram: traffic(layer, "dram"),
      l2: traffic(layer, "l2"),
    }),
  }));
  const columns = [
    { key: "index", title: "#" },
    { key: "name", title: "layer" },
    { key: "op", title: "op" },
    { key: "unit", title: "unit" },
    { key: "cycles", title: "cycles" },
    { key: "share", title: "share", format: percent, bar: true },
    { key: "stall_free_cycles", title: "with ideal DRAM" },
    { key: "bound", title: "bound", colour: colourOf },
    { key: "macs", title: "MACs", format: compact },
    { key: "mac_utilization", title: "of the peak", format: percent },
    { key: "dram", title: "DRAM traffic", format: bytes },
    { key: "l2", title: "L2 traffic", format: bytes },
    { key: "l1_peak_bytes", title: "fullest L1", format: bytes },
    { key: "estimated_energy_uj", title: "µJ, estimated", format: (value) => rounded(value, 3) },
  ];
  return card({ id: "layers" }, "Layers",
    `${timed ? "A layer's cycles are what it adds to the run, so they add up to the total. " : ""}Click a heading to sort.`,
    sortableTable(columns.filter(({ key }) => rows.some((row) => row[key] != null)), rows));
}

function footprintCard() {
  const parts = { weights: "weight", activations: "activation", state: "state", program: "program", total: "footprint" };
  return card({ id: "footprint" }, "DRAM footprint", `The machine has ${bytes(machine["dram.bytes"])}.`,
    figures(Object.entries(parts).map(([label, key]) => [bytes(run[`dram_${key}_bytes`]), label])));
}

function detectionsCard() {
  const keys = ["frame", "sample", "class", "label", "score", "left", "top", "right", "bottom"];
  return card({ id: "detections" }, "Detections", "In pixels of the camera's frame.",
    sortableTable(keys.map((key) => ({ key, title: key })), run.detections));
}

const machineCard = () =>
  html("section", { id: "machine" }, html("details", {}, html("summary", {}, "Machine parameters"),
    sortableTable([{ key: "key", title: "parameter" }, { key: "value", title: "value" }],
      Object.entries(machine).map(([key, value]) => ({ key, value })))));

const followed = timed && Object.keys(details.lanes).length > 0;
show(
  heading(machine ? `${run.network} on ${machine.name}` : run.network, setup(), ...verdict()),
  details.failure && html("section", { id: "failure", class: "bad" }, html("pre", {}, details.failure)),
  ofLanguage ? languageCard() : null,
  timed ? headlines() : null,
  followed ? timelineCard() : null,
  timed && !followed ? card({}, "Timeline", "A frame has too many instructions for a timeline or for memory occupancy.") : null,
  timed ? [stallCard(), rooflineCard(), meshCard()] : null,
  followed && details.occupancy.l1_peak_bytes.length > 0 ? occupancyCard() : null,
  machine && footprintCard(),
  run.detections?.length > 0 ? detectionsCard() : null,
  run.layers.length > 0 ? layersCard() : null,
  machine && machineCard());
