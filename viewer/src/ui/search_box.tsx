/** The search for zones by name, with the number of matches. */
import { useQuery } from "../api/resource.ts";
import type { Found } from "../api/types.ts";
import { showCountOf } from "../format.ts";
import { searchOptions, setSearch, stepMatch } from "../state/search.ts";
import { useView } from "../state/view.ts";
import { Icon, IconButton } from "./icon.tsx";
import { useSettled } from "./settled.ts";

const TYPING_MS = 200;

function Tally({ search }: { search: string }) {
  const typed = useSettled(search, TYPING_MS);
  const found = useQuery<Found>("find", typed ? { ...searchOptions(typed), top: 1 } : null);
  const zones = found.loading ? undefined : found.data?.zones;
  const text = zones === undefined ? "…" : zones === 0 ? "No match" : showCountOf(zones, "zone");
  return (
    <output class="muted" aria-label="Matches" title={found.error ?? undefined}>
      {found.error ? "Failed" : text}
    </output>
  );
}

function onKeyDown(event: KeyboardEvent): void {
  if (event.key === "Enter") void stepMatch(event.shiftKey ? -1 : 1);
  if (event.key !== "Escape") return;
  setSearch("");
  (event.target as HTMLElement).blur();
}

export function SearchBox() {
  const search = useView("search");
  return (
    <div class="search-box" role="search">
      <Icon name="search" />
      <input
        id="search"
        role="searchbox"
        aria-label="Search zones"
        placeholder="Search zones"
        autocomplete="off"
        spellcheck={false}
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
        onFocus={(event) => event.currentTarget.select()}
        onKeyDown={onKeyDown}
      />
      {search ? (
        <>
          <Tally search={search} />
          <IconButton
            icon="left"
            label="Previous match"
            shortcut="Shift Enter"
            onClick={() => void stepMatch(-1)}
          />
          <IconButton
            icon="right"
            label="Next match"
            shortcut="Enter"
            onClick={() => void stepMatch(1)}
          />
        </>
      ) : (
        <kbd>/</kbd>
      )}
    </div>
  );
}
