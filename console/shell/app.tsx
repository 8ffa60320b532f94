import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { LocationProvider } from "preact-iso/router";
import { NOBODY, user } from "../api.ts";
import { Failure, Loading, useLoad } from "../ui/mod.ts";
import { enter } from "./session.ts";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign_in.tsx";
import "./shell.css";

const RETRY_MS = 3000;

export function App(): JSX.Element {
  const { data: refusal, error, loading, reload } = useLoad(enter, []);
  useEffect(() => {
    // A link pasted into an open tab changes only the fragment.
    addEventListener("hashchange", () => {
      if (/[#&]token=/.test(location.hash)) location.reload();
      else if (/[#&]link=/.test(location.hash)) reload();
    });
  }, []);
  useEffect(() => {
    // Nobody stands at a wall display to press the button.
    const timer = error && setTimeout(reload, RETRY_MS);
    return () => clearTimeout(timer);
  }, [error]);

  if (loading) return <Loading />;
  if (user.value !== NOBODY) {
    return (
      <LocationProvider key={user.value.name}>
        <Shell />
      </LocationProvider>
    );
  }
  return (
    <main class="entrance">{error ? <Failure error={error} onRetry={reload} /> : <SignIn refusal={refusal} />}</main>
  );
}
