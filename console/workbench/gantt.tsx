import type { JSX } from "preact";
import type { StepTimingJson } from "../../wire/test_report.ts";
import "./gantt.css";

export function milliseconds(ms: number): string {
  return `${ms.toLocaleString("en", { maximumFractionDigits: ms < 10 ? 2 : ms < 100 ? 1 : 0 })} ms`;
}

const percent = (share: number): string => `${100 * Math.min(1, share || 0)}%`;

/** When each step ran. The solid part of a bar is the share of that time in which it worked. */
export function Gantt({ steps }: { steps: readonly StepTimingJson[] }): JSX.Element {
  const from = Math.min(...steps.map(({ startMs }) => startMs)), to = Math.max(...steps.map(({ endMs }) => endMs));
  const manyServices = new Set(steps.map(({ service }) => service)).size > 1;
  return (
    <div class="gantt">
      <table>
        <thead>
          <tr>
            <th>Step</th>
            <th class="gantt-figure">Rows</th>
            <th class="gantt-figure">Busy</th>
            <th class="gantt-track">
              <div class="gantt-axis">
                {[from, (from + to) / 2, to].map((ms, i) => <span key={i}>{milliseconds(ms)}</span>)}
              </div>
            </th>
          </tr>
        </thead>
        <tbody>
          {steps.map(({ service, name, type, rows, startMs, endMs, busyMs }, i) => {
            const span = `From ${milliseconds(startMs)} to ${milliseconds(endMs)}`;
            const place = {
              marginLeft: percent((startMs - from) / (to - from)),
              width: percent((endMs - startMs) / (to - from)),
            };
            return (
              <tr key={i}>
                <td>{manyServices && `${service}: `}{name} {service && <small>{type}</small>}</td>
                <td class="gantt-figure">{rows.toLocaleString("en")}</td>
                <td class="gantt-figure">{milliseconds(busyMs)}</td>
                <td class="gantt-track">
                  <div class="gantt-bar" role="img" aria-label={span} title={span} style={place}>
                    <div style={{ width: percent(busyMs / (endMs - startMs)) }} />
                  </div>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      <p class="workbench-note">A bar spans a step's start and end. Its solid part is the share spent working.</p>
    </div>
  );
}
