import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { UserJson } from "../../wire/http.ts";
import { request, user } from "../api.ts";
import "../operations/operations.css";
import { ActionDialog } from "../ui/action_dialog.tsx";
import { LoadedView } from "../operations/loaded_view.tsx";
import { Button, Card, Field, useLoad } from "../ui/mod.ts";
import { listUsers, namesIn, newPasswordIn, userPath } from "./accounts.ts";
import { NewPasswordFields } from "./own_password.tsx";
import { Chips, rolesOf } from "./roles.tsx";

interface DialogProps {
  subject: UserJson;
  /** Those to offer. */
  roles: string[];
  onClose(): void;
}

type UserDialog = (props: DialogProps) => JSX.Element;

export function Users(): JSX.Element {
  const load = useLoad(listUsers, []), [open, setOpen] = useState<{ View: UserDialog; subject: UserJson }>();
  const opener = (View: UserDialog, subject: UserJson) => (): void => setOpen({ View, subject });
  const close = (): void => (setOpen(undefined), load.reload());
  return (
    <Card
      title="Users"
      actions={<Button kind="primary" onClick={opener(AddUser, { name: "", roles: [] })}>Add user</Button>}
    >
      <LoadedView load={load}>
        {(users) => (
          <table class="admin-table">
            <thead>
              <tr>
                <th>Name</th>
                <th>Roles</th>
                <th aria-label="Controls" />
              </tr>
            </thead>
            <tbody>
              {users.map((each) => (
                <tr key={each.name}>
                  <th scope="row">
                    {each.name} {each.name === user.value.name && <span class="ops-aside">you</span>}
                  </th>
                  <td>
                    <Chips names={each.roles} none="No roles" />
                  </td>
                  <td>
                    <div class="action-buttons">
                      <Button onClick={opener(EditRoles, each)}>Roles</Button>
                      <Button onClick={opener(SetPassword, each)}>Password</Button>
                      <Button onClick={opener(RemoveUser, each)}>Remove</Button>
                    </div>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </LoadedView>
      {open && <open.View subject={open.subject} roles={[...rolesOf(load.data ?? []).keys()]} onClose={close} />}
    </Card>
  );
}

function RoleFields({ roles, subject }: Omit<DialogProps, "onClose">): JSX.Element {
  return (
    <>
      <fieldset class="admin-choices">
        <legend>Roles</legend>
        {roles.map((role) => (
          <label key={role}>
            <input type="checkbox" name="role" value={role} defaultChecked={subject.roles.includes(role)} /> {role}
          </label>
        ))}
      </fieldset>
      <Field label="Other roles" hint="Between commas. A role reads the services that list it under access.">
        <input name="others" autoComplete="off" />
      </Field>
    </>
  );
}

function rolesIn(form: FormData): string[] {
  return [...new Set([...form.getAll("role").map(String), ...namesIn(form, "others")])];
}

function AddUser({ onClose, ...choices }: DialogProps): JSX.Element {
  async function add(form: FormData): Promise<void> {
    await request("POST", "/api/users", {
      name: form.get("name"),
      password: newPasswordIn(form),
      roles: rolesIn(form),
    });
  }
  return (
    <ActionDialog title="Add a user" verb="Add" action={add} onClose={onClose}>
      <Field label="Name">
        <input name="name" autoComplete="off" autoCapitalize="none" required />
      </Field>
      <NewPasswordFields />
      <RoleFields {...choices} />
    </ActionDialog>
  );
}

function EditRoles({ subject, roles, onClose }: DialogProps): JSX.Element {
  async function save(form: FormData): Promise<void> {
    const had = new Set(subject.roles), wanted = new Set(rolesIn(form));
    for (const role of wanted.difference(had)) await request("PUT", userPath(subject.name, "roles", role));
    // An admin who gives up that role can change nothing afterwards.
    const lost = [...had.difference(wanted)].sort((a, b) => Number(a === "admin") - Number(b === "admin"));
    for (const role of lost) await request("DELETE", userPath(subject.name, "roles", role));
    if (subject.name === user.value.name) user.value = await request<UserJson>("GET", "/api/session");
  }
  return (
    <ActionDialog title={`Roles of ${subject.name}`} verb="Save" action={save} onClose={onClose}>
      <RoleFields subject={subject} roles={roles} />
    </ActionDialog>
  );
}

function SetPassword({ subject: { name }, onClose }: DialogProps): JSX.Element {
  async function save(form: FormData): Promise<void> {
    await request("PUT", userPath(name, "password"), { password: newPasswordIn(form) });
  }
  return (
    <ActionDialog title={`Password of ${name}`} verb="Set password" action={save} onClose={onClose}>
      <NewPasswordFields />
      <p class="muted">This signs them out everywhere. Their tokens go on working.</p>
    </ActionDialog>
  );
}

function RemoveUser({ subject: { name }, onClose }: DialogProps): JSX.Element {
  return (
    <ActionDialog
      title={`Remove ${name}?`}
      verb="Remove"
      danger
      action={() => request("DELETE", userPath(name))}
      onClose={onClose}
    >
      <p>Their sessions, tokens and open connections end at once.</p>
    </ActionDialog>
  );
}
