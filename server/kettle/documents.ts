import { availableParallelism } from "node:os";
import process from "node:process";
import { html } from "hono/html";
import type { ServiceJson, ServiceStatus } from "../../wire/http.ts";
import type { ColumnJson } from "../../wire/values.ts";
import { KETTLE_TYPES } from "./row_format.ts";

/** An element's text, or its children by name. A list repeats the element. */
type Content = string | number | Content[] | { readonly [name: string]: Content };

/** XML 1.0 has no way to write these. */
const NOT_XML = /[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

function element(name: string, content: Content): string {
  if (Array.isArray(content)) return content.map((each) => element(name, each)).join("");
  const inside = typeof content === "object"
    ? `\n${Object.entries(content).map((child) => element(...child)).join("")}`
    : String(content).replace(NOT_XML, "\uFFFD").replace(/[&<>\r]/g, (char) => `&#${char.charCodeAt(0)};`);
  return `<${name}>${inside}</${name}>\n`;
}

function xml(root: string, content: Content): string {
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element(root, content)}`;
}

export function servicesXml(services: readonly ServiceJson[], timeZone: string): string {
  return xml("services", {
    service: services.map(({ name, kind, columns }) => ({
      name,
      streaming: kind === "streaming" ? "Y" : "N",
      "row-meta": { "value-meta": columns.map((column) => valueMeta(column, timeZone)) },
    })),
  });
}

function valueMeta({ name, type }: ColumnJson, timeZone: string): Content {
  return {
    type: KETTLE_TYPES[type].name,
    storagetype: "normal",
    name,
    length: -1,
    precision: -1,
    origin: "",
    comments: "",
    conversion_Mask: "",
    decimal_symbol: ".",
    grouping_symbol: ",",
    currency_symbol: "",
    trim_type: "none",
    case_insensitive: "N",
    collator_disabled: "Y",
    collator_strength: 0,
    sort_descending: "N",
    output_padding: "N",
    date_format_lenient: "N",
    date_format_locale: "en_US",
    date_format_timezone: timeZone,
    lenient_string_to_number: "N",
  };
}

const CARTE_STATUS: Record<ServiceStatus, string> = {
  paused: "Paused",
  ready: "Waiting",
  starting: "Initializing",
  running: "Running",
  degraded: "Running",
  stopped: "Stopped",
  failed: "Stopped (with errors)",
};

/** Carte's `serverstatus`, with a `transstatus` for each service. */
export function statusXml(services: readonly ServiceJson[]): string {
  const { heapTotal, heapUsed } = process.memoryUsage(), { user, system } = process.cpuUsage();
  return xml("serverstatus", {
    statusdesc: "Online",
    memory_free: heapTotal - heapUsed,
    memory_total: heapTotal,
    cpu_cores: availableParallelism(),
    cpu_process_time: Math.round((user + system) * 1000),
    uptime: Math.round(performance.now()),
    os_name: Deno.build.os,
    os_arch: Deno.build.arch,
    transstatuslist: {
      transstatus: services.map(({ name, status, reason = "" }) => ({
        transname: name,
        id: name,
        status_desc: CARTE_STATUS[status],
        error_desc: reason,
        paused: "N",
        stepstatuslist: "",
      })),
    },
    jobstatuslist: "",
  });
}

export async function statusPage(services: readonly ServiceJson[]): Promise<string> {
  const rows = services.map(({ name, kind, status, reason }) =>
    html`
      <tr>
        <td>${name}</td>
        <td>${kind}</td>
        <td>${status}</td>
        <td>${reason}</td>
      </tr>
    `
  );
  return String(
    await html`
      <!DOCTYPE html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <title>Samovar status</title>
        </head>
        <body>
          <h1>Status: online</h1>
          <table border="1" cellpadding="6">
            <tr><th>Service</th><th>Kind</th><th>Status</th><th>Reason</th></tr>
            ${rows}
          </table>
          <p><a href="?xml=Y">As XML</a> · <a href="/">Console</a></p>
        </body>
      </html>
    `,
  );
}
