import { Document, isScalar, visit } from "yaml";

const LINE_WIDTH = 120;
/** A list or map of plain values goes on one line if it is this short. */
const MAX_FLOW_LENGTH = 80;

/** A document's value as people would write it. */
export function yamlText(value: unknown, comment: string): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  document.commentBefore = comment.replace(/^/gm, " ");
  visit(document, {
    Collection(_, node, ancestors): void {
      const values = node.items.map((item) => isScalar(item) ? item : (item as { value?: unknown }).value);
      const isPlain = values.every((value) => isScalar(value) && !String(value.value).includes("\n"));
      // The items of the top lists stay open, so that each step reads alike.
      if (ancestors.length > 4 && isPlain && String(node).length <= MAX_FLOW_LENGTH) node.flow = true;
    },
  });
  return document.toString({ lineWidth: LINE_WIDTH, blockQuote: "literal" });
}
