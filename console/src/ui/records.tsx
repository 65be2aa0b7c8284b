import type { Grid } from "../api/types";

/** Long cells are cut off at the edge, unless `whole`. */
export function Records({ label, grid, whole }: { label: string; grid: Grid; whole?: boolean }) {
  if (grid.records.length === 0) return <p class="faint">There are no records here.</p>;
  return (
    <div class={`records ${whole ? "whole" : ""}`} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            <th scope="col">#</th>
            {grid.columns.map(({ name, type }) => (
              <th key={name} scope="col" title={type}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {grid.records.map(({ row, cells }, index) => (
            <tr key={index}>
              <td class="faint snug">{row + 1}</td>
              {cells.map((cell, column) => (
                <td key={column} title={cell ?? undefined}>
                  {cell ?? <i class="faint">NULL</i>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
