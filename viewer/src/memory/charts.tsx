/** The charts. One answer serves them all, as they differ only in how they draw it. */
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Answer } from "../api/resource.ts";
import { Surface } from "../canvas/surface.tsx";
import { showBytes, showTime } from "../format.ts";
import { Answered, Switch } from "../panels/parts.tsx";
import { type Chart, CHART_STYLES, type Filter } from "../state/hash.ts";
import { isFollowing, live } from "../state/live.ts";
import { useStore } from "../state/store.ts";
import { theme } from "../state/theme.ts";
import { useView } from "../state/view.ts";
import { IconButton } from "../ui/icon.tsx";
import { Empty } from "../ui/notice.tsx";
import { Heading, Tooltip } from "../ui/tooltip.tsx";
import { addChart, setCharts, useCharts } from "./actions.ts";
import { colourOf, EVERYTHING, moved, REST } from "./filter_list.ts";
import { layersOf, type Series } from "./layers.ts";
import { type Drawing, Plot } from "./plot.ts";
import { useMemory } from "./selection.ts";
import type { Curve, Curves, Memory } from "./types.ts";

const POINTS = 600;
const CHART_REFRESH_MS = 500;

interface Data extends Pick<Drawing, "times" | "peak"> {
  series: readonly Series[];
}

/** Goes by the filters' text, as the answer may still be that for an earlier list. */
function seriesOf(curves: Curves, filters: readonly Filter[], grey: string, ink: string): Series[] {
  const bytesOf = ({ points }: Curve) => points.map(({ bytes }) => bytes);
  const unclaimed = [...curves.series];
  const own = filters.flatMap((filter) => {
    const at = unclaimed.findIndex((curve) => curve.filter === filter.text);
    const [curve] = at < 0 ? [] : unclaimed.splice(at, 1);
    return curve ? { name: filter.name, colour: colourOf(filter), bytes: bytesOf(curve) } : [];
  });
  return [
    ...own,
    { name: REST, colour: grey, bytes: bytesOf(curves.rest) },
    { name: EVERYTHING, colour: ink, bytes: bytesOf(curves.all), isSum: true },
  ];
}

function Readout({ plot }: { plot: Plot }) {
  const { at } = useStore(plot.pointer, (now) => now);
  const { times, layers, percent } = useStore(plot.drawing, (now) => now);
  const index = plot.pointed();
  if (!at || index === null) return null;
  const isStack = layers.some(({ bottom }) => bottom);
  return (
    <Tooltip at={at}>
      <Heading>{showTime(times[index] ?? 0)}</Heading>
      <div class="readout">
        {(isStack ? layers.toReversed() : layers).map(({ series, top, bottom }) => [
          <span class="swatch" style={{ background: series.colour }} />,
          <span class="name">{series.name}</span>,
          <span>{showBytes(series.bytes[index] ?? 0)}</span>,
          <span class="muted">
            {percent && `${((top[index] ?? 0) - (bottom?.[index] ?? 0)).toFixed(1)}%`}
          </span>,
        ])}
      </div>
    </Tooltip>
  );
}

interface ChartProps {
  chart: Chart;
  data: Data;
  onChange: (change: Partial<Chart>) => void;
}

function Legend({ chart, data, onChange, plot }: ChartProps & { plot: Plot }) {
  const { hidden } = chart;
  const toggle = (name: string, alone: boolean) => {
    const others = (alone ? data.series.map((s) => s.name) : hidden).filter((n) => n !== name);
    onChange({ hidden: alone || hidden.includes(name) ? others : [...others, name] });
  };
  const offered = data.series.filter(({ isSum }) => !isSum || chart.style !== "Percent");
  return (
    <div class="legend" role="group" aria-label="Series">
      {offered.map(({ name, colour }) => (
        <button
          key={name}
          class="quiet"
          aria-pressed={!hidden.includes(name)}
          title={`${name}\nClick to switch on or off; with Shift, to show it alone`}
          onClick={(event) => toggle(name, event.shiftKey)}
          onPointerEnter={() => plot.pointer.set({ stressed: name })}
          onPointerLeave={() => plot.pointer.set({ stressed: null })}
        >
          <span class="swatch" style={{ "--colour": colour }} />
          <span class="name">{name}</span>
        </button>
      ))}
    </div>
  );
}

