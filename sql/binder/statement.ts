import type { Evaluation, Expression } from "../../engine/expression.ts";
import type { Type, Value } from "../../engine/types.ts";
import type { JsonCell } from "../../wire/values.ts";
import { MAX_COLUMNS, MAX_COMPUTED_TERMS, MAX_DEPTH, MAX_TERMS } from "../limits.ts";
import type { Source, Span } from "../source.ts";
import type { CatalogFunction } from "./catalog_function.ts";
import { Shapes } from "./shapes.ts";
import { StandIns } from "./stand_ins.ts";

export interface Dialect {
  /** An IANA name, for literals without an offset. */
  readonly timeZone: string;
  /** Makes `?` an ordinary character in LIKE, as it is in PostgreSQL. */
  readonly plainLike?: boolean;
  /** Names a result column after its function, as PostgreSQL does, rather than as it was written. */
  readonly shortNames?: boolean;
  functionNamed?(name: string): CatalogFunction | undefined;
  /** What `$1` and `?` stand for. A string is an untyped literal. */
  readonly values?: readonly (JsonCell | { readonly type: Type; readonly value: Value })[];
  /** Set when NULLs stand in for values not given yet. It collects, by position, the type that each is first used as. */
  readonly valueTypes?: Map<number, Type>;
}

/** What all the parts of one statement share while it is bound. */
export class Statement {
  readonly shapes = new Shapes();
  readonly standIns = new StandIns();
  /** For expressions that are worked out while planning, none of which reads the clock. */
  readonly evaluation: Evaluation;
  #ids = 0;
  #terms = 0;
  #computedTerms = 0;

  /** `parameters` collects what `PARAMETER('N') = 'v'` sets. Without it, that form has no meaning. */
  constructor(readonly source: Source, readonly dialect: Dialect, readonly parameters?: Map<string, string>) {
    this.evaluation = { timeZone: dialect.timeZone, now: 0 };
  }

  /** For the slot of an outer value, or a table of WITH. */
  newId(): number {
    return this.#ids++;
  }

  /** Counts a finished expression against the statement's limits. */
  admit(expression: Expression, at: Span): Expression {
    const { depth, size, computed } = this.shapes.of(expression);
    this.checkDepth(depth, at);
    this.#count(size, computed, at);
    return expression;
  }

  /** Counts the columns that a `*` stands for. */
  admitColumns(count: number, at: Span): void {
    this.#count(count, 0, at);
  }

  #count(terms: number, computed: number, at: Span): void {
    this.#terms += terms;
    this.#computedTerms += computed;
    if (this.#terms <= MAX_TERMS && this.#computedTerms <= MAX_COMPUTED_TERMS) return;
    const limits = `${MAX_COMPUTED_TERMS} operators and operands, or ${MAX_TERMS} with the literals of IN lists`;
    throw this.source.error("limit_exceeded", `SQL may expand to at most ${limits}`, at);
  }

  checkDepth(depth: number, at: Span): void {
    if (depth <= MAX_DEPTH) return;
    throw this.source.error("limit_exceeded", `An expression may be at most ${MAX_DEPTH} operations deep`, at);
  }

  checkWidth(count: number, what: string, at: Span): void {
    if (count <= MAX_COLUMNS) return;
    throw this.source.error("limit_exceeded", `A query may have at most ${MAX_COLUMNS} ${what}`, at);
  }
}
