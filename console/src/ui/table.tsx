import type { ComponentChildren } from "preact";

export interface Column<Row> {
  title: string;
  /** Shown in place of the title. */
  head?: ComponentChildren;
  /** Classes of tables.css. */
  look?: string;
  cell: (row: Row) => ComponentChildren;
}

export function Table<Row>(props: {
  label: string;
  look?: string;
  columns: (Column<Row> | false)[];
  rows: Row[];
  keyOf: (row: Row) => string | number;
}) {
  const columns = props.columns.filter((column) => column !== false);
  return (
    <div class="scroll">
      <table class={props.look} aria-label={props.label}>
        <thead>
          <tr>
            {columns.map(({ title, head, look }) => (
              <th key={title} scope="col" class={look}>
                {head ?? title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row) => (
            <tr key={props.keyOf(row)}>
              {columns.map(({ title, look, cell }) => (
                <td key={title} class={look}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The last column, of buttons. */
export const actionsColumn = <Row,>(cell: Column<Row>["cell"]): Column<Row> => ({
  title: "Actions",
  head: <span class="unseen">Actions</span>,
  look: "snug",
  cell: (row) => <div class="row">{cell(row)}</div>,
});
