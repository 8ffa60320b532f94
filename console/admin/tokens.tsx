import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { NewTokenRequest, NewTokenResponse, TokenJson } from "../../wire/accounts.ts";
import type { ServicesResponse } from "../../wire/http.ts";
import { isAdmin, request, user } from "../api.ts";
import "../operations/operations.css";
import { ActionDialog } from "../ui/action_dialog.tsx";
import { LoadedView } from "../operations/loaded_view.tsx";
import { Moment } from "../operations/moment.tsx";
import { Button, Card, CopyButton, Empty, Field, useLoad } from "../ui/mod.ts";
import { listUsers, namesIn } from "./accounts.ts";
import { Chips } from "./roles.tsx";

const LIFETIMES = { "30d": "In 30 days", "1d": "In a day", "90d": "In 90 days", "365d": "In a year", "": "Never" };

export function Tokens(): JSX.Element {
  const load = useLoad(() => request<{ tokens: TokenJson[] }>("GET", "/api/tokens"), []);
  const [creating, setCreating] = useState(false), [created, setCreated] = useState<NewTokenResponse>();
  const [revoking, setRevoking] = useState<TokenJson>();
  async function revoke({ id }: TokenJson): Promise<void> {
    await request("DELETE", `/api/tokens/${encodeURIComponent(id)}`);
    if (created?.id === id) setCreated(undefined);
    load.reload();
  }
  return (
    <Card
      title="API tokens"
      actions={
        <Button
          kind="primary"
          onClick={() => setCreating(true)}
        >
          Create token
        </Button>
      }
    >
      {created && (
        <div class="ops-notice admin-secret" role="status">
          <p>
            Copy <strong>{created.name}</strong> now. It is shown only this once.
          </p>
          <code>{created.token}</code>
          <CopyButton text={created.token} />
        </div>
      )}
      <LoadedView load={load}>
        {({ tokens }) =>
          tokens.length === 0
            ? <Empty title="No tokens">A token lets a script, a device or a wall display in without a password.</Empty>
            : (
              <table class="admin-table">
                <thead>
                  <tr>
                    <th>Name</th>
                    <th>Acts for</th>
                    <th>May</th>
                    <th>Created</th>
                    <th>Expires</th>
                    <th aria-label="Controls" />
                  </tr>
                </thead>
                <tbody>
                  {tokens.map((token) => (
                    <tr key={token.id}>
                      <th scope="row">{token.name}</th>
                      <td data-label="Acts for">{token.user}</td>
                      <td data-label="May">
                        <Chips
                          names={grantsOf(token)}
                          none={token.read || token.ingest ? "Nothing" : "All that its user may"}
                        />
                      </td>
                      <td data-label="Created">
                        <Moment at={token.createdAt} />
                      </td>
                      <td data-label="Expires">{token.expiresAt ? <Moment at={token.expiresAt} /> : "Never"}</td>
                      <td>
                        <div class="action-buttons">
                          <Button onClick={() => setRevoking(token)}>Revoke</Button>
                        </div>
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            )}
      </LoadedView>
      {creating && (
        <NewToken
          onCreated={(token) => (setCreated(token), load.reload())}
          onClose={() => setCreating(false)}
        />
      )}
      {revoking && (
        <ActionDialog
          title={`Revoke ${revoking.name}?`}
          verb="Revoke"
          danger
          action={() => revoke(revoking)}
          onClose={() => setRevoking(undefined)}
        >
          <p>Whatever uses it is cut off at once.</p>
        </ActionDialog>
      )}
    </Card>
  );
}

function grantsOf({ read = [], ingest = [] }: TokenJson): string[] {
  return [...read.map((name) => `read ${name}`), ...ingest.map((name) => `post to ${name}`)];
}

function NewToken({ onCreated, onClose }: { onCreated(token: NewTokenResponse): void; onClose(): void }): JSX.Element {
  const [limited, setLimited] = useState(true);
  const others = useLoad(
    async () => isAdmin() ? (await listUsers()).filter(({ name }) => name !== user.value.name) : [],
    [],
  );
  const readable = useLoad(() => request<ServicesResponse>("GET", "/api/services"), []);
  async function create(form: FormData): Promise<void> {
    const read = form.getAll("read").map(String), ingest = namesIn(form, "ingest");
    if (limited && read.length + ingest.length === 0) {
      throw new Error("Choose a service to read, or an endpoint to post to");
    }
    const given = (field: string): string | undefined => String(form.get(field) ?? "") || undefined;
    const body: NewTokenRequest = {
      name: String(form.get("name")),
      user: given("user"),
      expiresIn: given("expiresIn"),
      ...(read.length > 0 && { read }),
      ...(ingest.length > 0 && { ingest }),
    };
    onCreated(await request<NewTokenResponse>("POST", "/api/tokens", body));
  }
  return (
    <ActionDialog title="Create a token" verb="Create" action={create} onClose={onClose}>
      <Field label="Name">
        <input name="name" autoComplete="off" required />
      </Field>
      {isAdmin() && (
        <Field label="Acts for">
          <select name="user">
            <option value="">{user.value.name}</option>
            {others.data?.map(({ name }) => <option key={name}>{name}</option>)}
          </select>
        </Field>
      )}
      <Field label="May">
        <select
          value={limited ? "limited" : "all"}
          onChange={(event) => setLimited(event.currentTarget.value === "limited")}
        >
          <option value="limited">Only what is chosen here</option>
          <option value="all">All that its user may</option>
        </select>
      </Field>
      {limited && (
        <>
          <fieldset class="admin-choices">
            <legend>Read</legend>
            <LoadedView load={readable}>
              {({ services }) =>
                services.length === 0
                  ? <span class="muted">You may read no service</span>
                  : services.map(({ name }) => (
                    <label key={name}>
                      <input type="checkbox" name="read" value={name} /> {name}
                    </label>
                  ))}
            </LoadedView>
          </fieldset>
          <Field label="Post to" hint="Endpoints under /api/ingest, between commas">
            <input name="ingest" autoComplete="off" />
          </Field>
        </>
      )}
      <Field label="Expires">
        <select name="expiresIn">
          {Object.entries(LIFETIMES).map(([value, label]) => <option key={value} value={value}>{label}</option>)}
        </select>
      </Field>
    </ActionDialog>
  );
}
