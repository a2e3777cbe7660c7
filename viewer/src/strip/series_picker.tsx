/** Choosing the zones that count as frames. */
import { useAnswer } from "../api/resource.ts";
import type { Series, Suggestion } from "../api/types.ts";
import { showDuration } from "../format.ts";
import { chooseSeries } from "../state/actions.ts";
import { info, overall, unmarked } from "../state/answers.ts";
import type { SeriesChoice } from "../state/hash.ts";
import { useView } from "../state/view.ts";

interface Entry {
  label: string;
  choice: SeriesChoice | null;
}

function entryOf({ name, track, track_number }: Series | Suggestion): Entry {
  const label = name === track ? name : `${name} on ${track}`;
  return { label, choice: { name, track: track_number } };
}

export function SeriesPicker() {
  const { data } = useAnswer(overall);
  const marked = Boolean(useAnswer(info).data?.frames);
  const series = useView("series");
  const timer = useView("timer");
  const suggestions = useAnswer(unmarked).data?.suggestions ?? [];

  const entries = data ? [data.series, ...data.other_series].map(entryOf) : [];
  if (!data) entries.push({ label: series?.name ?? "Frames", choice: series });
  const isListed = (name: string) => entries.some(({ choice }) => choice?.name === name);
  entries.push(...suggestions.filter(({ name }) => !isListed(name)).map(entryOf));
  if (timer !== null && !isListed(timer))
    entries.push({ label: `${timer} (the chosen timer)`, choice: { name: timer, track: null } });
  if (series) entries.push({ label: marked ? "The marked frames" : "No frames", choice: null });

  return (
    <select
      aria-label="Frame series"
      title={entries[0]?.label}
      value={0}
      onChange={({ currentTarget }) => {
        chooseSeries(entries[currentTarget.selectedIndex]?.choice ?? null);
        currentTarget.blur();
      }}
    >
      {entries.map(({ label }, index) => (
        <option value={index}>{label}</option>
      ))}
    </select>
  );
}

/** Stands in for the strip of a trace that marks no frames. */
export function SeriesOffer() {
  const { data, loading } = useAnswer(unmarked);
  const timer = useView("timer");
  const suggestions = data?.suggestions ?? [];
  const offersTimer = timer !== null && !suggestions.some(({ name }) => name === timer);
  return (
    <section class="series-offer" aria-label="Frames" aria-busy={loading}>
      <strong>No frames are marked.</strong>
      {!loading && (
        <span class="muted">
          {suggestions.length > 0 || offersTimer
            ? "Take as frames:"
            : "Mark them with UH_FRAME, or click a zone to take its timer as frames."}
        </span>
      )}
      {suggestions.map(({ name, track, track_number, period_ns }) => (
        <button
          title={`Every ${showDuration(period_ns)} on ${track}`}
          onClick={() => chooseSeries({ name, track: track_number })}
        >
          {name}
        </button>
      ))}
      {offersTimer && (
        <button onClick={() => chooseSeries({ name: timer, track: null })}>{timer}</button>
      )}
    </section>
  );
}
