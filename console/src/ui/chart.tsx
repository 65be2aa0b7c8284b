import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";

import { timeOfDay } from "../lib/words";
import { Panel } from "./page";

interface Props {
  title: string;
  /** In Unix seconds. */
  times: number[];
  values: (number | null)[];
  format: (value: number) => string;
}

const colour = (name: string) => () => getComputedStyle(document.body).getPropertyValue(name);

function options(format: Props["format"], onCursor: (index?: number) => void): uPlot.Options {
  const axis = {
    stroke: colour("--faint"),
    font: "11px Inter, sans-serif",
    ticks: { show: false },
  };
  return {
    width: 0,
    height: 0,
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: { y: { range: (_, __, most) => [0, Math.max(most * 1.15, 2)] } },
    axes: [
      {
        ...axis,
        size: 26,
        space: 72,
        incrs: [5, 15, 30, 60, 120],
        grid: { show: false },
        values: (_, ticks) => ticks.map((tick) => timeOfDay(tick * 1000)),
      },
      {
        ...axis,
        size: 58,
        grid: { stroke: colour("--line"), width: 1 },
        values: (_, ticks) => ticks.map(format),
      },
    ],
    series: [
      {},
      {
        stroke: colour("--accent"),
        fill: () => `${colour("--accent")()}1f`,
        width: 1.5,
        points: { show: false },
      },
    ],
    hooks: { setCursor: [(plot) => onCursor(plot.cursor.idx ?? undefined)] },
  };
}

/** One series over time, with its newest value, or the one under the pointer, in words. */
export function Chart({ title, times, values, format }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const [cursor, setCursor] = useState<number>();

  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const made = (plot.current = new uPlot(options(format, setCursor), [[], []], element));
    const observer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [format]);
  useEffect(() => plot.current?.setData([times, values]), [times, values]);

  const index = cursor ?? times.length - 1;
  const [time, value] = [times[index], values[index]];
  const reading = time && value != null ? `${format(value)} at ${timeOfDay(time * 1000)}` : "";
  return (
    <Panel title={title} actions={<span class="reading">{reading}</span>}>
      <div ref={host} class="chart" role="img" aria-label={`${title} over time`} />
    </Panel>
  );
}
