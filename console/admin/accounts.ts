import type { UserJson } from "../../wire/http.ts";
import { request } from "../api.ts";

export async function listUsers(): Promise<UserJson[]> {
  return (await request<{ users: UserJson[] }>("GET", "/api/users")).users;
}

/** The route of a user, or of something of theirs. */
export function userPath(...parts: string[]): string {
  return `/api/users/${parts.map(encodeURIComponent).join("/")}`;
}

/** The names in a field that takes several between commas. */
export function namesIn(form: FormData, field: string): string[] {
  return String(form.get(field) ?? "").split(",").map((name) => name.trim()).filter(Boolean);
}

export function newPasswordIn(form: FormData): string {
  if (form.get("password") !== form.get("again")) throw new Error("The two passwords differ");
  return String(form.get("password"));
}
