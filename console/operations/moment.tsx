import type { JSX } from "preact";

const FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** An instant, in the reader's time zone. */
export function Moment({ at }: { at: string }): JSX.Element {
  return <time dateTime={at} title={at}>{FORMAT.format(new Date(at))}</time>;
}
