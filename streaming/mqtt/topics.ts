import { Buffer } from "node:buffer";
import { quoted, SamovarError } from "../../engine/errors.ts";

/** `$queue/` is EMQX's short form. */
const SHARED_PREFIX = /^\$(share\/[^/+#]+|queue)\//;
const MAX_TEXT_BYTES = 65_535;

/** Brokers close the connection on these, which would look like an outage. */
const FORBIDDEN = /[\p{Cc}\p{Noncharacter_Code_Point}\p{Surrogate}]/u;

/** Whether it can be sent as a topic or a user property. */
export function isMqttText(text: string): boolean {
  return !FORBIDDEN.test(text) && Buffer.byteLength(text) <= MAX_TEXT_BYTES;
}

function isSendable(text: string): boolean {
  return text !== "" && isMqttText(text);
}

export function isTopicName(topic: string): boolean {
  return isSendable(topic) && !/[+#]/.test(topic);
}

export function isTopicFilter(filter: string): boolean {
  return isSendable(filter) &&
    filter.split("/").every((level, i, levels) =>
      level === "+" || (level === "#" && i === levels.length - 1) || !/[+#]/.test(level)
    );
}

/** Keeps a caller's value from reaching topics that the filter's author did not mean. */
export function oneLevel(value: string): string {
  if (!/[/+#]|^\$/.test(value)) return value;
  throw new SamovarError("invalid_value", `${quoted(value)} must be one level of a topic, without wildcards`);
}

/** Whether a filter matches a topic, or every topic that another filter matches. */
export function covers(filter: string, topic: string): boolean {
  const wanted = unshared(filter).split("/"), levels = topic.split("/");
  if (topic.startsWith("$") && /^[+#]$/.test(wanted[0])) return false;
  for (const [i, level] of wanted.entries()) {
    if (level === "#") return true;
    if (i >= levels.length || levels[i] === "#" || (level !== "+" && level !== levels[i])) return false;
  }
  return wanted.length === levels.length;
}

/** The filter without the group of a shared subscription. */
export function unshared(filter: string): string {
  return filter.replace(SHARED_PREFIX, "");
}

/** Drops filters that another covers, because a broker may send a copy for each filter that matches. */
export function withoutCovered(filters: readonly string[]): string[] {
  const distinct = [...new Set(filters)];
  return distinct.filter((filter) =>
    !distinct.some((other) => other !== filter && other === unshared(other) && covers(other, filter))
  );
}
