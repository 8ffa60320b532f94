import type { ComponentType, JSX } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { useLocation, useRoute } from "preact-iso/router";
import { isAdmin, user } from "../api.ts";
import type { View } from "../routes.tsx";
import { Empty, Failure, Loading, Page, useLoad } from "../ui/mod.ts";

export function maySee({ role }: View): boolean {
  return !role || isAdmin() || user.value.roles.includes(role);
}

/** Loads a view, and keeps its faults from taking the navigation with them. */
export function ViewFrame({ view }: { view: View }): JSX.Element {
  const { params, query } = useRoute(), { path } = useLocation();
  const { data: module, error: loadError } = useLoad(view.load, [view]);
  const [fault, forgetFault] = useErrorBoundary((error) => reportError(error));
  useEffect(() => {
    if (fault) forgetFault();
  }, [path]);

  if (!maySee(view)) return <DeadEnd title="Not allowed">This page needs the role {view.role}.</DeadEnd>;
  if (fault || loadError) {
    // A browser remembers a failed import, and a newer server has other files, so only a reload helps.
    return (
      <Page title="This page could not be shown">
        <Failure error={fault ?? loadError} onRetry={() => location.reload()} />
      </Page>
    );
  }
  if (!module) return <Loading />;
  const Component = module.default as ComponentType<Record<string, unknown>>;
  return <Component {...params} params={params} query={query} />;
}

export function NotFound(): JSX.Element {
  return <DeadEnd title="Page not found">There is nothing at {useLocation().path}.</DeadEnd>;
}

function DeadEnd({ title, children }: { title: string; children: (string | undefined)[] }): JSX.Element {
  return (
    <Page title={title}>
      <Empty title={children}>
        <a class="button" href="/">Go to Home</a>
      </Empty>
    </Page>
  );
}
