/** The tooltip of what is under the pointer. */
import { useLayoutEffect } from "preact/hooks";
import { queryUrl } from "../api/client.ts";
import { useAnswer } from "../api/resource.ts";
import type { Flow, Zone } from "../api/types.ts";
import { nameColour } from "../colours.ts";
import {
  showBytes,
  showCount,
  showCountOf,
  showDuration,
  showPath,
  showReading,
  showSite,
  showTime,
  showValue,
} from "../format.ts";
import { spikeAt } from "../state/answers.ts";
import { useStore } from "../state/store.ts";
import { FrameFacts } from "../strip/frame_facts.tsx";
import { useSettled } from "../ui/settled.ts";
import { type Fact, Facts, Heading, Tooltip } from "../ui/tooltip.tsx";
import { spanColour } from "./draw_zones.ts";
import { hovered } from "./focus.ts";
import { type Hit, hitAt } from "./hit.ts";
import { pointer, zoneOptions } from "./pointer.ts";
import { detail } from "./sheets.ts";
import type { Row, Span } from "./spans.ts";

const LINGER_MS = 40;
const MOST_METADATA = 12;
const MOST_FLOWS = 4;
const MOST_HEAPS = 4;
const MOST_CALLERS = 4;

function callersOf({ path }: Zone): string {
  const callers = path.slice(0, -1);
  return showPath(callers.length > MOST_CALLERS ? ["…", ...callers.slice(-MOST_CALLERS)] : callers);
}

function flowFacts(flows: readonly Flow[]): Fact[] {
  const facts = flows
    .slice(0, MOST_FLOWS)
    .map(({ name, id, latency_ns }): Fact => [
      "Flow",
      `${name} ${id}${latency_ns === null ? "" : `, ${showDuration(latency_ns)}`}`,
    ]);
  const hidden = flows.length - facts.length;
  return [...facts, ["…", hidden > 0 && showCountOf(hidden, "more flow")]];
}

function heapFacts({ heaps = [], allocated_more }: Zone): Fact[] {
  const facts = heaps.slice(0, MOST_HEAPS).map((each): Fact => {
    const { heap_incl_bytes: all, heap_excl_bytes: own, heap_incl_allocations: blocks } = each;
    const amount = `${showBytes(all)} in ${showCountOf(blocks, "block")}`;
    return [
      `Allocated from ${each.heap}`,
      `${allocated_more ? "at least " : ""}${amount}, ${showBytes(own)} exclusive`,
    ];
  });
  const hidden = heaps.length - facts.length;
  return [...facts, ["…", hidden > 0 && showCountOf(hidden, "more heap")]];
}

/** Has `hovered` ask for a zone once the pointer lingers on it, and gives the answer. */
function useHovered(url: string): Zone | null {
  const lingering = useSettled(url, LINGER_MS);
  useLayoutEffect(() => {
    hovered.ask(lingering);
    return () => hovered.ask(null);
  }, [lingering]);
  const { data, loading } = useAnswer(hovered);
  return loading || hovered.question !== url ? null : data;
}

/** What the span says is shown at once, and the rest when the server has found the zone. */
function SpanFacts({ row, span }: { row: Row; span: Span }) {
  const zone = useHovered(queryUrl("zone", zoneOptions(row, span)));
  const isSwitch = span.kind === "switch";
  const partial = zone ? zone.unfinished : span.clipped || span.unfinished;
  const own: Fact[] = [
    [
      isSwitch ? "Switched out for" : "Inclusive",
      `${partial ? "at least " : ""}${showDuration(zone?.incl_ns ?? span.longest_ns)}`,
    ],
    ["Exclusive", !isSwitch && zone && showDuration(zone.excl_ns)],
    ["Start", showTime(zone?.start_ns ?? span.longest_start_ns)],
    ["End", zone?.unfinished && "not recorded"],
    ["Inside", zone && callersOf(zone)],
    ["Source", zone && showSite(zone.file, zone.line)],
    [
      "Longest of",
      span.count > 1 && `${showCount(span.count)} zones, ${showDuration(span.busy_ns)} in all`,
    ],
  ];
  const metadata = (zone?.metadata ?? []).map(({ key, value }): Fact => [key, showValue(value)]);
  const hidden = metadata.splice(MOST_METADATA).length;
  if (hidden > 0) metadata.push(["…", showCountOf(hidden, "more key")]);
  return (
    <>
      <Heading colour={spanColour(span)}>{span.name}</Heading>
      <Facts facts={own} />
      <Facts facts={zone ? heapFacts(zone) : []} />
      <Facts facts={metadata} />
      <Facts facts={flowFacts(zone?.flows ?? [])} />
    </>
  );
}

function plainFacts(hit: Exclude<Hit, { kind: "span" | "frame" }>): [string, Fact[]] {
  if (hit.kind === "message") {
    const { text, kind, time_ns, count } = hit.message;
    const others: Fact = ["Nearby", count > 1 && `${showCount(count - 1)} more`];
    return [
      text,
      [[kind === "bookmark" ? "Bookmark at" : "Message at", showTime(time_ns)], others],
    ];
  }
  if (hit.kind === "gap") {
    const { reason, from_ns, to_ns } = hit.gap;
    return [
      "Events are missing",
      [
        ["Because", reason],
        ["From", showTime(from_ns)],
        ["For", showDuration(to_ns - from_ns)],
      ],
    ];
  }
  const { point } = hit;
  const show = (value: number | null) => showReading(hit.name, value);
  const spread =
    point &&
    point.count > 1 &&
    `${showCount(point.count)}, from ${show(point.min)} to ${show(point.max)}`;
  return [
    hit.name,
    [
      ["Value", show(hit.value)],
      ["Since", point && showTime(point.end_ns)],
      ["Samples", spread],
    ],
  ];
}

function HitFacts({ hit }: { hit: Hit }) {
  if (hit.kind === "span") return <SpanFacts row={hit.row} span={hit.span} />;
  if (hit.kind === "frame") return <FrameFacts bar={hit.bar} spike={spikeAt(hit.bar.frame)} />;
  const [title, facts] = plainFacts(hit);
  return (
    <>
      <Heading colour={hit.kind === "counter" ? nameColour(hit.name) : undefined}>{title}</Heading>
      <Facts facts={facts} />
    </>
  );
}

export function Hover() {
  const at = useStore(pointer, (now) => now.at);
  useAnswer(detail);
  const hit = at && hitAt(at);
  return (
    hit && (
      <Tooltip at={at}>
        <HitFacts hit={hit} />
      </Tooltip>
    )
  );
}
