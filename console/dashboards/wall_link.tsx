import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { NewTokenResponse } from "../../wire/accounts.ts";
import type { DashboardJson } from "../../wire/dashboards.ts";
import { request } from "../api.ts";
import { CopyButton, Dialog, Field } from "../ui/mod.ts";
import { FormDialog } from "./form_dialog.tsx";

const TITLE = "Link for a wall display";

export function WallLink(
  { dashboard: { name, reads }, onClose }: { dashboard: DashboardJson; onClose(): void },
): JSX.Element {
  const [token, setToken] = useState<string>();
  const linkWith = (token: string): string => `${location.origin}${location.pathname}${location.search}#token=${token}`;
  if (reads.length === 0 || reads.some((table) => table.includes("."))) {
    return (
      <Dialog title={TITLE} onClose={onClose}>
        <p>
          A display's limited token reads only services, which is not enough for this dashboard. Make a user for the
          display, and put a token of theirs in this address:
        </p>
        <code class="wall-link">{linkWith("TOKEN")}</code>
      </Dialog>
    );
  }
  if (token) {
    return (
      <Dialog title={TITLE} onClose={onClose}>
        <p>Open this on the display. It is shown only this once, and works until its token is revoked.</p>
        <code class="wall-link">{linkWith(token)}</code>
        <div class="actions">
          <CopyButton text={linkWith(token)} />
        </div>
      </Dialog>
    );
  }
  async function create(values: Record<string, string>): Promise<void> {
    setToken((await request<NewTokenResponse>("POST", "/api/tokens", { name: values.name, read: reads })).token);
  }
  return (
    <FormDialog title={TITLE} action="Make link" onSubmit={create} onClose={onClose}>
      <p>The link needs no sign-in. Whoever has it can query {reads.join(", ")}, and nothing else.</p>
      <Field label="Name of its token" hint="By which you can revoke it.">
        <input name="name" required defaultValue={`wall-${name}`} />
      </Field>
    </FormDialog>
  );
}
