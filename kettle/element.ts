import { type Place, quoted, SamovarError } from "../engine/errors.ts";

const YES = /^(y|yes|true)$/i;

/**
 * An XML element. A path is tag names joined by "/", in any case, as Kettle reads them. Where a method takes several
 * paths they are spellings of one option, and the first that is there counts.
 */
export class Element {
  readonly children: Element[] = [];
  /** As written, with its spaces. */
  content = "";
  #wasRead = false;

  constructor(
    readonly tag: string,
    readonly place: Place,
    readonly attributes: Readonly<Record<string, string | undefined>> = {},
    readonly exists = true,
  ) {}

  /** One that is not there is empty, and stands at its parent's place. */
  child(...paths: [string, ...string[]]): Element {
    return this.all(...paths)[0] ?? new Element(paths[0].split("/").at(-1)!, this.place, {}, false);
  }

  all(...paths: [string, ...string[]]): Element[] {
    for (const path of paths) {
      const found = path.toLowerCase().split("/").reduce(
        (parents: Element[], tag) =>
          parents.flatMap(({ children }) => children.filter((child) => child.tag.toLowerCase() === tag)),
        [this],
      );
      if (found.length > 0) return found;
    }
    return [];
  }

  /** The text of this element, or of the one at a path. Empty text is `undefined`. */
  text(...paths: string[]): string | undefined {
    const element = this.#at(paths);
    element.#wasRead = true;
    return element.content || undefined;
  }

  /** `Y` or `true`. Missing or empty is `undefined`, for the options that are then on. */
  flag(...paths: string[]): boolean | undefined {
    const text = this.text(...paths)?.trim();
    return text ? YES.test(text) : undefined;
  }

  integer(...paths: string[]): number | undefined {
    const text = this.text(...paths)?.trim();
    if (!text) return undefined;
    if (/^[-+]?\d{1,15}$/.test(text)) return Number(text);
    const element = this.#at(paths);
    throw element.invalid(`<${element.tag}> must be a whole number, but is ${quoted(text)}`);
  }

  /** Text that the file is broken without. */
  required(...paths: string[]): string {
    const element = this.#at(paths), text = element.text();
    if (text === undefined) throw element.invalid(`<${element.tag}> is missing or empty`);
    return text;
  }

  /** What the table has for this element's text, in any case. Any other text is not supported. */
  choice<T>(table: Readonly<Record<string, T>>, whenEmpty?: T): T {
    const text = this.text()?.trim();
    if (!text && whenEmpty !== undefined) return whenEmpty;
    const wanted = (text ?? this.required()).toLowerCase();
    const key = Object.keys(table).find((key) => key.toLowerCase() === wanted);
    if (key === undefined) throw this.unsupported(`The value ${quoted(text ?? "")} of <${this.tag}>`);
    return table[key];
  }

  /** The options at or below this one that are switched on, and that nothing has looked at. */
  unreadFlags(): Element[] {
    if (this.children.length > 0) return this.children.flatMap((child) => child.unreadFlags());
    return !this.#wasRead && /^(Y|true)$/.test(this.content) ? [this] : [];
  }

  /** For what Kettle can do and we cannot. `what` begins a sentence. */
  unsupported(what: string, advice?: string): SamovarError {
    const message = `${what} is not supported${advice ? `; ${advice}` : ""}`;
    return new SamovarError("not_supported", message, { place: this.place });
  }

  /** For what Kettle could not run either. */
  invalid(message: string): SamovarError {
    return new SamovarError("invalid_definition", message, { place: this.place });
  }

  /** Puts what `work` throws at this element, unless it has a place already. */
  within<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      if (!(cause instanceof SamovarError) || cause.place?.file) throw cause;
      throw new SamovarError(cause.code, cause.message, { place: this.place, cause });
    }
  }

  #at([first, ...others]: string[]): Element {
    return first === undefined ? this : this.child(first, ...others);
  }
}
