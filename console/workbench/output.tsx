import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { isAdmin } from "../api.ts";
import { Button, Empty, Failure, Loading, Tabs } from "../ui/mod.ts";
import { OPTIMIZED, REPORT_TABS, type ReportTab } from "./report_views.tsx";
import { Results } from "./results.tsx";
import { type Execution, type Fault, isBusy } from "./use_execution.ts";

const RESULTS = { id: "results", label: "Results" };

interface Props {
  execution?: Execution;
  streaming: boolean;
  onPreview(): void;
}

export function Output({ execution, streaming, onPreview }: Props): JSX.Element {
  const [active, setActive] = useState(RESULTS.id);
  const tab = REPORT_TABS.find(({ id }) => id === active);
  return (
    <section class="workbench-output card">
      {isAdmin() && <Tabs tabs={[RESULTS, ...REPORT_TABS]} active={active} onChange={setActive} />}
      {execution?.error && <Failure error={placed(execution.error)} />}
      {/* Hidden and not removed, so that the choice of a chart is kept. */}
      <div hidden={tab !== undefined}>
        {execution && !execution.preview ? <Results execution={execution} /> : <NotRun />}
      </div>
      {tab === OPTIMIZED && (
        <div class="workbench-bar">
          <span class="muted">A preview shows what the sources would be asked, and runs nothing.</span>
          <Button onClick={onPreview}>Preview</Button>
        </div>
      )}
      {tab && <Report tab={tab} execution={execution} streaming={streaming} />}
    </section>
  );
}

function placed({ message, line, column }: Fault): string {
  return line ? `Line ${line}, column ${column}: ${message}` : message;
}

function NotRun(): JSX.Element {
  return <Empty title="Nothing has run yet">Choose Execute, or press Ctrl+Enter in the editor.</Empty>;
}

function Report(
  { tab, execution, streaming }: { tab: ReportTab; execution?: Execution; streaming: boolean },
): JSX.Element | null {
  if (!execution || (execution.preview && tab !== OPTIMIZED)) return <NotRun />;
  const { report, reportError, error, preview, query } = execution;
  if (reportError) return <Failure error={reportError} />;
  if (!report) return isBusy(execution) ? <Loading /> : error ? null : <Empty title="Stopped before it finished" />;
  if (tab.ofService && streaming && report.timings.service.length === 0) {
    return (
      <Empty title="A stream runs apart from its queries">
        Its log and step timings are under <a href="/runs">Runs</a>.
      </Empty>
    );
  }
  return (
    <>
      {query.window && !preview && <p class="workbench-note">From one run over the retained rows, with no window.</p>}
      {tab.view(report)}
    </>
  );
}
