const paths = {
  alert: "M12 4 2.5 20h19L12 4Zm0 6v4.5m0 2.7v.1",
  audit: "M6 3h9l4 4v14H6V3Zm3.5 9h6m-6 4h6",
  bolt: "M13 3 5 13.5h6L10 21l9-11h-6.5L13 3Z",
  call: "M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0h18m-9-9c-4.5 5-4.5 13 0 18 4.5-5 4.5-13 0-18",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "m6 6 12 12M18 6 6 18",
  code: "m8 7-5 5 5 5m8-10 5 5-5 5M13.5 5l-3 14",
  copy: "M9 9h11v11H9V9Zm-5 6V4h11",
  database: "M4 6c0-4 16-4 16 0S4 10 4 6v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
  down: "m7 10 5 5 5-5",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 20h14",
  filter: "M4 5h16l-6 7.5V19l-4-2v-4.5L4 5Z",
  flatten: "M4 12h16M12 3v5m-3-2.5L12 8l3-2.5M12 21v-5m-3 2.5 3-2.5 3 2.5",
  info: "M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0m9-1v5m0-8.2v.1",
  key: "M3.5 15.5a4.5 4.5 0 1 0 9 0 4.5 4.5 0 0 0-9 0m7.7-3.2L20 3.5m-3.5 3.5 3 3",
  leave: "M10 4H5v16h5m0-8h10m-4-4 4 4-4 4",
  left: "m14 7-5 5 5 5",
  map: "M4 8h15m-3.5-3.5L19 8l-3.5 3.5M20 16H5m3.5-3.5L5 16l3.5 3.5",
  play: "M7 5v14l12-7L7 5Z",
  plus: "M12 5v14M5 12h14",
  right: "m10 7 5 5-5 5",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 0 0-13 0M15.5 15.5 20 20",
  sink: "M21 3 3 10l7.5 3.5L14 21l7-18ZM10.5 13.5 21 3",
  source: "M4 6h9M4 18h9M4 12h16m-4-4 4 4-4 4",
  table: "M3.5 5h17v14h-17V5Zm0 5h17m-17 4.5h17M9.5 10v9",
  users:
    "M5.5 8a3.5 3.5 0 1 0 7 0 3.5 3.5 0 0 0-7 0M2.5 20c0-7 13-7 13 0M16 4.7a3.5 3.5 0 0 1 0 6.6m2.5 4c1.8.8 3 2.4 3 4.7",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
