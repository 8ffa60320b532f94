import { graphlib, layout } from "@dagrejs/dagre";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { OutlineJson } from "../../wire/files.ts";
import type { RunStepJson } from "../../wire/runs.ts";
import { hopCounts } from "./hop_counts.ts";

const NODE = { width: 152, height: 54 };
const HOP_LABEL = { width: 56, height: 18, labelpos: "c" };
const COUNT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

interface Point {
  x: number;
  y: number;
}

interface Layout {
  width: number;
  height: number;
  nodes: Point[];
  /** Where its label goes, and its SVG path. */
  hops: (Point & { path: string })[];
}

function layOut({ nodes, hops }: OutlineJson): Layout {
  const graph = new graphlib.Graph({ multigraph: true });
  // By number, since the library keeps names as an object's keys.
  const ids = new Map(nodes.map(({ name }, i) => [name, `${i}`]));
  graph.setGraph({ rankdir: "LR", nodesep: 28, ranksep: 48, marginx: 12, marginy: 16 });
  nodes.forEach((_, i) => graph.setNode(`${i}`, { ...NODE }));
  hops.forEach(({ from, to }, i) => graph.setEdge(ids.get(from)!, ids.get(to)!, { ...HOP_LABEL }, `${i}`));
  layout(graph);
  return {
    ...graph.graph(),
    nodes: nodes.map((_, i) => graph.node(`${i}`)),
    hops: hops.map((hop, i) => {
      const from = ids.get(hop.from)!, to = ids.get(hop.to)!, { x, y, points } = graph.edge(from, to, `${i}`);
      return { x, y, path: curveThrough(points, graph.node(from), graph.node(to)) };
    }),
  };
}

/** A hop that goes forward leaves and arrives level, at the middle of its steps' sides. */
function curveThrough(points: readonly Point[], from: Point, to: Point): string {
  if (from.x < to.x) {
    const way = [{ ...from, x: from.x + NODE.width / 2 }, ...points.slice(1, -1), { ...to, x: to.x - NODE.width / 2 }];
    return `M${way[0].x},${way[0].y}` + way.slice(1).map(({ x, y }, i) => {
      const last = way[i], middle = (last.x + x) / 2;
      return `C${middle},${last.y} ${middle},${y} ${x},${y}`;
    }).join("");
  }
  const bends = points.slice(1, -1).map(({ x, y }, i) => {
    const next = points[i + 2];
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return `M${points[0].x},${points[0].y}${bends.join("")}L${points.at(-1)!.x},${points.at(-1)!.y}`;
}

interface GraphProps {
  outline: OutlineJson;
  /** Of the latest run. */
  steps?: readonly RunStepJson[];
  selected?: string;
  onSelect(name: string): void;
}

export function Graph({ outline, steps = [], selected, onSelect }: GraphProps): JSX.Element {
  const { width, height, nodes, hops } = useMemo(() => layOut(outline), [outline]);
  const counts = outline.kind === "job" ? [] : hopCounts(outline.hops, steps);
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
        {outline.nodes.map(({ name, type }, i) => {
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
              data-failed={steps.some((step) => step.name === name && step.errors > 0)}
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
