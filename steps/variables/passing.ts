import * as z from "zod";
import { PARAMETER_SOURCES } from "../../engine/runner/scope.ts";

export const VARIABLES_DESCRIPTION = "Like `parameters`, but the child need not declare them. An empty one hides " +
  "neither this run's variable nor the child's default.";

export const parametersFromOption = z.enum(PARAMETER_SOURCES).default("parent").describe(
  "What fills the child's parameters that are not passed, before their defaults: the variables of its `parent`, " +
    "those of the `project` too, or `none`.",
);
