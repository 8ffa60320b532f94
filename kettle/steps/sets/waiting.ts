import { quoted } from "../../../engine/errors.ts";
import type { Element } from "../../element.ts";
import { type Node, nodesOf } from "../../graph.ts";
import type { KettleStep, Lowering } from "../../step.ts";
import { templated } from "../../text.ts";

const DATABASE_WRITER = /^(TableOutput|InsertUpdate|Update|Delete|ExecSQL|ExecSQLRow|DBProc|\w+BulkLoader)$/;
const DATABASE_READER = /^(TableInput|DBLookup|DBJoin)$/;
const FILE_WRITER = /^(TextFile|Json)Output/;
const FILE_READER = /^(Csv|TextFile|Json)Input|^(GetFileNames|LoadFileInput|FileExists)$/i;
const EXECUTOR = /^(Trans|Job|Pipeline|Workflow)Executor$/;
const NOTE = "A run's writes are committed when it ends, so reading them after the wait is refused.";

export const blockUntilStepsFinish: KettleStep = {
  ids: ["BlockUntilStepsFinish", "BlockUntilTransformsFinish"],
  title: "Block this step until steps finish",
  becomes: ["wait"],
  notes: [NOTE],
  perRow: true,
  watches: watchedBy,
  lower(step) {
    const input = step.input(), others = step.watched();
    refuseUncommittedReads(step);
    return others.length > 0 ? step.add("wait", [input, ...others], {}, input.fields) : input;
  },
};

function watchedBy(xml: Element): Element[] {
  return xml.all("steps/step/name", "transforms/transform/name").filter((name) => name.text());
}

export const blockingStep: KettleStep = {
  ids: ["BlockingStep", "BlockingTransform"],
  title: "Blocking step",
  becomes: ["wait"],
  notes: [NOTE],
  inert: ["compress"],
  lower(step) {
    const input = step.input();
    refuseUncommittedReads(step);
    return step.add("wait", [input], { lastOnly: step.xml.flag("pass_all_rows") ? undefined : true }, input.fields);
  },
};

/** Waiting is how a Kettle file makes sure that a later step reads what an earlier one wrote. */
function refuseUncommittedReads({ file, xml }: Lowering): void {
  const nodes = nodesOf(file.root, watchedBy), own = nodes.find((node) => node.xml === xml)!;
  const before = reachedFrom(own, (node) => [...node.sources, ...node.watched]);
  const after = reachedFrom(own, ({ readers }) => readers);
  for (const writer of before) {
    const reader = after.find((node) => mayRead(node.xml, writer.xml));
    if (!reader) continue;
    const what = `Waiting so that ${quoted(reader.name)} can read what ${quoted(writer.name)} wrote`;
    throw xml.unsupported(what, "writes are committed when the run ends, so read them in a later entry of a job");
  }
}

function mayRead(reader: Element, writer: Element): boolean {
  const is = (xml: Element, types: RegExp): boolean => types.test(xml.text("type") ?? "");
  if (is(writer, FILE_WRITER)) return is(reader, FILE_READER) || is(reader, EXECUTOR);
  if (!is(writer, DATABASE_WRITER)) return false;
  return is(reader, EXECUTOR) || is(reader, DATABASE_READER) && reader.text("connection") === writer.text("connection");
}

function reachedFrom(start: Node, next: (node: Node) => readonly Node[]): Node[] {
  const reached = new Set(next(start));
  for (const node of reached) for (const other of next(node)) reached.add(other);
  return [...reached];
}

export const delayRow: KettleStep = {
  ids: ["Delay"],
  title: "Delay row",
  becomes: ["delay"],
  notes: ["A delay from a field is refused."],
  perRow: true,
  lower(step) {
    const { xml } = step, input = step.input(), field = xml.child("timeout_field");
    if (field.text()) throw field.unsupported("A delay from a field");
    const unit = xml.child("scaletime").choice({ milliseconds: "ms", seconds: "s", minutes: "m", hours: "h" }, "s");
    return step.add("delay", input, { each: templated(xml.text("timeout")?.trim() ?? "0") + unit }, input.fields);
  },
};
