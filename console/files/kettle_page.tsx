import type { JSX } from "preact";
import type { CheckFileResponse } from "../../wire/files.ts";
import { request } from "../api.ts";
import { Card, Failure, Loading, Page, useLoad } from "../ui/mod.ts";
import { Flow } from "./flow.tsx";
import { Problems } from "./problems.tsx";

/** A file of Pentaho's or Hop's, which is shown but not edited. */
export function KettlePage({ path }: { path: string }): JSX.Element {
  const route = `/api/file/kettle?${new URLSearchParams({ path })}`;
  const { data, error, reload } = useLoad(() => request<CheckFileResponse>("GET", route), [path], { everyMs: 5000 });
  if (!data) return <Page title={path}>{error ? <Failure error={error} onRetry={reload} /> : <Loading />}</Page>;
  return (
    <Page title={path}>
      <div class="file-view">
        {data.outline && <Flow path={path} outline={data.outline} />}
        <Card title={data.problems.length > 0 ? "What stands in the way" : "Read as it is"}>
          <div class="file-form">
            <Problems problems={data.problems} within={path} />
            <p class="muted">
              Edit this file in Spoon or Hop; it is reloaded when you save it. To edit it here instead, make YAML of it
              with <code>samovar convert</code>.
            </p>
          </div>
        </Card>
      </div>
    </Page>
  );
}
