import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button, Failure, Field } from "../ui/mod.ts";
import { Brand } from "./brand.tsx";
import { signIn } from "./session.ts";

export function SignIn({ refusal }: { refusal?: string }): JSX.Element {
  const username = useRef<HTMLInputElement>(null), password = useRef<HTMLInputElement>(null);
  const [error, setError] = useState<unknown>();
  const [busy, setBusy] = useState(false);
  useEffect(() => {
    document.title = "Sign in · Samovar";
    if (document.activeElement === document.body) username.current!.focus();
  }, []);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    setBusy(true);
    try {
      await signIn({ username: username.current!.value, password: password.current!.value });
    } catch (thrown) {
      password.current!.value = "";
      password.current!.focus();
      setError(thrown);
    }
    setBusy(false);
  }

  const problem = error ?? refusal;
  return (
    <form class="card sign-in" method="post" onSubmit={submit}>
      <Brand />
      <h1>Sign in</h1>
      <Field label="User name">
        <input ref={username} name="username" autocomplete="username" autocapitalize="none" required />
      </Field>
      <Field label="Password">
        <input ref={password} name="password" type="password" autocomplete="current-password" required />
      </Field>
      {problem !== undefined && <Failure error={problem} />}
      <Button kind="primary" type="submit" disabled={busy}>Sign in</Button>
      <p class="field-hint">
        The first <code>samovar serve</code> printed the password of <code>admin</code>.
      </p>
    </form>
  );
}
