import { unshared } from "../../streaming/mqtt/topics.ts";
import type { SampleResponse, StreamSource } from "../../wire/sampling.ts";
import { guessType, type Seen } from "./guess_type.ts";
import type { Message, Sample } from "./sample.ts";
import { BROKERS, readsAsVariable } from "./source.ts";

const MAX_FIELDS = 100, MAX_DEPTH = 8, MAX_LEVELS = 16, MAX_ITEMS = 4, MAX_ROWS = 100, MAX_PATH = 500;
const SHOWN = { message: 2000, example: 60, examples: 3 };

type Proposal = SampleResponse["fields"][number];

class Numeral {
  constructor(readonly text: string) {}
}

/** The fields that would read these messages. */
export function propose({ messages, unreadable }: Sample, source: StreamSource): SampleResponse {
  const notes = unreadable > 0
    ? [`${unreadable} of the messages were not UTF-8 text, or were too large to sample.`]
    : [];
  const documents = messages.flatMap(({ text }) => parse(text));
  const paths = new Paths(), isJson = documents.length * 2 > messages.length;
  if (isJson) {
    for (const document of documents) {
      for (const row of Array.isArray(document) ? document.slice(0, MAX_ROWS) : [document]) paths.visit(row, "", []);
    }
    const others = messages.length - documents.length;
    if (others > 0) notes.push(`${others} of the messages were not JSON. The stream will list such ones as rejected.`);
    if (paths.leftOut) notes.push("Some keys were left out: there are too many, or no path can name them.");
  }
  const texts = messages.map(({ text }) => text);
  const inPayload: Proposal[] = isJson
    ? paths.proposals()
    : texts.length > 0
    ? [{ name: "text", type: "string", examples: examplesOf(texts) }]
    : [];
  const taken = new Set(["received_at", BROKERS[source.kind].origin]);
  const named = (field: Proposal): Proposal => ({ ...field, name: claim(field.name, taken) });
  const fields = inPayload.map(named);
  const repeats = ({ examples }: Proposal): boolean => fields.some((field) => `${field.examples}` === `${examples}`);
  return {
    messages: messages.map(({ topic, text }) => ({ topic: cut(topic, SHOWN.message), text: cut(text, SHOWN.message) })),
    fields: [...levelsOf(messages, source).filter((level) => !repeats(level)).map(named), ...fields],
    notes,
  };
}

function parse(text: string): unknown[] {
  const keepDigits = (_key: string, value: unknown, context?: { source: string }): unknown =>
    typeof value === "number" ? new Numeral(context!.source) : value;
  try {
    return [JSON.parse(text, keepDigits)];
  } catch {
    return [];
  }
}

/** The values seen at each path. */
class Paths {
  leftOut = false;
  readonly #leaves = new Map<string, { name: string; values: Seen[] }>();
  readonly #branches = new Set<string>();

  visit(value: unknown, path: string, keys: readonly string[]): void {
    const isContainer = typeof value === "object" && value !== null && !(value instanceof Numeral);
    if (isContainer && keys.length < MAX_DEPTH && !(Array.isArray(value) && value.length > MAX_ITEMS)) {
      this.#branches.add(path);
      for (const [key, item] of Object.entries(value)) {
        const below = Array.isArray(value) ? `${path}[${key}]` : pathTo(key, path);
        if (below === undefined || below.length > MAX_PATH || readsAsVariable(below)) this.leftOut = true;
        else this.visit(item, below, [...keys, key]);
      }
      return;
    }
    if (!this.#leaves.has(path)) {
      if (this.#leaves.size === MAX_FIELDS) return void (this.leftOut = true);
      this.#leaves.set(path, { name: snakeCase(keys.join("_")), values: [] });
    }
    if (value !== null) this.#leaves.get(path)!.values.push(seen(value));
  }

  proposals(): Proposal[] {
    return [...this.#leaves].flatMap(([path, { name, values }]) => {
      const isBranch = this.#branches.has(path), examples = examplesOf(values.map(({ text }) => text));
      if (isBranch && values.length === 0) return [];
      return { name, ...isBranch ? { type: "string" } : guessType(name, values), path: path || "@", examples };
    });
  }
}

function seen(value: unknown): Seen {
  if (value instanceof Numeral) return { kind: "numeral", text: value.text };
  if (typeof value === "object") return { kind: "container", text: Array.isArray(value) ? "[…]" : "{…}" };
  return { kind: typeof value === "string" ? "string" : "boolean", text: String(value) };
}

function pathTo(key: string, parent: string): string | undefined {
  if (/^[\p{L}\p{N}_-]+$/u.test(key)) return parent ? `${parent}.${key}` : key;
  const quote = ['"', "'"].find((mark) => !key.includes(mark));
  return quote && `${parent}[${quote}${key}${quote}]`;
}

/** The parts of the topic that a wildcard stands for or that vary. The most varied is taken for the device. */
function levelsOf(messages: readonly Message[], { kind, topic }: StreamSource): Proposal[] {
  const { separator } = BROKERS[kind];
  if (!separator) return [];
  const filter = unshared(topic).split(separator);
  const topics = messages.map((message) => message.topic.split(separator, MAX_LEVELS));
  const levels = Array.from({ length: MAX_LEVELS }, (_, i) => ({
    level: i + 1,
    values: new Set(topics.flatMap((parts) => parts[i] ?? [])),
  })).filter(({ level, values }) => values.size > (["+", "*"].includes(filter[level - 1]) ? 0 : 1));
  const device = levels.toSorted((a, b) => b.values.size - a.values.size)[0];
  return levels.map(({ level, values }) => ({
    name: level === device.level ? "device" : `level_${level}`,
    type: "string",
    level,
    examples: examplesOf([...values]),
  }));
}

function snakeCase(text: string): string {
  const words = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["value"];
  return [...words.join("_").replace(/^\p{N}/u, "value_$&")].slice(0, 56).join("");
}

function claim(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let n = 2; taken.has(name); n++) name = `${wanted}_${n}`;
  taken.add(name);
  return name;
}

function examplesOf(texts: readonly string[]): string[] {
  return [...new Set(texts)].slice(0, SHOWN.examples).map((text) => cut(text, SHOWN.example));
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}
