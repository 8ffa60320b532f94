/** Padded as `deno fmt` would. */
export function markdownTable(cells: string[][]): string {
  const rows = cells.map((row) => row.map((cell) => cell.replaceAll("|", "\\|")));
  const widths = rows[0].map((_, i) => Math.max(...rows.map((row) => row[i].length)));
  return rows.toSpliced(1, 0, widths.map((width) => "-".repeat(width)))
    .map((row) => `| ${row.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |`).join("\n");
}
