import process from "node:process";
import type { Figures } from "../services/api.ts";
import type { ServerContext } from "./context.ts";
import { serviceStatus } from "./responses.ts";
import { route } from "./route.ts";

type Sample = readonly [value: number | undefined, labels?: Record<string, string>, suffix?: string];

/** In Prometheus's text format. Samples without a value are left out. */
function metric(name: string, type: "counter" | "gauge" | "histogram", help: string, samples: Sample[]): string {
  const lines = samples.filter(([value]) => value !== undefined).map(([value, labels = {}, suffix = ""]) => {
    const pairs = Object.entries(labels).map(([label, text]) =>
      `${label}="${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`
    );
    return `${name}${suffix}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}

function labelled(label: string, counts: Readonly<Record<string, number>>): Sample[] {
  return Object.entries(counts).map(([name, count]) => [count, { [label]: name }]);
}

function seconds(ms: number | undefined): number | undefined {
  return ms === undefined ? undefined : ms / 1000;
}

function serviceMetrics({ services }: Figures): string[] {
  const statuses = services.flatMap(({ name, kind, status: current }) =>
    serviceStatus.options.map((status): Sample => [Number(status === current), { service: name, kind, status }])
  );
  const stream = (name: string, help: string, of: (service: Figures["services"][0]) => number | undefined): string =>
    metric(
      `samovar_stream_${name}`,
      name.endsWith("_total") ? "counter" : "gauge",
      help,
      services.map((service) => [of(service), { service: service.name }]),
    );
  return [
    metric("samovar_service_status", "gauge", "1 for the status that the service is in.", statuses),
    stream("messages_in_total", "Messages taken since the stream first began.", (s) => s.messagesIn),
    stream("rows_out_total", "Rows put out.", (s) => s.rowsOut),
    stream("rejected_total", "Rows set aside.", (s) => s.rejected),
    stream("late_total", "Rows below the watermark.", (s) => s.late),
    stream("spooled_messages", "Messages whose rows are not stored yet.", (s) => s.spooled),
    stream("lag_seconds", "How long the oldest closed batch has been waiting.", (s) => seconds(s.lag)),
    stream("last_message_timestamp_seconds", "When the last message came.", (s) => seconds(s.lastMessageAt)),
    stream("last_error_timestamp_seconds", "When the last trouble was.", (s) => seconds(s.lastError?.at)),
  ];
}

function queryMetrics({ queries, runningQueries, cache }: Figures): string[] {
  const buckets = [...queries.within].map(([bound, count]): Sample => [
    count,
    { le: bound === Infinity ? "+Inf" : String(bound) },
    "_bucket",
  ]);
  return [
    metric("samovar_queries_total", "counter", "Queries that have ended.", labelled("outcome", queries.outcomes)),
    metric("samovar_queries_running", "gauge", "Queries being planned or run.", [[runningQueries]]),
    metric("samovar_query_duration_seconds", "histogram", "From a successful query's start to its last row.", [
      ...buckets,
      [queries.seconds, {}, "_sum"],
      [queries.outcomes.ok, {}, "_count"],
    ]),
    metric("samovar_cache_queries_total", "counter", "Successful queries.", labelled("cache", queries.cache)),
    metric("samovar_cache_entries", "gauge", "Runs whose rows are kept.", [[cache.entries]]),
    metric("samovar_cache_bytes", "gauge", "The size of those rows.", [[cache.bytes]]),
    metric("samovar_cache_capacity_bytes", "gauge", "The most that the cache may hold.", [[cache.capacity]]),
  ];
}

function processMetrics({ openSockets }: ServerContext): string[] {
  const { rss, heapUsed } = process.memoryUsage(), { user, system } = process.cpuUsage();
  return [
    metric("samovar_sockets", "gauge", "Open connections.", labelled("protocol", openSockets())),
    metric("samovar_heap_used_bytes", "gauge", "JavaScript's heap, without column data.", [[heapUsed]]),
    metric("process_resident_memory_bytes", "gauge", "Resident memory.", [[rss]]),
    metric("process_cpu_seconds_total", "counter", "User and system CPU time.", [[(user + system) / 1e6]]),
    metric("process_start_time_seconds", "gauge", "When the process started.", [[seconds(performance.timeOrigin)]]),
  ];
}

export const metricsRoute = route({
  method: "GET",
  path: "/metrics",
  summary: "Give Prometheus the figures of the server, and of the services that the caller may read",
  access: "reader",
  produces: ["text/plain"],
  handle({ c, context, caller }): Response {
    const figures = context.services.figures(caller);
    const text = [...serviceMetrics(figures), ...queryMetrics(figures), ...processMetrics(context)].join("");
    return c.body(text, 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" });
  },
});
