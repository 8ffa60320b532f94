import type { Document } from "mongodb";
import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { columnsRead } from "../../engine/expression.ts";
import { type DeclaredField, fieldDeclarations } from "../../engine/field_declaration.ts";
import { defineStep, type Pushdown, type PushedFilter } from "../../engine/step.ts";
import { requireDistinct } from "../fields.ts";
import { Collection } from "./mongodb_client.ts";
import { documentCondition, NO_DOCUMENT } from "./mongodb_pushdown.ts";
import { fillSlots, readDocument } from "./mongodb_template.ts";
import { documentReader, fieldsOfDocuments, segmentsOf } from "./mongodb_values.ts";
import { pasted, variablesOption } from "./pasting.ts";
import { relax } from "./predicate.ts";
import { namePart } from "./table_options.ts";
import { emitRows } from "./values.ts";

const SAMPLE_DOCUMENTS = 1000;

interface DocumentFilter extends PushedFilter {
  /** Goes where the filter parameter stands. */
  readonly inside?: Document;
  /** Goes after the last stage. */
  readonly after?: Document;
}

const document = z.record(z.string(), z.unknown());

export const mongodbInput = defineStep({
  type: "mongodb-input",
  description:
    "Puts out a row for each document that a filter or a pipeline finds in a MongoDB collection. A missing " +
    "key is NULL, and a document or array read as `string` is its JSON text. A parameter is always a value.",
  example: `name: devices
type: mongodb-input
connection: registry
collection: devices
filter: { retired: false }
fields:
  name: string
  site: { type: string, path: place.site }`,
  options: z.strictObject({
    connection: z.string().min(1).describe("A `mongodb` connection of the project."),
    database: z.string().min(1).optional().describe("The database, if not the one in the connection's URL."),
    collection: z.string().min(1).describe("The collection or view."),
    filter: z.union([z.string(), document]).optional().describe("Which documents to read, as a map or JSON text."),
    pipeline: z.union([z.string(), z.array(document)]).optional().describe(
      "Aggregation stages that follow the filter, as a list or JSON text.",
    ),
    variables: variablesOption,
    fields: fieldDeclarations.optional().describe(
      "Each field's type, or its `{type, format, path}`. By default, the top-level keys of the first 1,000 documents.",
    ),
  }),
  sqlOptions: ["filter", "pipeline"],
  escapes: { connection: namePart, database: namePart, collection: namePart },
  input: "none",
  async prepare(options, context) {
    const url = String(context.connection(options.connection, ["mongodb"], ["connection"]).url);
    if (!options.database && !/:\/\/[^/]+\/[^?]/.test(url)) {
      throw context.problem(["connection"], 'Name a database, at the end of the URL or as "database"');
    }
    const driver = await import("mongodb"), bson = driver.BSON, { timeZone } = context;
    const collection = new Collection(driver, { name: options.connection, url }, options.database, options.collection);
    const read = (key: "filter" | "pipeline", option: unknown): unknown =>
      context.within([key], () => {
        const source = options.variables === "paste" && typeof option === "string"
          ? pasted(option, context)
          : undefined;
        return readDocument(source?.text ?? option, key === "filter", source?.context ?? context, bson);
      });
    const filter = read("filter", options.filter ?? {}), stages = read("pipeline", options.pipeline ?? []);
    if (!Array.isArray(stages)) throw context.problem(["pipeline"], "A pipeline is a list of stages");

    function pipelineOf(pushed: ReadonlyMap<string, DocumentFilter>): Document[] {
      const unplaced = new Map(pushed);
      const own = fillSlots([{ $match: filter }, ...stages as Document[]], (name) => {
        unplaced.delete(name);
        return pushed.get(name)?.inside ?? {};
      }) as Document[];
      // Without stages, the documents are the collection's own, so a mapped path needs no place.
      const placeless = options.pipeline ? [] : [...unplaced.values()].map(({ inside }) => inside);
      const last = [...placeless, ...pushed.values().map(({ after }) => after)];
      return [...own, ...last.flatMap(($match) => $match ? [{ $match }] : [])];
    }

    const fields: readonly DeclaredField[] = options.fields ?? await context.discover(async () => {
      const sample = await Array.fromAsync(
        collection.aggregate([...pipelineOf(new Map()), { $limit: SAMPLE_DOCUMENTS }]),
      );
      // What the filter finds depends on its parameters, and may be nothing.
      const whole = options.pipeline ? [] : await Array.fromAsync(collection.aggregate([{ $limit: SAMPLE_DOCUMENTS }]));
      const found = fieldsOfDocuments([...whole, ...sample].flat(), bson);
      if (found.length > 0) return found;
      throw new SamovarError(
        "unavailable",
        `${quoted(options.collection)} gives no document to learn from; list "fields"`,
      );
    });
    requireDistinct(context, fields.map(({ name }) => name), (i) => ["fields", fields[i].name]);

    const pushdown: Pushdown = {
      async translate(condition, mapped, unusable): Promise<DocumentFilter | undefined> {
        const columns = new Map(mapped);
        // MongoDB takes a misspelt path for a missing value, and would find nothing.
        for (const index of options.pipeline ? [] : columnsRead([condition])) {
          const source = columns.get(index);
          if (!source || !("name" in source)) continue;
          const having = [{ $match: { [source.name]: { $exists: true } } }, { $limit: 1 }];
          if ((await Array.fromAsync(collection.aggregate(having))).flat().length > 0) continue;
          columns.delete(index);
          unusable?.(source.name, "no document has that path");
        }
        const isCollated = (await collection.inspect())?.isCollated ?? true;
        const [inside, after] = ["name", "field"].map((part) =>
          relax<Document>(condition, timeZone, {
            test(index, test) {
              const source = columns.get(index);
              if (!source || !(part in source)) return undefined;
              const segments = "name" in source ? source.name.split(".") : segmentsOf(fields[source.field]);
              return documentCondition(test, segments, isCollated, bson);
            },
            all: ($and) => ({ $and }),
            any: ($or) => $or.length > 0 ? { $or } : NO_DOCUMENT,
          })
        );
        const parts = [inside, after].flatMap((part) => part ? [bson.EJSON.stringify(part, { relaxed: false })] : []);
        return parts.length > 0 ? { text: parts.join(" and then "), inside, after } : undefined;
      },
      describe: (pushed) => bson.EJSON.stringify(pipelineOf(pushed)),
    };

    const readers = fields.map((field) => documentReader(field, bson, timeZone));
    return {
      fields: fields.map(({ name, type }) => ({ name, type })),
      pushdown,
      async run(io) {
        for await (const documents of collection.aggregate(pipelineOf(io.pushed), io.signal)) {
          await emitRows(io, documents, fields, readers);
        }
        // MongoDB answers for a misspelt collection as for an empty one.
        if (io.counters.input === 0 && (await collection.inspect())?.exists === false) {
          throw new SamovarError("undefined_table", `There is no collection ${quoted(options.collection)}`);
        }
      },
    };
  },
});
