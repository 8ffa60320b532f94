import type { JSX } from "preact";
import type { LogLineJson, OptimizationJson, TestReport } from "../../wire/test_report.ts";
import { Empty } from "../ui/mod.ts";
import { Gantt } from "./gantt.tsx";

function Optimization({ kind, service, step, parameter, before, after }: OptimizationJson): JSX.Element {
  return (
    <section class="workbench-optimization">
      <h3>
        {kind === "query-pushdown" ? `Query pushdown into ${step}` : `Parameter pushdown into ${parameter}`}{" "}
        <small>{service}{before === after && " · nothing in this query could be pushed"}</small>
      </h3>
      {Object.entries({ Before: before, After: after }).map(([caption, text]) => (
        <figure key={caption}>
          <figcaption>{caption}</figcaption>
          <pre>{text ?? "(no value)"}</pre>
        </figure>
      ))}
    </section>
  );
}

function Optimized({ optimizations, generated }: TestReport): JSX.Element {
  return (
    <>
      {optimizations.length === 0 && (
        <p class="workbench-note">This query reads no service whose sources take a pushed-down filter or parameter.</p>
      )}
      {optimizations.map((optimization, i) => <Optimization key={i} {...optimization} />)}
      <div class="workbench-scroll">
        <table>
          <thead>
            <tr>
              <th>Generated step</th>
              <th>Reads</th>
              <th>Does</th>
            </tr>
          </thead>
          <tbody>
            {generated.steps.map(({ name, from, description }) => (
              <tr key={name}>
                <td>{name}</td>
                <td>{from.join(", ")}</td>
                <td>
                  <code>{description}</code>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

function Log({ lines }: { lines: readonly LogLineJson[] }): JSX.Element {
  if (lines.length === 0) return <Empty title="Nothing was logged">A higher log level may show more.</Empty>;
  return (
    <ol class="workbench-log" tabIndex={0}>
      {lines.map(({ at, level, message }, i) => (
        <li key={i} data-level={level}>
          <time dateTime={at} title={at}>{clockTime(new Date(at))}</time>
          <b>{level}</b>
          <span>{message}</span>
        </li>
      ))}
    </ol>
  );
}

export function clockTime(time: Date): string {
  return time.toLocaleTimeString("en-GB", {
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    fractionalSecondDigits: 3,
  });
}

function Timings({ steps }: { steps: TestReport["timings"]["service"] }): JSX.Element {
  return steps.length > 0 ? <Gantt steps={steps} /> : <Empty title="No step ran" />;
}

export interface ReportTab {
  id: string;
  label: string;
  /** It tells of a regular service's own run, which a stream's query does not have. */
  ofService?: boolean;
  view(report: TestReport): JSX.Element;
}

export const OPTIMIZED: ReportTab = {
  id: "optimized",
  label: "Optimized queries",
  view: (report) => <Optimized {...report} />,
};

export const REPORT_TABS: readonly ReportTab[] = [
  OPTIMIZED,
  { id: "service-log", label: "Service log", ofService: true, view: ({ logs }) => <Log lines={logs.service} /> },
  { id: "generated-log", label: "Generated log", view: ({ logs }) => <Log lines={logs.generated} /> },
  {
    id: "service-timings",
    label: "Service timings",
    ofService: true,
    view: ({ timings }) => <Timings steps={timings.service} />,
  },
  { id: "generated-timings", label: "Generated timings", view: ({ timings }) => <Timings steps={timings.generated} /> },
];
