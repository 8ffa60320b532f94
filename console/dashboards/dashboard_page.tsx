import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { DashboardJson } from "../../wire/dashboards.ts";
import { addressToken, request } from "../api.ts";
import { Button, Empty, Failure, Loading, Page, useLoad } from "../ui/mod.ts";
import { dashboardPage, dashboardRoute } from "./addresses.ts";
import { Board } from "./board.tsx";
import { NewDashboard } from "./new_dashboard.tsx";
import { WallLink } from "./wall_link.tsx";

const RELOAD_MS = 30_000;

export default function DashboardPage({ name }: { name: string }): JSX.Element {
  const { data: dashboard, error, reload } = useLoad(
    () => request<DashboardJson>("GET", dashboardRoute(name)),
    [name],
    { everyMs: RELOAD_MS },
  );
  const [dialog, setDialog] = useState<"copy" | "wall">(), close = (): void => setDialog(undefined);
  const isFull = useFullScreen(), isWall = isFull || !!addressToken;
  const isGone = (error as { code?: string } | undefined)?.code === "not_found";
  if (!dashboard || isGone) {
    return <Page title={name}>{error ? <Failure error={error} onRetry={reload} /> : <Loading />}</Page>;
  }
  const edit = (dashboard.own || dashboard.file) && <a class="button" href={`${dashboardPage(name)}/edit`}>Edit</a>;
  const actions = (
    <>
      {!isWall && (
        <>
          {edit}
          <Button onClick={() => setDialog("copy")}>Copy</Button>
          <Button onClick={() => setDialog("wall")}>Wall link</Button>
        </>
      )}
      {document.fullscreenEnabled && (
        <Button onClick={() => isFull ? document.exitFullscreen() : document.documentElement.requestFullscreen()}>
          {isFull ? "Leave full screen" : "Full screen"}
        </Button>
      )}
    </>
  );
  return (
    <div class={isWall ? "dashboard wall" : "dashboard"}>
      <Page title={dashboard.title} actions={actions}>
        {dashboard.description && !isWall && <p class="muted dashboard-description">{dashboard.description}</p>}
        {dashboard.panels.length > 0
          ? <Board key={name} dashboard={dashboard} />
          : <Empty title="This dashboard has no panels yet">{edit}</Empty>}
      </Page>
      {dialog === "copy" && <NewDashboard original={dashboard} onClose={close} />}
      {dialog === "wall" && <WallLink dashboard={dashboard} onClose={close} />}
    </div>
  );
}

function useFullScreen(): boolean {
  const [isFull, setFull] = useState(!!document.fullscreenElement);
  useEffect(() => {
    const changed = (): void => setFull(!!document.fullscreenElement);
    document.addEventListener("fullscreenchange", changed);
    return () => document.removeEventListener("fullscreenchange", changed);
  }, []);
  return isFull;
}
