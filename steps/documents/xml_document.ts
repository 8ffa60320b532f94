import { DOMParser, type Element, type Node, XMLSerializer } from "@xmldom/xmldom";
import xpath from "xpath";
import { messageOf } from "../../engine/errors.ts";
import { badDocument, MAX_DOCUMENT_DEPTH, tooDeep } from "./document_step.ts";

export interface XmlDocument {
  readonly root: Node;
  /** Every prefix that it declares anywhere. */
  readonly namespaces: ReadonlyMap<string, string>;
}

export interface XPath {
  nodes(document: XmlDocument, from: Node): Node[];
  text(document: XmlDocument, from: Node): string;
}

/** The library's own types leave this out. */
interface Compiled {
  select(options: object): Node[];
  evaluateString(options: object): string;
}

const ELEMENT = 1, ATTRIBUTE = 2, COMMENT = 8;
const NAME = String.raw`[\p{L}_][\p{L}\p{N}_.-]*`;
const PLAIN_PATH = new RegExp(`^/?(?:${NAME}/)*(?:${NAME}|\\*)$`, "u");

/** The parser knows only XML's own five entities, and opens no file or address. */
export function parseDocument(text: string, keepsComments: boolean): XmlDocument {
  let root: Node, fault: string | undefined;
  const onError = (_level: string, message: string): void => {
    if (!message.includes("Unicode replacement character")) throw new Error(fault ??= message);
  };
  try {
    const normalizeLineEndings = (source: string): string => source.replace(/\r\n?/g, "\n");
    root = new DOMParser({ onError, normalizeLineEndings, locator: false }).parseFromString(text, "text/xml");
  } catch (error) {
    throw badDocument(`The text is not XML: ${(fault ?? messageOf(error)).split("\n")[0].slice(0, 200)}`);
  }
  const namespaces = new Map([["xml", "http://www.w3.org/XML/1998/namespace"]]);
  function visit(node: Node, depth: number): void {
    if (depth > MAX_DOCUMENT_DEPTH) throw tooDeep();
    for (const { prefix, localName, value } of (node as Element).attributes ?? []) {
      if (prefix === "xmlns") namespaces.set(localName!, value);
    }
    for (const child of childrenOf(node)) {
      if (child.nodeType === ELEMENT) visit(child, depth + 1);
      else if (child.nodeType === COMMENT && !keepsComments) node.removeChild(child);
    }
  }
  visit(root, 0);
  return { root, namespaces };
}

function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** Throws if the text is not XPath 1.0. */
export function compilePath(path: string): XPath {
  const compiled = (xpath as unknown as { parse(path: string): Compiled }).parse(path);
  function evaluated<T>({ namespaces }: XmlDocument, node: Node, evaluate: (options: object) => T): T {
    try {
      const getNamespace = (prefix: string): string =>
        node.lookupNamespaceURI(prefix) ?? namespaces.get(prefix) ?? prefix;
      return evaluate({ node, namespaces: getNamespace, allowAnyNamespaceForNoPrefix: true });
    } catch (error) {
      throw badDocument(`The XPath ${path} cannot be applied: ${messageOf(error)}`);
    }
  }
  return {
    nodes: (document, from) =>
      PLAIN_PATH.test(path) ? walked(path, document, from) : evaluated(document, from, (all) => compiled.select(all)),
    text: (document, from) => evaluated(document, from, (all) => compiled.evaluateString(all)),
  };
}

/** The library's time grows with the square of the matches, which the usual path to a document's rows cannot afford. */
function walked(path: string, { root }: XmlDocument, from: Node): Node[] {
  return path.split("/").filter(Boolean).reduce(
    (nodes, name) =>
      nodes.flatMap(childrenOf).filter((node) =>
        node.nodeType === ELEMENT && (name === "*" || node.localName === name)
      ),
    [path.startsWith("/") ? root : from],
  );
}

export function xmlOf(node: Node): string {
  const text = new XMLSerializer().serializeToString(node);
  return node.nodeType === ATTRIBUTE ? text.trimStart() : text;
}
