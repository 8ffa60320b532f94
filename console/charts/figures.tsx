import type { JSX } from "preact";
import { formatNumber, type Look, type Reading } from "./readings.ts";

const ARC = "M 12 62 A 40 40 0 1 1 88 62";

/** Large numbers, each within a dial if it is a gauge. */
export function Figures(
  { readings, look, isGauge }: { readings: readonly Reading[]; look: Look; isGauge: boolean },
): JSX.Element {
  return (
    <div class={isGauge ? "figures gauges" : "figures"}>
      {readings.map(({ name, value }, i) => (
        <figure key={i}>
          {isGauge ? <Gauge name={name} value={value} look={look} /> : (
            <strong>
              {formatNumber(value, { decimals: look.decimals })}
              {value !== null && look.unit && <small>{` ${look.unit}`}</small>}
            </strong>
          )}
          {readings.length > 1 && <figcaption title={name}>{name}</figcaption>}
        </figure>
      ))}
    </div>
  );
}

function Gauge({ name, value, look }: Omit<Reading, "measure"> & { look: Look }): JSX.Element {
  const { min = Math.min(0, (look.max ?? 1) - 1), max = Math.max(100, min + 1) } = look;
  const share = Math.min(Math.max(((value ?? min) - min) / (max - min), 0), 1), text = formatNumber(value, look);
  return (
    <svg viewBox="0 0 100 78" role="img" aria-label={`${name}: ${text}`}>
      <path d={ARC} />
      <path class="gauge-share" d={ARC} pathLength={1} stroke-dasharray={`${share} 2`} />
      <text x="50" y="54" font-size={Math.min(15, 88 / text.length)}>{text}</text>
      <text class="gauge-end" x="14" y="74">{formatNumber(min)}</text>
      <text class="gauge-end" x="86" y="74">{formatNumber(max)}</text>
    </svg>
  );
}