function Figure(props: ChartProps) {
  const { chart, data } = props;
  const [plot] = useState(() => new Plot());
  useLayoutEffect(() => {
    const layers = layersOf(data.series, chart);
    plot.drawing.set({ ...data, layers, percent: chart.style === "Percent" });
  }, [plot, data, chart]);
  return (
    <>
      <div class="plot">
        <Surface picture={plot} cursor="crosshair" />
        {data.series.every(({ name }) => chart.hidden.includes(name)) && (
          <Empty>Every series is switched off.</Empty>
        )}
        <Readout plot={plot} />
      </div>
      <Legend {...props} plot={plot} />
    </>
  );
}

function Card({ charts, index, data }: { charts: readonly Chart[]; index: number; data: Data }) {
  const chart = charts[index] as Chart;
  const change = (part: Partial<Chart>) => setCharts(charts.with(index, { ...chart, ...part }));
  const move = (by: number) => setCharts(moved(charts, index, index + by));
  const isLast = index === charts.length - 1;
  return (
    <section class="chart" aria-label={chart.title} data-folded={chart.folded}>
      <header>
        <button
          class="twisty"
          aria-label="Show the chart"
          aria-expanded={!chart.folded}
          onClick={() => change({ folded: !chart.folded })}
        />
        <input
          key={chart.title}
          aria-label="Title"
          title="Rename"
          defaultValue={chart.title}
          onChange={(event) => change({ title: event.currentTarget.value })}
        />
        <Switch names={CHART_STYLES} value={chart.style} onChange={(style) => change({ style })} />
        {index === 0 && <AddChart charts={charts} />}
        <IconButton icon="up" label="Move up" disabled={index === 0} onClick={() => move(-1)} />
        <IconButton icon="down" label="Move down" disabled={isLast} onClick={() => move(1)} />
        <IconButton
          icon="close"
          label="Remove"
          onClick={() => setCharts(charts.toSpliced(index, 1))}
        />
      </header>
      {!chart.folded && <Figure chart={chart} data={data} onChange={change} />}
    </section>
  );
}

function AddChart({ charts }: { charts: readonly Chart[] }) {
  return (
    <button class="quiet link" onClick={() => addChart(charts)}>
      Add chart
    </button>
  );
}

interface Props {
  filters: Answer<readonly Filter[]>;
  summary: Memory | null;
}

export function Charts({ filters: { data: filters, error }, summary }: Props) {
  const charts = useCharts();
  useView("paused");
  const following = useStore(live, isFollowing);
  const { bar, text } = useStore(theme, (now) => now);
  const options = filters && {
    width: POINTS,
    peak: true,
    series: filters.map((filter) => filter.text),
  };
  const answer = useMemory<Curves>("memory-chart", options, CHART_REFRESH_MS);
  const curves = answer.data;
  // The totals are refreshed less often than the charts, which would soon rise above their peak.
  const settled = following ? null : summary;
  const data = useMemo(
    () =>
      curves && {
        times: curves.times.map(({ time_ns }) => time_ns),
        series: seriesOf(curves, filters ?? [], bar, text),
        peak: settled?.peak_bytes ? { ns: settled.peak_ns, bytes: settled.peak_bytes } : null,
      },
    [curves, filters, bar, text, settled],
  );
  const none = (
    <Empty>
      <p>There are no charts.</p>
      <div class="offers">
        <AddChart charts={charts} />
      </div>
    </Empty>
  );
  return (
    <section class="pane" aria-label="Charts">
      <Answered answer={{ ...answer, data, error: error ?? answer.error }}>
        {(known) => (
          <div class="scrolling charts">
            {charts.length === 0 && none}
            {charts.map((_, index) => (
              <Card charts={charts} index={index} data={known} />
            ))}
          </div>
        )}
      </Answered>
    </section>
  );
}
