import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { OutlineJson } from "../../wire/files.ts";
import type { RunStepJson } from "../../wire/runs.ts";
import { hopCounts } from "./hop_counts.ts";
import { layOut, NODE } from "./layout.ts";

const COUNT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

interface GraphProps {
  outline: OutlineJson;
  /** Of the latest run. */
  steps?: readonly RunStepJson[];
  selected?: string;
  onSelect(name: string): void;
}

export function Graph({ outline, steps = [], selected, onSelect }: GraphProps): JSX.Element {
  const { width, height, nodes, hops } = useMemo(() => layOut(outline), [outline]);
  // A Kettle step becomes several, so its counters do not add up along the drawn hops.
  const counts = outline.kind === "job" || outline.nodes[0].at ? [] : hopCounts(outline.hops, steps);
  return (
    <div class="flow-scroll">
      <div class="flow" style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker id="flow-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
            <path d="M0 0 8 4 0 8z" />
          </marker>
          {hops.map(({ path }, i) => <path key={i} class="flow-hop" data-label={outline.hops[i].label} d={path} />)}
        </svg>
        {outline.hops.map(({ from, to, label }, i) => {
          const count = counts[i], { x, y } = hops[i];
          const rows = count === undefined ? "" : `Rows from ${from} to ${to}: ${count.toLocaleString("en")}`;
          return (label || rows) && (
            <span
              key={i}
              class="flow-count"
              style={{ left: `${x}px`, top: `${y}px` }}
              title={rows || label}
            >
              {label && <small>{label}</small>}
              {count !== undefined && COUNT.format(count)}
            </span>
          );
        })}
        {outline.nodes.map(({ name, type, isRefused }, i) => {
          const services = outline.services.filter(({ step }) => step === name);
          const kinds = new Set(services.map(({ streaming }) => streaming ? "streaming" : "regular"));
          const left = `${nodes[i].x - NODE.width / 2}px`, top = `${nodes[i].y - NODE.height / 2}px`;
          return (
            <button
              key={i}
              type="button"
              class="flow-node"
              style={{ left, top, width: `${NODE.width}px`, height: `${NODE.height}px` }}
              title={name}
              aria-pressed={name === selected}
              data-failed={isRefused || steps.some((step) => step.name === name && step.errors > 0)}
              onClick={() => onSelect(name)}
            >
              <strong>{name}</strong>
              <span class="muted">{type}</span>
              <span class="flow-badges">
                {[...kinds].map((kind) => (
                  <span key={kind} class="service-badge" data-kind={kind}>{kind} service</span>
                ))}
              </span>
            </button>
          );
        })}
      </div>
    </div>
  );
}
