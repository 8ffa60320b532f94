import type { JSX } from "preact";
import { Page } from "../ui/mod.ts";
import { OwnPassword } from "./own_password.tsx";
import { Tokens } from "./tokens.tsx";
import "./admin.css";

export default function AccountPage(): JSX.Element {
  return (
    <Page title="My account">
      <Tokens />
      <OwnPassword />
    </Page>
  );
}
