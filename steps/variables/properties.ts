/** The names and values in a Java properties file, in order. */
export async function parseProperties(text: string): Promise<[name: string, value: string][]> {
  const { parseLines } = await import("dot-properties");
  return parseLines(text).flatMap((line) => Array.isArray(line) ? [[line[0], line[1]] as [string, string]] : []);
}
