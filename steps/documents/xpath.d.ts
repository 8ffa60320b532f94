// The library's own types leave `parse` out, and bring in the browser's, which clash with Deno's.
import type { Node } from "@xmldom/xmldom";

interface Compiled {
  select(options: object): Node[];
  evaluateString(options: object): string;
  evaluateNodeSet(options: object): object;
}

declare const xpath: { parse(path: string): Compiled };
export default xpath;
