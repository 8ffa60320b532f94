import { graphlib, layout } from "@dagrejs/dagre";
import type { OutlineJson } from "../../wire/files.ts";

export const NODE = { width: 152, height: 54 };
const HOP_LABEL = { width: 56, height: 18, labelpos: "c" };
const MARGIN = { x: 12, y: 16 };
/** The least room between steps that their author placed, and how far a drawing is stretched to make it. */
const GAP = { x: 32, y: 24 }, MAX_STRETCH = 4;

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

export function layOut(outline: OutlineJson): Layout {
  return outline.nodes.every(({ at }) => at) ? asDrawn(outline) : inRanks(outline);
}

/** Spoon's icons are small, so its drawing is stretched until the steps stand clear of each other. */
function asDrawn({ nodes, hops }: OutlineJson): Layout {
  const drawn = nodes.map(({ at }) => at!);
  const apart = drawn.flatMap((a, i) =>
    drawn.slice(0, i).map((b) => ({ x: Math.abs(a.x - b.x), y: Math.abs(a.y - b.y) }))
  );
  const stretchFor = (pairs: Point[], axis: keyof Point, room: number): number =>
    Math.min(pairs.reduce((most, pair) => Math.max(most, room / pair[axis]), 1), MAX_STRETCH);
  const wider = stretchFor(apart.filter(({ x, y }) => x > y && y < NODE.height), "x", NODE.width + GAP.x);
  const taller = stretchFor(apart.filter(({ x }) => x * wider < NODE.width), "y", NODE.height + GAP.y);
  const left = Math.min(...drawn.map(({ x }) => x)), top = Math.min(...drawn.map(({ y }) => y));
  const edge = { x: MARGIN.x + NODE.width / 2, y: MARGIN.y + NODE.height / 2 };
  const points = drawn.map(({ x, y }) => ({ x: (x - left) * wider + edge.x, y: (y - top) * taller + edge.y }));
  const byName = new Map(nodes.map(({ name }, i) => [name, points[i]]));
  return {
    width: Math.max(...points.map(({ x }) => x)) + edge.x,
    height: Math.max(...points.map(({ y }) => y)) + edge.y,
    nodes: points,
    hops: hops.map((hop) => {
      const from = byName.get(hop.from)!, to = byName.get(hop.to)!, dx = to.x - from.x, dy = to.y - from.y;
      const inside = Math.min(NODE.width / 2 / Math.abs(dx), NODE.height / 2 / Math.abs(dy), 0.5);
      const path = `M${from.x + dx * inside},${from.y + dy * inside}L${to.x - dx * inside},${to.y - dy * inside}`;
      return { x: from.x + dx / 2, y: from.y + dy / 2, path };
    }),
  };
}

function inRanks({ nodes, hops }: OutlineJson): Layout {
  const graph = new graphlib.Graph({ multigraph: true });
  // By number, since the library keeps names as an object's keys.
  const ids = new Map(nodes.map(({ name }, i) => [name, `${i}`]));
  graph.setGraph({ rankdir: "LR", nodesep: 28, ranksep: 48, marginx: MARGIN.x, marginy: MARGIN.y });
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
