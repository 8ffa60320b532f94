import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Route, Router, useLocation } from "preact-iso/router";
import { VIEWS } from "../routes.tsx";
import { Navigation } from "./navigation.tsx";
import { NotFound, ViewFrame } from "./view_frame.tsx";

const ROUTES = [
  ...VIEWS.map((view) => <Route key={view.path} path={view.path} component={() => <ViewFrame view={view} />} />),
  <Route key="" default component={NotFound} />,
];

/** The router throws on a stray `%`. */
function isDecodable(path: string): boolean {
  try {
    decodeURIComponent(path);
    return true;
  } catch {
    return false;
  }
}

export function Shell(): JSX.Element {
  const { path } = useLocation();
  const main = useRef<HTMLElement>(null), shownPath = useRef(path);
  useEffect(() => {
    // As after a page load, the keyboard and a screen reader go on from the top of the new view.
    if (shownPath.current !== path) main.current!.focus({ preventScroll: true });
    shownPath.current = path;
  }, [path]);

  function skip(event: Event): void {
    event.preventDefault();
    main.current!.focus();
  }

  return (
    <div class="shell">
      <a class="button skip-link" href="#content" onClick={skip}>Skip to content</a>
      <Navigation />
      <main id="content" ref={main} tabIndex={-1}>
        {isDecodable(path) ? <Router>{ROUTES}</Router> : <NotFound />}
      </main>
    </div>
  );
}
