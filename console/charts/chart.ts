import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { theme } from "../ui/mod.ts";

const COLOURS = 8;
export const FONT = "12px system-ui, sans-serif";

export function colourVariable(slot: number): string {
  return `--series-${slot % COLOURS + 1}`;
}

/** Lines beyond the colours are told apart by dashes. */
export function isDashed(slot: number): boolean {
  return slot >= COLOURS;
}

export function cssValue(variable: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(variable);
}

export function plainAxis(): uPlot.Axis {
  return {
    font: FONT,
    stroke: cssValue("--muted"),
    ticks: { show: false },
    grid: { stroke: cssValue("--surface-2"), width: 1 },
  };
}

/** An axis as wide as its longest label. */
export const fitLabels: uPlot.Axis.Size = ({ ctx }, labels) => {
  ctx.save();
  ctx.font = FONT;
  const widest = Math.max(0, ...(labels ?? []).map((label) => ctx.measureText(label ?? "").width));
  ctx.restore();
  return Math.ceil(widest / 8) * 8 + 12;
};

type Options = Omit<uPlot.Options, "width" | "height">;

/** A plot that fills the element which is given the ref. It is made again when `layout` or the theme changes. */
export function usePlot(
  options: () => Options,
  layout: string,
  data: uPlot.AlignedData,
  dataDeps: readonly unknown[],
): { current: HTMLDivElement | null } {
  const container = useRef<HTMLDivElement>(null), plot = useRef<uPlot | undefined>(undefined);
  useLayoutEffect(() => {
    const element = container.current!;
    const size = (): { width: number; height: number } => ({
      width: element.clientWidth,
      height: element.clientHeight,
    });
    const made = plot.current = new uPlot({ legend: { show: false }, ...options(), ...size() }, data, element);
    const observer = new ResizeObserver(() => made.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [layout, theme.value]);
  useLayoutEffect(() => plot.current!.setData(data), [...dataDeps]);
  return container;
}
