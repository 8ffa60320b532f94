import type UPlot from "uplot";
import { timeOfDay } from "./dom.ts";
import type { History } from "./history.ts";

/** The page loads uPlot as a classic script, which needs no import map and so no inline script. */
declare const uPlot: typeof UPlot;

/** Each reads well on both the light and the dark background. */
const COLOURS = [
  "#e0692c",
  "#3d8bdb",
  "#2fa56f",
  "#a06cd5",
  "#d1a119",
  "#db5a8c",
  "#22a9b8",
  "#8a9440",
  "#a5795a",
  "#7d8796",
];
const HEIGHT = 320;
/** Seconds between the time axis's labels. */
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 10_800, 21_600, 86_400, 604_800];

export class Chart {
  readonly #container: HTMLElement;
  #plot?: UPlot;
  #layout = "";

  constructor(container: HTMLElement) {
    this.#container = container;
    new ResizeObserver(() => this.#plot?.setSize(this.#size())).observe(container);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#plot?.redraw(false, true));
  }

  draw(history: History, isTime: boolean): void {
    const names = [...history.series.keys()];
    const layout = JSON.stringify([isTime, names]);
    if (!this.#plot || layout !== this.#layout) {
      this.#plot?.destroy();
      this.#plot = new uPlot(this.#options(names, isTime), undefined, this.#container);
      this.#layout = layout;
    }
    this.#plot.setData([history.ends, ...history.series.values()]);
    if (this.#plot.cursor.left! < 0) this.#showLatest(this.#plot);
  }

  #showLatest(plot: UPlot): void {
    if (plot.data[0].length > 0) plot.setLegend({ idx: plot.data[0].length - 1 });
  }

  #size(): { width: number; height: number } {
    return { width: this.#container.clientWidth, height: HEIGHT };
  }

  #options(names: string[], isTime: boolean): UPlot.Options {
    const style = getComputedStyle(this.#container);
    const line = { stroke: () => style.borderTopColor, width: 1 };
    const axis = { stroke: () => style.color, grid: line, ticks: line };
    const clock = (seconds: number): string => timeOfDay(seconds * 1000);
    const timeAxis: UPlot.Axis = { space: 80, incrs: TIME_STEPS, values: (_, ticks) => ticks.map(clock) };
    return {
      ...this.#size(),
      // A first lone point would otherwise be given a scale of years.
      scales: { x: { time: isTime, range: (_, first, last) => [Math.min(first, last - 10), last] } },
      axes: [{ ...axis, ...isTime && timeAxis }, { ...axis, size: 56 }],
      padding: [12, 30, 0, 0],
      cursor: { y: false, drag: { x: false } },
      legend: { markers: { fill: (_, i) => COLOURS[i - 1] } },
      series: [
        isTime ? { label: "Time", value: (_, seconds) => seconds === null ? "--" : clock(seconds) } : { label: "Row" },
        ...names.map((label, i) => ({
          label,
          stroke: COLOURS[i],
          width: 2,
          points: { size: 5, fill: COLOURS[i], space: 40 },
        })),
      ],
    };
  }
}
