import {byId} from "./dom.js";
import {showAbout, showCount, showMoment, showSeconds, showShort} from "./format.js";
import {ratesOf, samplesOf, totalsOf} from "./history.js";

const tickSteps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
const charts = new Map();

function colour(name) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  return hex.length === 4 ? hex.replace(/\w/g, "$&$&") : hex;
}

// A dashed line wherever the crawl was started again.
const restartMarks = {
  id: "restarts",
  beforeDatasetsDraw({ctx, chartArea, scales, data}) {
    const points = data.datasets.length > 0 ? data.datasets[0].data : [];
    ctx.save();
    ctx.strokeStyle = colour("other");
    ctx.setLineDash([3, 4]);
    ctx.beginPath();
    points.forEach((point, i) => {
      if (i === 0 || point.sample.run === points[i - 1].sample.run) return;
      ctx.moveTo(scales.x.getPixelForValue(point.x), chartArea.top);
      ctx.lineTo(scales.x.getPixelForValue(point.x), chartArea.bottom);
    });
    ctx.stroke();
    ctx.restore();
  },
};

function valueAxis(options) {
  return {type: "linear", position: "left", beginAtZero: true,
    grid: {color: colour("line"), drawBorder: false, drawTicks: false},
    ticks: {color: colour("quiet"), padding: 8, maxTicksLimit: 6, callback: showShort}, ...options};
}

// A page has many links, so on one scale with those the pages would lie flat. They get a panel of their own.
const twoPanels = () => ({
  y: valueAxis({stack: "panels", stackWeight: 5, weight: 3}),
  gap: {type: "linear", position: "left", stack: "panels", stackWeight: 1, weight: 2,
    grid: {display: false, drawBorder: false}, ticks: {display: false}},
  links: valueAxis({stack: "panels", stackWeight: 5, weight: 1}),
});

// Ticks at round times, which a scale of tens would not choose.
function timeAxis(points) {
  const min = points[0].x;
  const max = Math.max(points[points.length - 1].x, min + 1);
  const afterBuildTicks = (scale) => {
    const least = (max - min) / Math.max(scale.chart.width / 85, 2);
    const step = tickSteps.find((size) => size >= least) || Math.ceil(least / 86400) * 86400;
    scale.ticks = [];
    for (let value = Math.ceil(min / step) * step; value <= max; value += step) scale.ticks.push({value});
  };
  return {type: "linear", min, max, afterBuildTicks, grid: {display: false, drawBorder: false},
    ticks: {color: colour("quiet"), maxRotation: 0, callback: showSeconds}};
}

const spansRestart = ({p0, p1}) => p0.raw.sample.run !== p1.raw.sample.run;

function datasetOf([label, tint, data, filled, yAxisID = "y"]) {
  // What a killed run did after its last sample took time, so a line across the restart would be too steep.
  const hideAtRestart = (segment) => spansRestart(segment) ? "transparent" : undefined;
  return {
    label, data, yAxisID, fill: filled && "origin", borderWidth: 2, borderJoinStyle: "round", pointRadius: 0,
    clip: 4, borderColor: colour(tint), pointBackgroundColor: colour(tint),
    backgroundColor: `${colour(tint)}24`, segment: {borderColor: hideAtRestart},
  };
}

// `lines` holds [label, tint, points, filled, axis].
function drawOverTime(id, lines, valueAxes = {y: valueAxis()}) {
  if (!charts.has(id)) {
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.font.size = 11;
    charts.set(id, new Chart(byId(id), {type: "line", plugins: [restartMarks]}));
  }
  const chart = charts.get(id);
  // Datasets are changed in place, which keeps an open tooltip open.
  lines.forEach((line, i) => {
    chart.data.datasets[i] = Object.assign(chart.data.datasets[i] || {}, datasetOf(line));
  });
  const callbacks = {
    title: ([{raw}]) => `${showMoment(new Date(1000 * raw.sample.unixTime))}, run ${raw.sample.run}`,
    label: ({dataset, raw}) =>
      `${dataset.label}: ${Number.isInteger(raw.y) ? showCount(raw.y) : showAbout(raw.y)}`,
  };
  chart.options = {
    animation: false,
    maintainAspectRatio: false,
    interaction: {mode: "index", intersect: false},
    plugins: {legend: {display: false}, tooltip: {boxPadding: 4, padding: 9, callbacks}},
    scales: {x: timeAxis(chart.data.datasets[0].data), ...valueAxes},
  };
  chart.update();
}

export function drawCharts(figures) {
  const chosen = (name) => document.querySelector(`input[name=${name}]:checked`).value;
  const samples = samplesOf(figures.history, chosen("range"));
  const rates = (key) => ratesOf(samples, key, figures.stats.state === "idle");
  const points = (key) => chosen("measure") === "rate" ? rates(key) : totalsOf(samples, key);
  byId("restart-legend").hidden = samples[0].run === samples[samples.length - 1].run;
  drawOverTime("progress-chart", [
    ["Links skipped", "skipped", points("skipped"), true, "links"],
    ["Links accepted", "queued", points("accepted"), false, "links"],
    ["Pages fetched", "fetched", points("fetched"), true],
  ], twoPanels());
  drawOverTime("speed-chart", [["Pages per second", "fetched", rates("fetched"), true]]);
  drawOverTime("queue-chart", [["Queued", "queued", totalsOf(samples, "queued"), true]]);
}
