import type { JSX } from "preact";
import type { DefinitionErrorJson } from "../../wire/overview.ts";
import { isAdmin } from "../api.ts";
import { Card, Empty } from "../ui/mod.ts";
import type { RecentFailure } from "./failures.ts";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export function DefinitionErrors({ problems }: { problems: DefinitionErrorJson[] }): JSX.Element {
  return (
    <div class="home-problems">
      <Card title={`${problems.length} ${problems.length === 1 ? "error" : "errors"} in the project’s files`}>
        <ul class="home-list">
          {problems.map(({ message, file, line, column }, index) => {
            const place = <code>{file}:{line}:{column}</code>;
            const href = `/files/${file?.split("/").map(encodeURIComponent).join("/")}`;
            return (
              <li key={index}>
                {file && (isAdmin() ? <a href={href}>{place}</a> : place)}
                <p>{message}</p>
              </li>
            );
          })}
        </ul>
      </Card>
    </div>
  );
}

export function RecentFailures({ failures }: { failures: RecentFailure[] }): JSX.Element {
  if (failures.length === 0) return <Empty title="Nothing has failed lately" />;
  return (
    <ul class="home-list">
      {failures.map(({ name, message, at, run }) => (
        <li key={name}>
          <div class="home-line">
            {run ? <a href={`/runs/${encodeURIComponent(run)}`}>{name}</a> : <strong>{name}</strong>}
            <small>
              <time dateTime={at}>{WHEN.format(new Date(at))}</time>
            </small>
          </div>
          <p class="home-detail" title={message}>{message}</p>
        </li>
      ))}
    </ul>
  );
}
