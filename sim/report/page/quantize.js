// The page of `mlasim quantize --report`.

const [{ summary: [summary], outputs, layers, trials, notes }] = documents;

const decibels = (value) => `${value.toFixed(1)} dB`;
const snr = { key: "snr_db", title: "SNR", format: decibels, bar: true };

show(
  heading(`${summary.model} in ${summary.precision}, on ${summary.machine}`,
    notes.map(({ note }) => note).join(" · "),
    summary.snr_db === null ? "No error measured" : `Worst output: ${decibels(summary.snr_db)}`, "neutral"),
  figures([
    [rounded(summary.cycles), "cycles"],
    [rounded(summary.samples), "calibration samples"],
    [rounded(summary.float_layers), "layers left in float"],
  ]),
  card({ id: "outputs" }, "Outputs", "Against the float model. An exact tensor has no SNR.",
    sortableTable([{ key: "name", title: "output" }, snr], outputs)),
  trials.length > 0 ? card({ id: "trials" }, "Precisions", "Each uniform precision, and the mix.",
    sortableTable([{ key: "precision", title: "precision" }, snr, { key: "cycles", title: "cycles", bar: true }], trials)) : null,
  card({ id: "layers" }, "Layers", "A layer's SNR includes the errors of all before it. Click a heading to sort.",
    sortableTable([
      { key: "index", title: "#" },
      { key: "name", title: "layer" },
      { key: "op", title: "op" },
      { key: "kind", title: "kind" },
      { key: "type", title: "type" },
      { key: "scale", title: "scale" },
      { key: "zero_point", title: "zero point" },
      snr,
      { key: "clipped_fraction", title: "clipped", format: (value) => `${rounded(100 * value, 3)}%` },
      { key: "cycles", title: "cycles", bar: true },
      { key: "note", title: "note" },
    ], layers.map((layer, index) => ({ ...layer, index })))));
