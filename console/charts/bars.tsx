import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import uPlot from "uplot";
import { colourVariable, cssValue, fitLabels, plainAxis, usePlot } from "./chart.ts";
import { formatNumber, type Look, type Reading } from "./readings.ts";

const ROW_HEIGHT = 22;
/** A name gets one character for this many pixels of the chart's width. */
const PIXELS_PER_CHARACTER = 16;

/** They lie on their sides, which leaves room for their names. */
export function Bars({ readings, look }: { readings: readonly Reading[]; look: Look }): JSX.Element {
  const latest = useRef({ readings, look });
  latest.current = { readings, look };
  const labels = (side: number, label: (reading: Reading, width: number) => string): uPlot.Axis => ({
    ...plainAxis(),
    scale: "x",
    side,
    stroke: cssValue("--text"),
    grid: { show: false },
    size: fitLabels,
    space: 1,
    splits: () => [...latest.current.readings.keys()],
    filter: (_, splits) => splits,
    values: ({ width }) => latest.current.readings.map((reading) => label(reading, width)),
  });
  const colours: uPlot.Series.BarsPathBuilderFacet = {
    unit: 3,
    values: () => latest.current.readings.map(({ measure }) => cssValue(colourVariable(measure))),
  };
  const container = usePlot(
    () => ({
      padding: [0, 0, 0, 0],
      cursor: { show: false },
      scales: {
        x: { time: false, ori: 1, dir: -1, range: () => [-0.5, latest.current.readings.length - 0.5] },
        y: {
          ori: 0,
          range: (_, least, most) => [look.min ?? Math.min(0, least), look.max ?? (Math.max(0, most) || 1)],
        },
      },
      axes: [
        labels(3, ({ name }, width) => shortened(name, Math.ceil(width / PIXELS_PER_CHARACTER))),
        labels(1, ({ value }) => formatNumber(value, latest.current.look)),
      ],
      series: [{}, {
        width: 0,
        points: { show: false },
        paths: uPlot.paths.bars!({ size: [0.65, 28], radius: 0.12, disp: { fill: colours, stroke: colours } }),
      }],
    }),
    JSON.stringify([look.min, look.max]),
    [[...readings.keys()], readings.map(({ value }) => value)],
    [readings],
  );
  const spoken = readings.map(({ name, value }) => `${name}: ${formatNumber(value, look)}`).join(", ");
  return (
    <div class="chart chart-bars">
      <div
        class="chart-plot"
        ref={container}
        role="img"
        aria-label={spoken}
        style={{ minHeight: `${readings.length * ROW_HEIGHT}px`, maxHeight: `${readings.length * ROW_HEIGHT * 2.5}px` }}
      />
    </div>
  );
}

function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
