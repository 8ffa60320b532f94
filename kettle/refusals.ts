import { type Place, quoted, SamovarError } from "../engine/errors.ts";
import type { Element } from "./element.ts";

/** What to do about the step types that are left out on purpose. */
const ADVICE: Readonly<Record<string, string>> = {
  UserDefinedJavaClass: "it holds Java code, which cannot run here, so rewrite it as a JavaScript step",
  MetaInject: "save the transformation that it makes, and use that",
};

/** Something in a file that Kettle can do and we cannot. */
export class Refusal extends SamovarError {
  /** @param blocker Names what is missing, alike in every file. */
  constructor(message: string, place: Place, readonly blocker: string) {
    super("not_supported", message, { place });
  }
}

/** The problem with the name and type of its step or entry in front. */
export function problemIn(kind: "Step" | "Entry", xml: Element, { code, message, place }: SamovarError): SamovarError {
  const type = xml.child("type"), at = place?.file ? place : xml.place;
  const whole = `${kind} ${quoted(xml.text("name") ?? "")} (${type.text()}): ${message}`;
  if (code !== "not_supported") return new SamovarError(code, whole, { place: at });
  return new Refusal(whole, at, at === type.place ? `${type.text()}` : `options of ${type.text()}`);
}

/** Refuses an option that is switched on and that nothing has read, unless it is among those that change no result. */
export function refuseUnreadFlags(xml: Element, inert: readonly string[]): void {
  const harmless = inert.map((tag) => tag.toLowerCase());
  const unread = xml.unreadFlags().find(({ tag }) => !harmless.includes(tag.toLowerCase()));
  if (unread) throw unread.unsupported(`The option <${unread.tag}>`);
}

/** For a step whose `<type>` has no lowering. */
export function refusalOfType(type: Element): SamovarError {
  const id = type.required();
  return type.unsupported("This type of step", Object.hasOwn(ADVICE, id) ? ADVICE[id] : undefined);
}
