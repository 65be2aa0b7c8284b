const [width, height, steps] = [87, 22, 29];

/** The newest value stands at the right edge. */
export function Sparkline({ values }: { values: number[] }) {
  const most = Math.max(...values);
  const points = values.map((value, index) => [
    width - ((values.length - 1 - index) * width) / steps,
    height - 1 - (value / (most || 1)) * (height - 3),
  ]);
  return (
    <svg class="sparkline" width={width} height={height} aria-hidden="true">
      <path d={`M0 ${height - 1}h${width}`} />
      {most > 0 && <polyline points={points.join(" ")} />}
    </svg>
  );
}
