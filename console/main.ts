import { SamovarError } from "../client/mod.js";
import type { ServiceJson, ServicesResponse, SignInRequest, SignInResponse, UserJson } from "../wire/http.ts";
import type { WindowJson } from "../wire/live.ts";
import { call } from "./api.ts";
import { byId, control, element } from "./dom.ts";
import { DEFAULT_WINDOWS, firstQuery, type Query } from "./first_query.ts";
import { LiveView } from "./live_view.ts";

const POLL_MS = 2000;

const signInForm = byId<HTMLFormElement>("sign-in");
const queryForm = byId<HTMLFormElement>("query");
let view: LiveView | undefined;
/** Aborted on signing out. */
let visit = new AbortController();

function show(user: UserJson | undefined, problem = ""): void {
  visit.abort();
  visit = new AbortController();
  view?.stop();
  view = undefined;
  signInForm.hidden = Boolean(user);
  byId("workspace").hidden = byId("account").hidden = !user;
  byId("user").textContent = user?.name ?? "";
  byId("sign-in-error").textContent = problem;
  control(signInForm, "password").value = "";
  if (user) void followServices(visit.signal);
  else control(signInForm, control(signInForm, "username").value ? "password" : "username").focus();
}

async function signIn(request: SignInRequest): Promise<UserJson> {
  return (await call<SignInResponse>("POST", "/api/session", request)).user;
}

/** Signs in by the link in the address, or else by the cookie. */
async function enter(): Promise<void> {
  const link = new URLSearchParams(location.hash.slice(1)).get("link");
  let problem = "";
  if (link) {
    history.replaceState(null, "", location.pathname);
    await signIn({ link }).catch((error: Error) => problem = error.message);
  }
  show(await call<UserJson>("GET", "/api/session").catch(() => undefined), problem);
}

async function followServices(signal: AbortSignal): Promise<void> {
  let shown = "";
  while (!signal.aborted) {
    try {
      const { services } = await call<ServicesResponse>("GET", "/api/services");
      if (signal.aborted) return;
      // Drawing the same list again would take the keyboard's focus from it.
      if (shown !== (shown = JSON.stringify(services))) showServices(services);
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof SamovarError && error.code === "unauthenticated") {
        return show(undefined, "Your session has ended");
      }
      view?.subscription.reconnect();
      byId("services").replaceChildren(element("li", "note", (error as Error).message));
      shown = "";
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function showServices(services: ServiceJson[]): void {
  byId("services").replaceChildren(...services.map(serviceItem));
  if (services.length === 0) byId("services").append(element("li", "note", "There are no services yet."));
  if (view) return;
  const stream = services.find(({ kind, columns }) => kind === "streaming" && columns.length > 0);
  if (stream) run(firstQuery(stream));
  else byId("chart-note").textContent = "A chart appears here once the project has a streaming service.";
}

function serviceItem(service: ServiceJson): HTMLElement {
  const isStream = service.kind === "streaming";
  const name = element(isStream ? "button" : "strong", "", service.name);
  if (isStream) name.onclick = () => run(firstQuery(service));
  const status = element("span", "badge", service.status);
  status.dataset.state = service.status;
  return element(
    "li",
    "",
    element("div", "heading", name, status),
    element("p", "error", service.reason ?? ""),
    element("p", "note", `${service.kind}: ${service.columns.map((column) => column.name).join(", ")}`),
  );
}

function run(query: Query): void {
  control(queryForm, "sql").value = query.sql;
  showWindow(query.window);
  view?.stop();
  view = new LiveView(query);
}

function showWindow(window: WindowJson): void {
  for (const name of ["mode", "size", "every"] as const) control(queryForm, name).value = String(window[name] ?? "");
}

function chosenMode(): keyof typeof DEFAULT_WINDOWS {
  return control(queryForm, "mode").value as keyof typeof DEFAULT_WINDOWS;
}

function chosenLength(name: string): string | number {
  const text = control(queryForm, name).value.trim();
  return /^\d+$/.test(text) ? Number(text) : text;
}

signInForm.onsubmit = (event) => {
  event.preventDefault();
  signIn({ username: control(signInForm, "username").value, password: control(signInForm, "password").value })
    .then(show, (error: Error) => show(undefined, error.message));
};
byId("sign-out").onclick = () =>
  call("DELETE", "/api/session").then(
    () => location.reload(),
    (error: Error) => byId("query-error").textContent = `Cannot sign out: ${error.message}`,
  );
queryForm.onsubmit = (event) => {
  event.preventDefault();
  const every = chosenLength("every");
  const window = { mode: chosenMode(), size: chosenLength("size"), every: every === "" ? undefined : every };
  run({ sql: control(queryForm, "sql").value, window });
};
queryForm.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) queryForm.requestSubmit();
};
control(queryForm, "mode").onchange = () => showWindow(DEFAULT_WINDOWS[chosenMode()]);
// A link pasted into an open tab changes only the fragment.
addEventListener("hashchange", enter);
showWindow(DEFAULT_WINDOWS.time);
await enter();
