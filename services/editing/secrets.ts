import { isAlias, isMap, isScalar, isSeq, parseDocument } from "yaml";
import { SamovarError } from "../../engine/errors.ts";
import { isSecretName, SECRET_WORDS as WORDS } from "../../engine/secrets.ts";

/** Below these, a name is a column's. */
const COLUMN_MAPS = ["fields", "aggregates"];
const MAX_DEPTH = 64;
const REFERENCE = /\$\{([^}]*)\}/g;
const STAND_IN = /(["']?)HIDDEN_SECRET_(\d+)\1/g;

/** These also find what no value's name gives away: in an address, in a command, or in a comment. */
const IN_TEXT = [
  /\bEncrypted (-?[\da-f]{20,})/dg,
  /:\/\/(?:\$\{[^\s}]{0,200}\}|\$(?!\{)|[^\s:@/$]){0,200}:(\S{1,1000})@/dg,
  new RegExp(`(?:${WORDS})\\w{0,20}=([^\\s&;,"'{}\\]]+)`, "dgi"),
  new RegExp(`(?<=#.{0,200})(?:${WORDS})\\w{0,20}["']?: +(\\S.*)`, "dgi"),
];
/** In a file that does not parse, values cannot be told from what is around them. */
const IN_BROKEN_TEXT = new RegExp(`(?:(?:${WORDS})\\w{0,20}|users)["']?[ \\t]*:[ \\t]*(\\S.*)`, "dgi");

const IN_XML = new RegExp(`(?:${WORDS})\\w{0,20}"?(?:>\\s*<value[^<>]{0,200})?>([^<]+)`, "gi");

/** The variables that a Kettle file uses where a secret belongs. Older ones write `${` as numbered characters. */
export function secretVariablesInXml(text: string): string[] {
  return Array.from(text.matchAll(IN_XML), ([, value]) => value.match(/(?<=\{|&#x7b;|%%)[\w.]+/gi) ?? []).flat();
}

interface Span {
  readonly start: number;
  readonly end: number;
  /** It is a whole value, with its quotes if it has any. */
  readonly isWhole?: boolean;
  readonly value: string;
}

/** The secrets that are written out in a YAML text. */
export class Secrets {
  /** The variables that are used where a secret belongs. */
  readonly variables = new Set<string>();
  readonly #text: string;
  readonly #spans: Span[] = [];

  /** `secretVariables` are those that other files use as secrets. */
  constructor(text: string, readonly secretVariables: ReadonlySet<string> = new Set()) {
    this.#text = text;
    let found: Span[], known: number;
    // A look may learn of a secret variable whose value it has passed.
    do [known, found] = [this.variables.size, this.#find()]; while (known < this.variables.size);
    for (const span of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
      const last = this.#spans.at(-1);
      if (!last || span.start >= last.end) this.#spans.push(span);
      else if (span.end > last.end) this.#spans[this.#spans.length - 1] = { ...last, end: span.end };
    }
  }

  get values(): string[] {
    return this.#spans.map(({ value }) => value);
  }

  /** The text with a numbered stand-in for each secret. */
  get hidden(): string {
    return this.#spans.map(({ start }, i) =>
      `${this.#text.slice(this.#spans[i - 1]?.end ?? 0, start)}HIDDEN_SECRET_${i + 1}`
    ).join("") + this.#text.slice(this.#spans.at(-1)?.end ?? 0);
  }

  /**
   * An edit of `hidden`, with the secrets back in it.
   * @throws SamovarError if a stand-in is unknown, or stands where its secret would be shown.
   */
  restore(edited: string): string {
    const placed: { start: number; end: number; at: number }[] = [];
    let shift = 0;
    const refuse = (at: number, message: string): SamovarError => {
      const lines = edited.slice(0, at).split("\n"), place = { line: lines.length, column: lines.at(-1)!.length + 1 };
      return new SamovarError("invalid_request", message, { place });
    };
    const restored = edited.replace(STAND_IN, (standIn, quote, number, at) => {
      const span = this.#spans[number - 1];
      if (!span) throw refuse(at, `${standIn} stands for no secret of this file; write the value, or \${env:NAME}`);
      const source = this.#text.slice(span.start, span.end), around = span.isWhole ? "" : quote;
      const start = at + shift + around.length;
      placed.push({ start, end: start + source.length, at });
      shift += source.length + 2 * around.length - standIn.length;
      return around + source + around;
    });
    const spans = placed.length > 0 ? new Secrets(restored, this.secretVariables).#spans : [];
    const shown = placed.find(({ start, end }) => !spans.some((span) => span.start <= start && span.end >= end));
    if (shown) throw refuse(shown.at, "A hidden secret can only stand where a secret belongs; write the value anew");
    return restored;
  }

  #find(): Span[] {
    const text = this.#text, spans: Span[] = [], document = parseDocument(text, { uniqueKeys: false });
    const add = (span: Span): void => {
      for (const [, name] of span.value.matchAll(REFERENCE)) this.variables.add(name);
      if (!/^(?:Bearer |Basic )?\s*$/.test(span.value.replace(REFERENCE, ""))) spans.push(span);
    };
    const isSecret = (path: readonly string[]): boolean => {
      const [section, name] = path, key = path.at(-1) ?? "";
      if (section === "broker" && name === "users") return true;
      if (COLUMN_MAPS.includes(path.at(-2) ?? "")) return false;
      const isVariable = section === "variables" || (section === "parameters" && key === "default");
      if (isVariable && (this.variables.has(name) || this.secretVariables.has(name))) return true;
      return isSecretName(isVariable ? name ?? "" : key === "value" ? path.at(-2) ?? "" : key);
    };
    const walk = (node: unknown, path: readonly string[]): void => {
      if (path.length > MAX_DEPTH) return;
      if (isMap(node)) {
        for (const { key, value } of node.items) walk(value, [...path, String(isScalar(key) ? key.value : "")]);
      } else if (isSeq(node)) node.items.forEach((item, i) => walk(item, [...path, String(i)]));
      else if (isSecret(path)) {
        const scalar = isAlias(node) ? node.resolve(document) : node;
        if (!isScalar(scalar) || !scalar.range || scalar.value === null) return;
        const [start, end] = scalar.range, length = text.slice(start, end).trimEnd().length;
        add({ start, end: start + length, isWhole: true, value: scalar.source ?? "" });
      }
    };
    walk(document.contents, []);
    for (const pattern of document.errors.length > 0 ? [...IN_TEXT, IN_BROKEN_TEXT] : IN_TEXT) {
      for (const match of text.matchAll(pattern)) {
        const [start, end] = match.indices![1]!;
        // The "$" of a reference, whose braces end the match.
        if (match[1] !== "$") add({ start, end, value: match[1] });
      }
    }
    return spans;
  }
}
