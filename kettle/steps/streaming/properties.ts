import { quoted } from "../../../engine/errors.ts";
import { Element } from "../../element.ts";

/** The settings of a step that keeps them as `step-props`, or as plain tags as Kettle 8.0 did. */
export class Properties {
  readonly #unread: Set<Element>;
  readonly #all: readonly Element[];

  constructor(private readonly xml: Element) {
    this.#all = xml.all("step-props/group/property");
    this.#unread = new Set(this.#all);
  }

  /** Each value of the first of these names that is there. */
  list(...names: [string, ...string[]]): Element[] {
    const found = this.#all.filter(({ attributes: { name = "" } }) =>
      names.some((wanted) => wanted.toLowerCase() === name.toLowerCase())
    );
    for (const each of found) this.#unread.delete(each);
    if (this.#all.length === 0) return this.xml.all(...names);
    return (found[0]?.all("value") ?? []).map((value) =>
      Object.assign(new Element(found[0].attributes.name!, value.place), { content: value.text() ?? "" })
    );
  }

  get(...names: [string, ...string[]]): Element {
    return this.list(...names)[0] ?? new Element(names[0], this.xml.place, {}, false);
  }

  /** Refuses any that has a value and was not asked for, unless its name is `inert`. */
  finish(inert: RegExp): void {
    for (const property of this.#unread) {
      const { name = "" } = property.attributes, values = property.all("value").map((value) => value.text()?.trim());
      if (inert.test(name) || values.every((value) => !value || value === "false")) continue;
      throw property.unsupported(`The option ${quoted(name)}`);
    }
  }
}
