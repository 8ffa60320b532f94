import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { UserJson } from "../../wire/http.ts";
import { request } from "../api.ts";
import { ActionDialog } from "../ui/action_dialog.tsx";
import { LoadedView } from "../operations/loaded_view.tsx";
import { Button, Card, Field, useLoad } from "../ui/mod.ts";
import { listUsers, userPath } from "./accounts.ts";

const BUILT_IN = new Map([
  ["admin", "Do everything"],
  ["operations", "Read the runs and the mart, and see why a service failed"],
]);

/** Who has each role. The built-in ones come first, even if nobody has them. */
export function rolesOf(users: readonly UserJson[]): Map<string, string[]> {
  const names = new Set([...BUILT_IN.keys(), ...users.flatMap(({ roles }) => roles).sort()]);
  return new Map(
    [...names].map((role) => [role, users.filter(({ roles }) => roles.includes(role)).map(({ name }) => name)]),
  );
}

export function Chips({ names, none }: { names: readonly string[]; none: string }): JSX.Element {
  if (names.length === 0) return <span class="muted">{none}</span>;
  return <ul class="admin-chips">{names.map((name) => <li key={name}>{name}</li>)}</ul>;
}

export function Roles(): JSX.Element {
  const load = useLoad(listUsers, []),
    [giving, setGiving] = useState(false),
    [removing, setRemoving] = useState<string>();
  const give = (form: FormData): Promise<void> =>
    request("PUT", userPath(String(form.get("user")), "roles", String(form.get("role")).trim())).then(load.reload);
  const remove = (role: string): Promise<void> =>
    request("DELETE", `/api/roles/${encodeURIComponent(role)}`).then(load.reload);
  return (
    <Card title="Roles" actions={<Button kind="primary" onClick={() => setGiving(true)}>Give a role</Button>}>
      <LoadedView load={load}>
        {(users) => (
          <table class="admin-table">
            <thead>
              <tr>
                <th>Role</th>
                <th>May</th>
                <th>Users</th>
                <th aria-label="Controls" />
              </tr>
            </thead>
            <tbody>
              {[...rolesOf(users)].map(([role, holders]) => (
                <tr key={role}>
                  <th scope="row">{role}</th>
                  <td class="muted">{BUILT_IN.get(role) ?? "Use the services that list it under access"}</td>
                  <td>
                    <Chips names={holders} none="Nobody" />
                  </td>
                  <td>
                    <div class="action-buttons">
                      {role !== "admin" && holders.length > 0 && (
                        <Button onClick={() => setRemoving(role)}>Remove</Button>
                      )}
                    </div>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </LoadedView>
      {giving && (
        <ActionDialog title="Give a role" verb="Give" action={give} onClose={() => setGiving(false)}>
          <Field label="Role" hint="A role exists once someone has it. Its name is case-sensitive.">
            <input name="role" list="known-roles" autoComplete="off" autoCapitalize="none" pattern=".*\S.*" required />
          </Field>
          <datalist id="known-roles">
            {[...rolesOf(load.data ?? []).keys()].map((role) => <option key={role} value={role} />)}
          </datalist>
          <Field label="To">
            <select name="user" required>
              <option value="">Choose a user</option>
              {load.data?.map(({ name }) => <option key={name}>{name}</option>)}
            </select>
          </Field>
        </ActionDialog>
      )}
      {removing !== undefined && (
        <ActionDialog
          title={`Take ${removing} from everyone?`}
          verb="Remove"
          danger
          action={() => remove(removing)}
          onClose={() => setRemoving(undefined)}
        >
          <p>Their open connections end at once.</p>
        </ActionDialog>
      )}
    </Card>
  );
}
