import type { KettleStep } from "../../step.ts";
import { handedRows } from "./results.ts";

export const mapping: KettleStep = {
  ids: ["Mapping", "SimpleMapping"],
  title: "Mapping (sub-transformation), Simple mapping",
  becomes: [],
  notes: [
    "The child's steps are put in its place, named `MAPPING/STEP`, with its parameters written into their options.",
    "A child whose path has a variable other than `Internal.*` or `PROJECT_HOME` is refused.",
    "So is an executor that would need the mapping's parameters.",
  ],
  lower(step) {
    throw step.xml.unsupported("An error hop from a mapping");
  },
};

export const mappingInput: KettleStep = {
  ids: ["MappingInput"],
  title: "Mapping input specification",
  becomes: ["select"],
  input: "optional",
  inert: ["select_unspecified"],
  lower(step) {
    if (step.sources.length === 0) return handedRows(step);
    const rows = step.input();
    const listed = step.xml.all("fields/field/name").filter((name) => name.text()).map((name) =>
      step.field(rows, name)
    );
    if (!step.xml.flag("fields/select_unspecified", "select_unspecified") || step.file.isHop) return rows;
    const others = rows.fields.filter((field) => !listed.includes(field)).sort((a, b) => a.name < b.name ? -1 : 1);
    return step.select(rows, [...listed, ...others]);
  },
};

export const mappingOutput: KettleStep = {
  ids: ["MappingOutput"],
  title: "Mapping output specification",
  becomes: ["pass"],
  lower: (step) => step.input(),
};
