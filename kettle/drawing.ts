import { basename, extname } from "node:path";
import type { HopJson, NodeJson, OutlineJson } from "../wire/files.ts";
import type { Element } from "./element.ts";
import { errorHopsOf } from "./graph.ts";
import { parseXml } from "./xml.ts";

/**
 * The file's own steps or entries, where its author put them. It need not be one that can run.
 * @throws SamovarError if it is no XML.
 */
export function drawingOf(path: string, text: string): Pick<OutlineJson, "kind" | "name" | "nodes" | "hops"> {
  const root = parseXml(path, text), isJob = root.tag === "job" || root.tag === "workflow";
  const nodes = root.all("step", "transform", "entries/entry", "actions/action")
    .filter((xml) => xml.flag("GUI/draw", "draw") !== false).map(nodeOf);
  const names = new Map(nodes.map(({ name }) => [name.toLowerCase(), name]));
  const errorHops = errorHopsOf(root);
  const hops = root.all("order/hop", "hops/hop").flatMap((xml): HopJson[] => {
    const [from, to] = ["from", "to"].map((end) => names.get(xml.text(end)?.toLowerCase() ?? ""));
    if (from === undefined || to === undefined) return [];
    if (xml.flag("enabled") === false) return [{ from, to, label: "disabled" }];
    if (!isJob) return [{ from, to, label: errorHops(from, to) && "rejected" }];
    const label = xml.flag("unconditional") ? "always" : xml.flag("evaluation") === false ? "failure" : "success";
    return [{ from, to, label }];
  });
  const name = root.text("info/name", "name") ?? basename(path, extname(path));
  return { kind: isJob ? "job" : "transformation", name, nodes, hops };
}

function nodeOf(xml: Element): NodeJson {
  const [x, y] = ["xloc", "yloc"].map((tag) => Number(xml.text(`GUI/${tag}`, tag)) || 0);
  return { name: xml.text("name") ?? "", type: xml.text("type") ?? "", line: xml.place.line, at: { x, y } };
}
