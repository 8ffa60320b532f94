import type * as z from "zod";
import { ENTRY_TYPES } from "../../steps/entries/mod.ts";
import { windowJson } from "../../streaming/windows/spec.ts";
import { dashboardFile } from "../dashboards/dashboard_file.ts";
import { serviceOptions } from "../service_spec.ts";
import { jobFile, transformationFile } from "./definition_file.ts";
import { ALL_STEP_TYPES } from "./all_step_types.ts";
import { ALL_CONNECTION_TYPES } from "./project.ts";
import { expandedSettings, settingsFile } from "./settings.ts";
import { type Schema, schemaOf } from "./zod_schema.ts";

interface Kind {
  readonly type: string;
  readonly description: string;
  readonly options: z.ZodType;
}

/** One schema for every YAML file of a project, in draft 7, which is what editors know best. */
export function projectSchema(): Schema {
  const has = (key: string): Schema => ({ type: "object", required: [key] });
  const settings: Schema = { if: { type: "null" }, else: settingsSchema() };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A Samovar transformation, job, dashboard or samovar.yaml",
    properties: {
      transformation: { description: "Makes this file a transformation, of this name." },
      job: { description: "Makes this file a job, of this name." },
      dashboard: { description: "Makes this file a dashboard, of this name." },
    },
    if: has("transformation"),
    then: transformationSchema(),
    else: {
      if: has("job"),
      then: jobSchema(),
      else: { if: has("dashboard"), then: schemaOf(dashboardFile, false), else: settings },
    },
  };
}

function transformationSchema(): Schema {
  const file = withConnections(schemaOf(transformationFile, false)),
    steps = option(file, "steps"),
    services = option(file, "services");
  steps.items = byType(steps.items as Schema, ALL_STEP_TYPES.map(withWindow));
  services.items = joined(services.items as Schema, schemaOf(serviceOptions, true));
  return file;
}

/** `service-input` leaves its window for the service to check. */
function withWindow(kind: Kind): Kind {
  if (kind.type !== "service-input") return kind;
  const options = kind.options as z.ZodObject, description = options.shape.window.description;
  return { ...kind, options: options.safeExtend({ window: windowJson.optional().describe(description) }) };
}

function jobSchema(): Schema {
  const file = withConnections(schemaOf(jobFile, false)), entries = option(file, "entries");
  entries.items = byType(entries.items as Schema, ENTRY_TYPES);
  return file;
}

function settingsSchema(): Schema {
  return withConnections(joined(schemaOf(settingsFile, false), schemaOf(expandedSettings, true)));
}

function withConnections(file: Schema): Schema {
  const connections = option(file, "connections");
  connections.additionalProperties = byType(connections.additionalProperties as Schema, ALL_CONNECTION_TYPES);
  return file;
}

/** What the option is when it is not null. */
function option({ properties }: Schema, key: string): Schema {
  const schema = properties![key] as Schema;
  return schema.anyOf?.[0] ?? schema;
}

/** An object with the options of both, and no others. */
function joined(first: Schema, second: Schema): Schema {
  return {
    type: "object",
    properties: { ...first.properties, ...second.properties },
    required: [...first.required ?? [], ...second.required ?? []],
    additionalProperties: false,
  };
}

/** Conditions, because with a union an editor would complain in the terms of every other type too. */
function byType(common: Schema, kinds: readonly Kind[]): Schema {
  const type = { enum: kinds.map(({ type }) => type), enumDescriptions: kinds.map(({ description }) => description) };
  const allowed = { properties: Object.fromEntries(Object.keys(common.properties!).map((key) => [key, {}])) };
  return {
    ...common,
    properties: { ...common.properties, type },
    allOf: kinds.map(({ type, options }) => ({
      if: { properties: { type: { const: type } }, required: ["type"] },
      then: joined(allowed, schemaOf(options, true)),
    })),
  };
}
