import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Table } from "../../client/types.d.ts";
import { cellText, isNumeric } from "./cells.ts";
import "./result_grid.css";

/** In pixels, as in the style sheet. */
const ROW_HEIGHT = 28;
const SPARE_ROWS = 10;
/** In characters. Longer text is cut, and is whole in its tooltip; a number never is. */
const WIDEST_TEXT = 60;
const PADDING = 4;

function widthsOf({ columns, rows }: Table): number[] {
  return columns.map((column, i) => {
    const widest = rows.reduce((width, row) => Math.max(width, cellText(row[i]).length), column.name.length);
    return Math.max(column.type.length, isNumeric(column) ? widest : Math.min(widest, WIDEST_TEXT)) + PADDING;
  });
}

/** A table that has only the rows in view in the page. Cells may be in their JSON form or the client's. */
export function ResultGrid({ columns, rows }: Table): JSX.Element {
  const [topRow, setTopRow] = useState(0);
  const widths = useMemo(() => widthsOf({ columns, rows }), [columns, rows]);
  const count = Math.ceil(screen.height / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(topRow - SPARE_ROWS, rows.length - count));
  const shown = rows.slice(first, first + count);
  const gutter = String(rows.length).length + PADDING;
  const alignments = columns.map((column) => isNumeric(column) ? "numeric" : "");
  const spacer = (count: number): JSX.Element | false =>
    count > 0 && <tr aria-hidden="true" style={{ height: `${count * ROW_HEIGHT}px` }} />;
  return (
    <div
      class="result-grid"
      role="region"
      aria-label="Result"
      tabIndex={0}
      onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / ROW_HEIGHT))}
    >
      <table aria-rowcount={rows.length + 1} style={{ minWidth: `${widths.reduce((a, b) => a + b, gutter)}ch` }}>
        <colgroup>
          {[gutter, ...widths].map((width, i) => <col key={i} style={{ width: `${width}ch` }} />)}
          <col />
        </colgroup>
        <thead>
          <tr aria-rowindex={1}>
            <th aria-label="Row" />
            {columns.map(({ name, type }, i) => (
              <th key={i} scope="col" class={alignments[i]} title={name}>
                {name}
                <small>{type}</small>
              </th>
            ))}
            <th aria-hidden="true" />
          </tr>
        </thead>
        <tbody>
          {spacer(first)}
          {shown.map((row, at) => (
            <tr key={first + at} aria-rowindex={first + at + 2}>
              <th scope="row">{first + at + 1}</th>
              {row.map((value, i) => {
                const text = cellText(value), kind = `${alignments[i]} ${value === null ? "null" : ""}`;
                return <td key={i} class={kind} title={columns[i].type === "string" ? text : undefined}>{text}</td>;
              })}
              <td aria-hidden="true" />
            </tr>
          ))}
          {spacer(rows.length - first - shown.length)}
        </tbody>
      </table>
      {rows.length === 0 && <p>No rows</p>}
    </div>
  );
}
