import * as z from "zod";

const UNITS = ["B", "KB", "MB", "GB", "TB"];
const EXPECTED = "expected a size such as 500MB or 2GB";

/** An option that is a size, read as bytes. A KB is 1,024 of them. */
export const byteSize = z.union([z.string(), z.number()], EXPECTED).transform((value, context) => {
  const [, count, prefix = ""] = /^(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?$/i.exec(String(value)) ?? [];
  const bytes = Math.round(Number(count) * 1024 ** UNITS.indexOf(`${prefix.toUpperCase()}B`));
  if (bytes > 0) return bytes;
  context.addIssue(EXPECTED);
  return z.NEVER;
});

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${UNITS[power]}`;
}
