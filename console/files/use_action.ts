import { useState } from "preact/hooks";

export interface Action {
  readonly busy: boolean;
  readonly error: (Error & { code?: string }) | undefined;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** The state of something that a button does. */
export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, "busy" | "error">>({ busy: false, error: undefined });
  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true, error: undefined });
    setState({ busy: false, error: await work().then(() => undefined, (error) => error) });
  }
  return { ...state, run };
}
