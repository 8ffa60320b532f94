import type { Element } from "../element.ts";
import type { KettleFile, NativeOptions } from "../step.ts";

/** A kind of Kettle job entry, declared once. The table in the docs derives from this. */
export interface KettleEntry {
  /** Its `<type>`, in Kettle and in Hop. */
  readonly ids: readonly string[];
  /** As Spoon's palette names it. */
  readonly title: string;
  /** The native entries that it becomes. */
  readonly becomes: readonly string[];
  /** For the docs, as short sentences: what is refused, and what differs on purpose. */
  readonly notes?: readonly string[];
  /** Options that change no result. Any other that is `Y`, and that `lower` did not read, is refused. */
  readonly inert?: readonly string[];
  /** It has no outcome of its own, so only its unconditional hops are followed. */
  readonly isNeutral?: boolean;
  /**
   * The native entries, each of which runs when the one before has succeeded. With none, it just succeeds.
   * @throws SamovarError from `Element.unsupported` or `Element.invalid`.
   */
  lower(xml: Element, file: KettleFile): NativeEntry[];
}

export type NativeEntry = NativeOptions & { readonly type: string };
