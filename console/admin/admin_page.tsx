import type { JSX } from "preact";
import { useLocation } from "preact-iso/router";
import { Page, Tabs } from "../ui/mod.ts";
import { Roles } from "./roles.tsx";
import { Tokens } from "./tokens.tsx";
import { Users } from "./users.tsx";
import "./admin.css";

const SECTIONS = [
  { id: "users", label: "Users", View: Users },
  { id: "roles", label: "Roles", View: Roles },
  { id: "tokens", label: "Tokens", View: Tokens },
];

export default function AdminPage(): JSX.Element {
  const { query, route } = useLocation();
  const { id, View } = SECTIONS.find(({ id }) => id === query.view) ?? SECTIONS[0];
  return (
    <Page title="Administration">
      <Tabs tabs={SECTIONS} active={id} onChange={(view) => route(`/admin?view=${view}`)} />
      <View />
    </Page>
  );
}
