import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { user } from "../api.ts";
import { VIEWS } from "../routes.tsx";
import { Button, Failure, Icon } from "../ui/mod.ts";
import { chooseTheme, theme } from "../ui/theme.ts";
import { Brand } from "./brand.tsx";
import { signOut } from "./session.ts";
import { maySee } from "./view_frame.tsx";

function sectionOf(path: string): string {
  return `/${path.split("/")[1]}`;
}

/** A side bar, which on a phone folds into a menu. */
export function Navigation(): JSX.Element {
  const { path } = useLocation();
  const [isOpen, setOpen] = useState(false);
  const [error, setError] = useState<Error>();
  const otherTheme = theme.value === "dark" ? "light" : "dark";
  return (
    <header class="side-bar" data-open={isOpen} onKeyDown={({ key }) => key === "Escape" && setOpen(false)}>
      <div class="side-bar-top">
        <Brand />
        <Button class="quiet" aria-label="Menu" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <Icon name={isOpen ? "close" : "menu"} />
        </Button>
      </div>
      <nav aria-label="Main" onClick={() => setOpen(false)}>
        {VIEWS.filter(maySee).map(({ path: pattern, nav }) => {
          const href = sectionOf(pattern);
          return nav && (
            <a key={href} href={href} aria-current={href === sectionOf(path) ? "page" : undefined}>
              <Icon name={nav.icon} />
              {nav.label}
            </a>
          );
        })}
      </nav>
      {error && <Failure error={`Cannot sign out: ${error.message}`} />}
      <div class="side-bar-account">
        <span title={user.value.name}>
          <a href="/account" onClick={() => setOpen(false)}>{user.value.name}</a>
        </span>
        <Button
          class="quiet"
          aria-label={`Use the ${otherTheme} theme`}
          title={`Use the ${otherTheme} theme`}
          onClick={() => chooseTheme(otherTheme)}
        >
          <Icon name={otherTheme} />
        </Button>
        <Button class="quiet" aria-label="Sign out" title="Sign out" onClick={() => signOut().catch(setError)}>
          <Icon name="leave" />
        </Button>
      </div>
    </header>
  );
}
