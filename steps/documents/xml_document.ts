import { DOMImplementation, DOMParser, type Element, type Node, XMLSerializer } from "@xmldom/xmldom";
// @ts-types="./xpath.d.ts"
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

const ELEMENT = 1, ATTRIBUTE = 2, COMMENT = 8;
const PRECEDING = 2, FOLLOWING = 4;
const { parse } = xpath;

// As they come, both libraries take time that grows with the square of a path's matches: xpath to leave out repeats,
// and xmldom to tell which of two nodes is first. So a set of nodes gets an index, and each node a number.
interface NodeSet {
  readonly nodes: Node[];
  known?: Set<Node>;
  size: number;
  tree: unknown;
}
type Numbered = Node & { position: number };

Object.getPrototypeOf(parse("/").evaluateNodeSet({ node: new DOMImplementation().createDocument(null, "a") })).add =
  function (this: NodeSet, node: Node): void {
    if (this.size > 0 && (this.known ??= new Set(this.nodes)).has(node)) return;
    this.known?.add(node);
    this.size = this.nodes.push(node);
    this.tree = null;
  };

function compareDocumentPosition(this: Numbered, other: Numbered): number {
  return other.position < this.position ? PRECEDING : FOLLOWING;
}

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
  let position = 0;
  function visit(node: Node, depth: number): void {
    if (node.nodeType === ELEMENT && depth > MAX_DOCUMENT_DEPTH) throw tooDeep();
    Object.assign(node, { position: position++, compareDocumentPosition });
    for (const attribute of (node as Element).attributes ?? []) {
      if (attribute.prefix === "xmlns") namespaces.set(attribute.localName!, attribute.value);
      visit(attribute, depth);
    }
    for (const child of childrenOf(node)) {
      if (child.nodeType === COMMENT && !keepsComments) node.removeChild(child);
      else visit(child, depth + 1);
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
  const compiled = parse(path);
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
    nodes: (document, from) => evaluated(document, from, (all) => compiled.select(all)),
    text: (document, from) => evaluated(document, from, (all) => compiled.evaluateString(all)),
  };
}

export function xmlOf(node: Node): string {
  const text = new XMLSerializer().serializeToString(node);
  return node.nodeType === ATTRIBUTE ? text.trimStart() : text;
}
