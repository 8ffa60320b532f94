import type { JSX } from "preact";
import { Page } from "../ui/mod.ts";

export default function Home(): JSX.Element {
  return <Page title="Home" />;
}
