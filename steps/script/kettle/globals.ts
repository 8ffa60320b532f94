import { type Node, parse, type Pattern, type VariableDeclaration } from "acorn";
import { base, recursive, simple } from "acorn-walk";

/**
 * A program as the body of a function, so that it is compiled once and its variables still last from run to run. The
 * result has one more line, at its start. Text that is no program is left for QuickJS to complain about.
 */
export function withGlobalVariables(source: string): string {
  let program;
  try {
    program = parse(source, { ecmaVersion: "latest" });
  } catch (error) {
    if (error instanceof SyntaxError) return `\n${source}`;
    throw error;
  }
  const edits: [start: number, end: number, text: string][] = [], names = new Set<string>();
  const outermost = new Set<Node>(program.body), loopHeads = new Set<Node>();
  const declare = (pattern: Pattern): void => {
    // The walker's types leave out the names in a pattern.
    const visitors = { VariablePattern: ({ name }: { name: string }) => names.add(name) } as object;
    Reflect.apply(simple, undefined, [pattern, visitors, base, undefined, "Pattern"]);
  };
  const globalize = (node: VariableDeclaration): void => {
    // A statement cannot begin with a pattern.
    const opening = node.declarations[0].id.type === "Identifier" || loopHeads.has(node) ? "" : "0,";
    edits.push([node.start, node.start + node.kind.length, opening.padEnd(node.kind.length)]);
    for (const { id, init } of node.declarations) {
      declare(id);
      if (!init && node.kind === "let") edits.push([id.end, id.end, " = undefined"]);
    }
    if (!loopHeads.has(node) && !node.declarations.at(-1)!.init && outermost.has(node)) {
      edits.push([node.end, node.end, ";"]);
    }
  };
  simple(program, {
    ForInStatement: ({ left }) => loopHeads.add(left),
    ForOfStatement: ({ left }) => loopHeads.add(left),
  });
  recursive(program, undefined, {
    Function(): void {},
    VariableDeclaration(node, state, walk): void {
      if (node.kind === "var" || outermost.has(node)) globalize(node);
      base.VariableDeclaration!(node, state, walk);
    },
    CallExpression(node, state, walk): void {
      const { callee } = node;
      // Called indirectly, it declares globals too.
      if (callee.type === "Identifier" && callee.name === "eval") edits.push([callee.end, callee.end, "?."]);
      base.CallExpression!(node, state, walk);
    },
  });
  const functions = program.body.flatMap((node) => node.type === "FunctionDeclaration" ? [node.id.name] : []);
  const head = [
    ...Array.from(names, (name) => `if (!("${name}" in this)) this.${name} = undefined;`),
    ...functions.map((name) => `this.${name} = ${name};`),
  ];
  let done = 0, body = "";
  for (const [start, end, text] of edits.sort(([a], [b]) => a - b)) {
    body += source.slice(done, start) + text;
    done = end;
  }
  return `${head.join(" ")}\n${body}${source.slice(done)}`;
}
