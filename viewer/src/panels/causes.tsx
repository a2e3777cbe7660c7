/** One frame in words: how long it took, its causes, and what else was unusual in it. */
import type { Answer } from "../api/resource.ts";
import type { Cause, Oddity, Series, Spike, Spikes, Surge } from "../api/types.ts";
import {
  showBytes,
  showCount,
  showCountOf,
  showDuration,
  showPath,
  showTime,
  showValue,
} from "../format.ts";
import { showInterval } from "../state/actions.ts";
import { extentOf } from "../state/answers.ts";
import { Empty } from "../ui/notice.tsx";
import { column, site } from "./columns.tsx";
import { Culprit, isThePause, SiteOf } from "./culprit.tsx";
import { showMoment } from "./moment.ts";
import { nameOf } from "./outline.ts";
import { Answered, CopyCsv, Pane } from "./parts.tsx";

/** What is unexplained is told from this share of the time lost, as in the command. */
const WORTH_TELLING = 1 / 20;
const MOST_NAMES = 5;
const LONGEST_STRESSED = 60;

const COLUMNS = [
  ...(
    ["path", "kind", "excess_ns", "calls", "typical_calls", "incl_ns", "typical_incl_ns"] as const
  ).map((key) => column<Cause>(key)),
  ...site<Cause>(),
  column<Cause>("track"),
  column<Cause>("waited_in"),
];

function pathEnd(path: readonly string[]): string {
  return showPath(path.length > MOST_NAMES ? ["…", ...path.slice(1 - MOST_NAMES)] : path);
}

function evidenceOf(cause: Cause, spike: Spike, isPause: boolean): string {
  const [time, usually] = [cause.incl_ns, cause.typical_incl_ns].map(showDuration);
  if (isPause) return `${time} in no zone before frame ${spike.frame}, usually ${usually}`;
  const calls = `${time} in ${showCountOf(cause.calls, "call")}`;
  if (cause.typical_calls === 0) return calls;
  return `${calls}, usually ${usually} in ${showCount(cause.typical_calls)}`;
}

function CauseItem({ cause, spike, series }: { cause: Cause; spike: Spike; series: Series }) {
  const isPause = isThePause(cause, series);
  const { from_ns: from, to_ns: to, track_number: track } = cause;
  const show = () =>
    showInterval(from === null || to === null ? extentOf(spike) : { from, to }, {
      track,
      name: isPause || cause.kind === "profiler" ? undefined : nameOf(cause.path),
    });
  return (
    <li>
      <button class="card" title="Show it in the timeline" onClick={show}>
        <span class="amount excess">+{showDuration(cause.excess_ns)}</span>
        <span class="line">
          <Culprit {...cause} isPause={isPause} />
          <SiteOf {...cause} />
        </span>
        <span class="evidence">{evidenceOf(cause, spike, isPause)}</span>
        <span class="path muted">
          {!isPause && pathEnd(cause.path)}
          {cause.waited_in && ` on ${cause.track}; awaited in ${pathEnd(cause.waited_in)}`}
        </span>
      </button>
    </li>
  );
}

function Remainder({ ns, text }: { ns: number; text: string }) {
  return (
    <li class="card muted">
      <span class="amount">{(ns < 0 ? "" : "+") + showDuration(ns)}</span>
      <span>{text}</span>
    </li>
  );
}

function OddityItem({ oddity }: { oddity: Oddity }) {
  const { kind, name, value, typical, zone, time_ns } = oddity;
  const text = showValue(value);
  return (
    <li>
      <button class="card" title={`At ${showTime(time_ns)}`} onClick={() => showMoment(time_ns)}>
        <span class="amount muted">{kind}</span>
        <span class="oddity">
          {name !== null && `${name} = `}
          {text.length > LONGEST_STRESSED ? text : <strong>{text}</strong>}
          {kind === "metadata" && zone !== null && ` on ${zone}`}
          {typical !== null && `, usually ${showValue(typical)}`}
        </span>
      </button>
    </li>
  );
}

function SurgeItem({ surge }: { surge: Surge }) {
  const { typical_bytes, typical_allocations, time_ns } = surge;
  const usually = `${showBytes(typical_bytes)} in ${showCount(typical_allocations)}`;
  return (
    <li>
      <button class="card" title={`At ${showTime(time_ns)}`} onClick={() => showMoment(time_ns)}>
        <span class="amount muted">allocated</span>
        <span class="oddity">
          <strong>{showBytes(surge.bytes)}</strong> in {showCountOf(surge.allocations, "block")} of{" "}
          {surge.heap}, usually {typical_allocations ? usually : "none"};{" "}
          {showBytes(surge.zone_bytes)} by {surge.zone ?? "no zone"} on {surge.track}
        </span>
      </button>
    </li>
  );
}

function Story({ spike, series }: { spike: Spike; series: Series }) {
  const surges = spike.allocated ?? [];
  return (
    <div class="scrolling story">
      <ul aria-label="Causes">
        {spike.causes.map((cause) => (
          <CauseItem {...{ cause, spike, series }} />
        ))}
        {spike.padding && (
          <Remainder
            ns={spike.padding_change_ns ?? 0}
            text={`${showPath(spike.padding)}, which only pads the frame to its period`}
          />
        )}
        {spike.unexplained_ns > spike.lost_ns * WORTH_TELLING && (
          <Remainder ns={spike.unexplained_ns} text="unexplained" />
        )}
      </ul>
      {surges.length + spike.unusual.length > 0 && (
        <ul aria-label="Unusual">
          {surges.map((surge) => (
            <SurgeItem surge={surge} />
          ))}
          {spike.unusual.map((oddity) => (
            <OddityItem oddity={oddity} />
          ))}
        </ul>
      )}
    </div>
  );
}

function verdictOf({ spikes: [spike], nodes: [root] }: Spikes): string {
  const time = spike?.duration_ns ?? root?.incl_ns;
  const typical = spike?.typical_ns ?? root?.typical_incl_ns;
  if (time === undefined || typical === undefined) return "";
  const late = spike?.late_ns ? `started ${showDuration(spike.late_ns)} late, and ` : "";
  const verb = spike?.open ? "had not ended after" : "took";
  return ` ${late}${verb} ${showDuration(time)}, usually ${showDuration(typical)}`;
}

export function Causes({ frame, answer }: { frame: number | null; answer: Answer<Spikes> }) {
  const data = answer.loading ? null : answer.data;
  const title = frame === null ? "Frame" : `Frame ${frame}${data ? verdictOf(data) : ""}`;
  return (
    <Pane
      name="Frame"
      heading={<h2 title={title}>{title}</h2>}
      tools={<CopyCsv columns={COLUMNS} rows={data?.spikes[0]?.causes} />}
    >
      <Answered answer={answer}>
        {({ spikes: [spike], series }) =>
          spike ? (
            <Story spike={spike} series={series} />
          ) : (
            <Empty>This frame is no spike: it does not stand out from those around it.</Empty>
          )
        }
      </Answered>
    </Pane>
  );
}
