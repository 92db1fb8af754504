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

function draw(id, type, data, xAxis, tooltip) {
  if (!charts.has(id)) {
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.font.size = 11;
    charts.set(id, new Chart(byId(id), {type, plugins: type === "line" ? [restartMarks] : []}));
  }
  const chart = charts.get(id);
  // Datasets are changed in place, which keeps an open tooltip open.
  chart.data.labels = data.labels || [];
  data.datasets.forEach((dataset, i) => {
    chart.data.datasets[i] = Object.assign(chart.data.datasets[i] || {}, dataset);
  });
  chart.options = {
    animation: false,
    maintainAspectRatio: false,
    interaction: {mode: "index", intersect: false},
    plugins: {legend: {display: false}, tooltip: {boxPadding: 4, padding: 9, callbacks: tooltip}},
    scales: {
      x: {...xAxis, grid: {display: false, drawBorder: false},
        ticks: {color: colour("quiet"), maxRotation: 0, ...xAxis.ticks}},
      y: {beginAtZero: true, suggestedMax: 1,
        grid: {color: colour("line"), drawBorder: false, drawTicks: false},
        ticks: {color: colour("quiet"), padding: 8, maxTicksLimit: 6, callback: showShort}},
    },
  };
  chart.update();
}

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
  return {type: "linear", min, max, afterBuildTicks, ticks: {callback: showSeconds}};
}

// `lines` holds [label, tint, points, filled].
function drawOverTime(id, lines) {
  const datasets = lines.map(([label, tint, data, filled]) => ({
    label, data, fill: filled, borderWidth: 2, borderJoinStyle: "round", pointRadius: 0, clip: 4,
    borderColor: colour(tint), pointBackgroundColor: colour(tint), backgroundColor: `${colour(tint)}24`,
  }));
  draw(id, "line", {datasets}, timeAxis(datasets[0].data), {
    title: ([{raw}]) => `${showMoment(new Date(1000 * raw.sample.unixTime))}, run ${raw.sample.run}`,
    label: ({dataset, raw}) =>
      `${dataset.label}: ${Number.isInteger(raw.y) ? showCount(raw.y) : showAbout(raw.y)}`,
  });
}

function drawResponseTimes({response_bounds_ms: bounds, response_counts: counts}) {
  const limits = bounds.map((ms) => showSeconds(ms / 1000));
  const labels = [...limits.map((limit) => `≤ ${limit}`), `> ${limits[limits.length - 1]}`];
  const slowest = counts.reduce((last, count, i) => count > 0 ? i : last, 0);
  const shown = Math.max(slowest + 1, 4);
  const bars = {data: counts.slice(0, shown), backgroundColor: colour("fetched"), borderRadius: 3};
  draw("times-chart", "bar", {labels: labels.slice(0, shown), datasets: [bars]},
    {ticks: {autoSkipPadding: 10}}, {label: ({raw}) => `Responses: ${showCount(raw)}`});
}

export function drawCharts(figures) {
  const chosen = (name) => document.querySelector(`input[name=${name}]:checked`).value;
  const samples = samplesOf(figures.history, chosen("range"));
  const pointsOf = chosen("measure") === "rate" ? ratesOf : totalsOf;
  drawOverTime("books-chart", [
    ["Pages fetched", "fetched", pointsOf(samples, "fetched"), "origin"],
    ["Links accepted", "queued", pointsOf(samples, "accepted"), false],
    ["Links skipped", "skipped", pointsOf(samples, "skipped"), 0],
  ]);
  drawOverTime("speed-chart", [["Pages a second", "fetched", ratesOf(samples, "fetched"), "origin"]]);
  drawOverTime("queue-chart", [["Queued", "queued", totalsOf(samples, "queued"), "origin"]]);
  drawResponseTimes(figures);
}
