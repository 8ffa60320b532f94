import type { JSX } from "preact";
import { useState } from "preact/hooks";
import uPlot from "uplot";
import { colourVariable, cssValue, fitLabels, isDashed, plainAxis, usePlot } from "./chart.ts";
import type { History } from "./history.ts";
import { formatNumber, type Look } from "./readings.ts";

const DAY_SECONDS = 86_400;
/** The form of the labels, by the least step between them. */
const TIME_LABELS = [
  [365 * DAY_SECONDS, "{YYYY}"],
  [28 * DAY_SECONDS, "{MMM} {YYYY}"],
  [DAY_SECONDS, "{D} {MMM}"],
  [60, "{HH}:{mm}"],
  [1, "{HH}:{mm}:{ss}"],
  [0.001, "{mm}:{ss}.{fff}"],
];

interface TimeSeriesProps {
  history: History;
  /** That of the history. A component that reads a signal is drawn again only when a prop differs. */
  version: number;
  look: Look;
}

export function TimeSeries({ history, version, look }: TimeSeriesProps): JSX.Element {
  const [hidden, setHidden] = useState<readonly string[]>([]);
  const [pointed, setPointed] = useState<number | null>(null);
  const { positions, isTime } = history, series = [...history.series];
  const shown = series.filter(([name]) => !hidden.includes(name));
  const slots = shown.map(([, { slot }]) => slot);
  const container = usePlot(
    () => ({
      ...optionsOf(slots, isTime, look),
      hooks: { setCursor: [({ cursor }) => setPointed(cursor.idx ?? null)] },
    }),
    JSON.stringify([slots, isTime, look.min, look.max]),
    [positions, ...shown.map(([, { values }]) => values)] as uPlot.AlignedData,
    [history, version],
  );
  const at = pointed === null ? undefined : positions[pointed];
  const toggle = (name: string): void =>
    setHidden(hidden.includes(name) ? hidden.filter((each) => each !== name) : [...hidden, name]);
  return (
    <div class="chart" data-points={positions.length}>
      <div class="chart-plot" ref={container} role="img" aria-label="Lines, whose latest values follow">
        {at !== undefined && (
          <time>
            {isTime ? new Date(at * 1000).toLocaleString(undefined, { hourCycle: "h23" }) : at.toLocaleString()}
          </time>
        )}
      </div>
      <div class="chart-legend">
        {series.map(([name, { values, slot }]) => (
          <button
            key={name}
            type="button"
            aria-pressed={!hidden.includes(name)}
            onClick={() => toggle(name)}
          >
            <i style={{ color: `var(${colourVariable(slot)})`, borderTopStyle: isDashed(slot) ? "dotted" : "solid" }} />
            <span>{name}</span>
            <b>
              {formatNumber(pointed === null ? values.findLast((each) => each !== undefined) : values[pointed], look)}
            </b>
          </button>
        ))}
        {history.omitted > 0 && <span class="muted">and {history.omitted} more, not drawn</span>}
      </div>
    </div>
  );
}

function optionsOf(slots: number[], isTime: boolean, { min, max }: Look): Omit<uPlot.Options, "width" | "height"> {
  return {
    padding: [8, 28, 0, 0],
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { time: isTime, range: ({ data: [all] }) => rangeOf(all[0], all[all.length - 1]) },
      y: {
        range(_, least, most) {
          const [low, high] = uPlot.rangeNum(
            Math.min(least ?? 0, max ?? Infinity),
            Math.max(most ?? 1, min ?? -Infinity),
            0.1,
            true,
          );
          return [min ?? low, max ?? high];
        },
      },
    },
    axes: [
      { ...plainAxis(), size: 26, space: 90, ...isTime && { values: TIME_LABELS } },
      { ...plainAxis(), size: fitLabels },
    ],
    series: [
      {},
      ...slots.map((slot): uPlot.Series => {
        const colour = cssValue(colourVariable(slot));
        return {
          stroke: colour,
          fill: slots.length === 1 ? `${colour}18` : undefined,
          width: 1.75,
          dash: isDashed(slot) ? [4, 4] : undefined,
          points: {
            size: 5,
            fill: colour,
            space: 24,
            filter: (plot, i, isSparse) => isSparse ? null : lonePoints(plot.data[i]),
          },
        };
      }),
    ],
  };
}

/** A lone point would otherwise be given a scale of years. */
function rangeOf(first: number, last: number): uPlot.Range.MinMax {
  return [first < last ? first : last - 10, last];
}

/** A value between two breaks makes no line, so it needs a dot. */
function lonePoints(values: ArrayLike<number | null | undefined>): number[] {
  const indexes = Array.from(values, (_, i) => i).filter((i) => values[i] !== undefined);
  const isDrawn = (n: number): boolean => typeof values[indexes[n]] === "number";
  return indexes.filter((_, n) => isDrawn(n) && !isDrawn(n - 1) && !isDrawn(n + 1));
}
