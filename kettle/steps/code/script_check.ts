// Finds what a script needs and the script step lacks.
import { type AnyNode, type CallExpression, type NewExpression, parse, type Program } from "acorn";
import { full, fullAncestor } from "acorn-walk";
import type { SamovarError } from "../../../engine/errors.ts";
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { BUILT_IN_FUNCTIONS, HELPERS, METHODS, OUT_OF_REACH, VALUE_METHODS } from "./script_names.ts";

export interface Surroundings {
  readonly fields: readonly KettleField[];
  readonly isCompatible: boolean;
  /** More fields may come. */
  readonly isProvisional: boolean;
}

/** Throws at the first thing in these scripts that cannot be run. Gives the names of the variables that they read. */
export function checkScripts(scripts: readonly Element[], surroundings: Surroundings): Set<string> {
  const programs = scripts.map(programOf), check = new ScriptCheck(programs, surroundings);
  programs.forEach((program, i) =>
    fullAncestor(program, (node, _, ancestors) => {
      const problem = check.problemAt(node, ancestors.at(-2));
      if (problem) throw refusal(scripts[i], problem, node.loc!.start.line);
    })
  );
  return check.variables;
}

function programOf(script: Element): Program {
  try {
    return parse(script.text() ?? "", { ecmaVersion: "latest", locations: true });
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
    const [, what = error.message, line = 1] = /^(.*) \((\d+):\d+\)$/s.exec(error.message) ?? [];
    throw refusal(script, `Syntax that is not standard JavaScript (${what})`, Number(line));
  }
}

function refusal(script: Element, what: string, line: number): SamovarError {
  return script.unsupported(`${what}, in line ${line} of the script,`);
}

function propertyName(node: AnyNode): string | undefined {
  if (node.type === "Literal") return String(node.value);
  return node.type === "Identifier" ? node.name : undefined;
}

class ScriptCheck {
  readonly variables = new Set<string>();
  /** What the scripts declare or assign anywhere. */
  readonly #names = new Set<string>();
  readonly #functions = new Set<string>();
  readonly #properties = new Set<string>();

  constructor(programs: readonly Program[], private readonly surroundings: Surroundings) {
    for (const program of programs) full(program, (node) => this.#collect(node));
  }

  problemAt(node: AnyNode, parent: AnyNode | undefined): string | undefined {
    if (node.type === "CallExpression" || node.type === "NewExpression") return this.#callProblem(node);
    if (node.type === "MemberExpression" && propertyName(node.object) === "RegExp") {
      const name = propertyName(node.property);
      return name === "prototype" ? undefined : `RegExp.${name}`;
    }
    if (node.type !== "Identifier") return undefined;
    const { name } = node, { fields, isCompatible, isProvisional } = this.surroundings;
    const field = fields.find((each) => each.name === name);
    if (field) {
      const isPadded = isCompatible && (field.length ?? 0) > 0 && parent?.type !== "MemberExpression";
      return isPadded ? `Using the field ${name} without a method such as getString(), which pads it` : undefined;
    }
    if (this.#names.has(name)) return undefined;
    if (name === "row" && isCompatible) return "The object row in compatibility mode";
    // Such a short name may yet turn out to be a field's.
    const mayBeField = isProvisional && name.length === 3 && parent?.type !== "MemberExpression";
    return OUT_OF_REACH.has(name) && !mayBeField ? `Reaching Java through ${name}` : undefined;
  }

  #collect(node: AnyNode): void {
    if (node.type === "VariableDeclarator" || node.type === "AssignmentExpression") {
      const target = node.type === "VariableDeclarator" ? node.id : node.left;
      const value = node.type === "VariableDeclarator" ? node.init : node.right;
      if (target.type === "MemberExpression") this.#properties.add(propertyName(target.property) ?? "");
      else full(target, (part) => part.type === "Identifier" && this.#names.add(part.name));
      if (target.type === "Identifier" && value?.type.endsWith("FunctionExpression")) this.#functions.add(target.name);
    } else if (node.type === "Property" || node.type === "MethodDefinition") {
      this.#properties.add(propertyName(node.key) ?? "");
    } else if ("params" in node || node.type === "ClassDeclaration") {
      for (const part of [node.id, ..."params" in node ? node.params : []]) {
        if (part?.type === "Identifier") this.#names.add(part.name), this.#functions.add(part.name);
      }
    }
  }

  #callProblem({ callee, arguments: operands }: CallExpression | NewExpression): string | undefined {
    const { isCompatible, fields } = this.surroundings;
    if (callee.type === "MemberExpression" && !callee.computed) {
      const name = propertyName(callee.property) ?? "", { object } = callee;
      const isValue = isCompatible && object.type === "Identifier" && !this.#names.has(object.name) &&
        fields.some((field) => field.name === object.name);
      const exists = isCompatible && VALUE_METHODS.has(name) ||
        !isValue && (METHODS.has(name) || this.#properties.has(name));
      return exists ? undefined : `The method ${name}`;
    }
    if (callee.type !== "Identifier" || this.#functions.has(callee.name)) return undefined;
    const { name } = callee, counts = HELPERS.get(name);
    if (!counts) return BUILT_IN_FUNCTIONS.has(name) || this.#names.has(name) ? undefined : `The function ${name}`;
    if (operands.length < counts[0] || operands.length > counts[1]) {
      return `The function ${name} with ${operands.length} ${operands.length === 1 ? "argument" : "arguments"}`;
    }
    if (name !== "getVariable" && name !== "getEnvironmentVar") return undefined;
    const [first] = operands;
    if (first.type !== "Literal" || /[${}:]/.test(String(first.value))) {
      return `${name} with a name that is not written out`;
    }
    this.variables.add(String(first.value));
  }
}
