import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { PostgresResponse } from "../../wire/http.ts";
import { request, user } from "../api.ts";
import { CopyButton, Dialog, Failure, Loading, Tabs, useLoad } from "../ui/mod.ts";
import { type Snippet, snippetsFor, type Target } from "./snippets.ts";
import "./connect.css";

/** A dialog of ways to read a service from other programs. */
export function Connect({ service, onClose }: { service: Target["service"]; onClose(): void }): JSX.Element {
  const { data, error, reload } = useLoad(() => request<PostgresResponse>("GET", "/api/postgres"), []);
  const snippets = data && snippetsFor({ service, origin: location.origin, user: user.value!.name, pgPort: data.port });
  return (
    <Dialog title={`Connect to ${service.name}`} onClose={onClose}>
      {snippets ? <Snippets snippets={snippets} /> : error ? <Failure error={error} onRetry={reload} /> : <Loading />}
    </Dialog>
  );
}

function Snippets({ snippets }: { snippets: Snippet[] }): JSX.Element {
  const [active, setActive] = useState<string>(snippets[0].id);
  const { text, hint } = snippets.find(({ id }) => id === active)!;
  return (
    <div class="connect">
      <Tabs tabs={snippets} active={active} onChange={setActive} />
      <pre>{text}</pre>
      <footer>
        <p>{hint}</p>
        <CopyButton text={text} />
      </footer>
    </div>
  );
}
