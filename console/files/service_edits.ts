import { type Document, isMap, isScalar, isSeq, parseDocument } from "yaml";

/** What a form's input holds. It may be a `${VARIABLE}` wherever a number is expected. */
export type Written = string | number;

export interface QueryPushdown {
  step: string;
  parameter: string;
  fields?: Record<string, string>;
  enabled?: boolean;
}

export interface ParameterPushdown {
  field: string;
  parameter: string;
  format?: string;
  enabled?: boolean;
}

export interface Streaming {
  retain?: { rows?: Written; time?: Written };
  rowsLimit?: Written;
  timeLimit?: Written;
  eventTime?: { field: string; lateness?: Written };
}

/** A service as it is written. It may have more options than the forms know, and keeps them. */
export interface Service {
  name: string;
  step: string;
  access?: string[];
  cache?: boolean | { duration?: Written };
  streaming?: Streaming;
  queryPushdown?: QueryPushdown[];
  parameterPushdown?: ParameterPushdown[];
}

export function readServices(text: string): { services: Service[]; parameters: string[] } {
  const { services, parameters } = parseDocument(text).toJS();
  return { services: services ?? [], parameters: Object.keys(parameters ?? {}) };
}

/** The text with a service added, or put in place of the one named. The parameters that it pushes into are declared. */
export function withService(text: string, service: Service, replacing?: string): string {
  const { services, parameters } = readServices(text), at = indexOf(services, replacing);
  const pushdowns = [...service.queryPushdown ?? [], ...service.parameterPushdown ?? []];
  for (const name of new Set(pushdowns.map(({ parameter }) => parameter))) {
    if (parameters.includes(name)) continue;
    text = edited(text, "parameters", (document) => {
      const declared = document.get("parameters");
      if (isMap(declared)) declared.set(name, document.createNode({}));
      else document.set("parameters", document.createNode({ [name]: {} }));
    });
  }
  return edited(text, "services", (document) => {
    const wanted = at < 0 ? [...services, service] : services.with(at, service);
    document.set("services", changed(document, document.get("services", true), services, wanted));
  });
}

export function withoutService(text: string, name: string): string {
  const { services } = readServices(text), at = indexOf(services, name);
  if (at < 0) return text;
  return edited(text, "services", (document) => document.deleteIn(["services", at]));
}

function indexOf(services: readonly Service[], name?: string): number {
  return services.findIndex((service) => String(service.name) === name);
}

/** The node for `next`, which keeps the comments and spelling of all that is as it was. */
function changed(document: Document, node: unknown, last: unknown, next: unknown): unknown {
  if (node && JSON.stringify(last) === JSON.stringify(next)) return node;
  if (isSeq(node) && Array.isArray(last) && Array.isArray(next)) {
    if (last.length === 0) node.flow = false;
    const spelled = last.map((item) => JSON.stringify(item)), isShorter = next.length < last.length;
    const unused = new Set(last.keys());
    node.items = next.map((item, i) => {
      const same = isShorter ? [...unused].find((j) => spelled[j] === JSON.stringify(item)) : undefined;
      const from = same ?? i;
      return changed(document, unused.delete(from) ? node.items[from] : undefined, last[from], item);
    });
    return node;
  }
  if (isMap(node) && typeof next === "object" && next && !Array.isArray(next)) {
    const wanted = new Map(Object.entries(next).filter(([, value]) => value !== undefined));
    const before = new Map(Object.entries(Object(last)));
    node.items = node.items.filter((pair) => {
      const key = String(isScalar(pair.key) ? pair.key.value : pair.key);
      if (wanted.has(key)) pair.value = changed(document, pair.value, before.get(key), wanted.get(key));
      return wanted.delete(key);
    });
    for (const [key, value] of wanted) node.add(document.createPair(key, value));
    return node;
  }
  const fresh = document.createNode(next, { aliasDuplicateObjects: false });
  return isScalar(node) ? Object.assign(fresh, { comment: node.comment, commentBefore: node.commentBefore }) : fresh;
}

/** Takes only the edited section from the library's printing, so that the rest stays as it was typed. */
function edited(text: string, key: string, edit: (document: Document) => unknown): string {
  const document = parseDocument(text);
  edit(document);
  const printed = document.toString({ lineWidth: 0 }), old = sectionOf(text, key), fresh = sectionOf(printed, key);
  if (!old || !fresh) return printed;
  return text.slice(0, old.start).replace(/(?<=[^\n])$/, "\n") + printed.slice(fresh.start, fresh.end) +
    text.slice(old.end);
}

/** From a top-level key to the next. A key that is not there would come last. */
function sectionOf(text: string, key: string): { start: number; end: number } | undefined {
  const { contents } = parseDocument(text);
  if (!isMap(contents) || contents.flow) return undefined;
  const starts = contents.items.map((pair) => pair.key.range[0]);
  const at = contents.items.findIndex((pair) => String(pair.key) === key);
  if (starts.some((start) => start > 0 && text[start - 1] !== "\n")) return undefined;
  return at < 0 ? { start: text.length, end: text.length } : { start: starts[at], end: starts[at + 1] ?? text.length };
}
