import { LRUCache } from "lru-cache";
import type { TransformationDefinition } from "../../engine/definition.ts";
import type { KettleDocument } from "../../kettle/mod.ts";
import { type Definition, definitionOf, revisionOf } from "./definition_file.ts";

const MAX_READINGS = 16;
const documents = new WeakMap<Definition["locate"], KettleDocument["value"]>();

/** What a YAML file would hold for a definition that was read from a Kettle file. */
export function writtenForm({ locate }: Definition): KettleDocument["value"] {
  return documents.get(locate)!;
}

/**
 * The transformation or job in a Kettle file. It goes the way that its converted YAML would, so both mean the same.
 * @throws SamovarError
 */
export async function readKettleDefinition(file: string, text: string, project?: string): Promise<Definition> {
  const { readKettle } = await import("../../kettle/mod.ts");
  const document = readKettle(file, text, project);
  // What it means also rests on other files, such as its mappings'.
  return definitionFrom(file, revisionOf(text + JSON.stringify(document.value)), document);
}

function definitionFrom(file: string, revision: string, { value, locate, pending }: KettleDocument): Definition {
  documents.set(locate, value);
  const definition = definitionOf(file, revision, value, locate);
  if (!pending || definition.kind === "job") return definition;
  // A child is compiled again for each of its runs, and mostly finds the same fields.
  const readings = new LRUCache<string, TransformationDefinition>({ max: MAX_READINGS });
  return {
    ...definition,
    pending: {
      ...pending,
      knowing(step, fields): TransformationDefinition {
        const key = JSON.stringify([step, fields]);
        const reading = readings.get(key) ?? definitionFrom(file, revision, pending.knowing(step, fields));
        readings.set(key, reading as TransformationDefinition);
        return reading as TransformationDefinition;
      },
    },
  };
}
