import type { ComponentChildren, JSX } from "preact";
import { Failure, type Loaded, Loading } from "../ui/mod.ts";

interface LoadedProps<Data> {
  load: Loaded<Data>;
  children(data: Data): ComponentChildren;
}

/** What was loaded last stays in view, below the reason why it could not be refreshed. */
export function LoadedView<Data>({ load: { data, error, reload }, children }: LoadedProps<Data>): JSX.Element {
  return (
    <>
      {error && <Failure error={error} onRetry={reload} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
