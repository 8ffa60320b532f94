import type { JSX } from "preact";
import { request } from "../api.ts";
import { Problem, useAction } from "../ui/action_dialog.tsx";
import { Button, Card, Field } from "../ui/mod.ts";
import { newPasswordIn } from "./accounts.ts";

export function NewPasswordFields(): JSX.Element {
  return (
    <>
      <Field label="New password" hint="At least 8 characters">
        <input name="password" type="password" autoComplete="new-password" minLength={8} required />
      </Field>
      <Field label="Repeat it">
        <input name="again" type="password" autoComplete="new-password" required />
      </Field>
    </>
  );
}

export function OwnPassword(): JSX.Element {
  const sending = useAction();
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    sending.attempt(async () => {
      await request("PUT", "/api/session/password", { current: form.get("current"), password: newPasswordIn(form) });
      location.assign("/");
    });
  }
  return (
    <Card title="Change my password">
      <form class="action-form admin-password" onSubmit={submit}>
        <Field label="Current password">
          <input name="current" type="password" autoComplete="current-password" required />
        </Field>
        <NewPasswordFields />
        <p class="muted">This signs you out everywhere. Your tokens go on working.</p>
        <Problem of={sending} />
        <div>
          <Button type="submit" kind="primary" disabled={sending.busy}>Change password</Button>
        </div>
      </form>
    </Card>
  );
}
