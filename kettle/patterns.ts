import { compileJavaPattern } from "../engine/functions/java_patterns.ts";
import type { Element } from "./element.ts";
import { templateLiteral, textLiteral } from "./sql.ts";
import { hasVariables } from "./text.ts";

/**
 * A Java regular expression as an operand of `pattern_matches` or `pattern_group`, or with `searches` of
 * `pattern_replace`. What they cannot do is refused at the element.
 */
export function patternLiteral(
  pattern: string,
  at: Element,
  options: { variables?: boolean; searches?: boolean } = {},
): string {
  if (options.variables && hasVariables(pattern)) return templateLiteral(pattern);
  at.within(() => compileJavaPattern(pattern, !options.searches));
  return textLiteral(pattern);
}
