// The view of how good the model is, and whether to go on.

import { request } from "./api.js";
import { drawing, element, table } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM] = [640, 240, 34, 38];
const points = (share) => (100 * share).toFixed(1);

export async function progress() {
  const now = await request("progress");
  const { [now.measure]: basis, ...summary } = now.summary;
  const counts = Object.entries(now.labels);
  const max = Math.max(1, ...counts.map(([, count]) => count));
  return [
    element("h2", {}, `Estimated ${now.measure}`),
    now.estimate &&
      element("p", { className: "figure" }, `${points(now.estimate.f1)} `, element("small", {}, basis.slice(basis.indexOf("(")))),
    !now.estimate && element("p", { className: "note" }, "No estimate yet. It comes from the random sentences among the questions, or from the test set once that is encoded."),
    element("p", {}, element("strong", {}, now.advice.text)),
    now.curve.length > 1 && curve(now.curve, now.measure),
    element("h2", {}, "Labels"),
    table(counts.map(([label, value]) => [label, value.toLocaleString(), element("progress", { value, max, ariaHidden: "true" })])),
    element("h2", {}, "So far"),
    table(Object.entries(summary)),
  ];
}

function curve(estimates, measure) {
  const minutes = estimates.at(-1).effort_s / 60;
  const floor = Math.min(0.9, Math.floor(10 * Math.min(...estimates.map((one) => one.interval[0]))) / 10);
  const x = (seconds) => LEFT + ((WIDTH - LEFT - 20) * seconds) / (60 * minutes);
  const y = (share) => 10 + ((HEIGHT - BOTTOM - 10) * (1 - share)) / (1 - floor);
  const path = (pick) => estimates.map((one) => `${x(one.effort_s)},${y(pick(one))}`);
  const text = (words, x, y, anchor) => drawing("text", { x, y, "text-anchor": anchor }, words);
  const ticks = [0, 0.2, 0.4, 0.6, 0.8, 1];
  return drawing(
    "svg",
    { class: "curve", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${measure} by modelled time` },
    ticks.map((tick) => floor + tick * (1 - floor)).flatMap((share) => [
      drawing("line", { x1: LEFT, x2: WIDTH, y1: y(share), y2: y(share) }),
      text((100 * share).toFixed(0), LEFT - 6, y(share) + 4, "end"),
    ]),
    ticks.map((tick) => text((tick * minutes).toFixed(minutes < 5 ? 1 : 0), x(60 * tick * minutes), HEIGHT - 22, "middle")),
    text("Modelled minutes. The band is the 90% interval.", WIDTH / 2, HEIGHT - 4, "middle"),
    drawing("polygon", { points: [...path((one) => one.interval[0]), ...path((one) => one.interval[1]).reverse()].join(" ") }),
    drawing("polyline", { points: path((one) => one.f1).join(" ") }),
    estimates.map((one) => drawing("circle", { cx: x(one.effort_s), cy: y(one.f1), r: 3 }, drawing("title", {}, points(one.f1)))),
  );
}
