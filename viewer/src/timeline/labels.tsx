/** The names beside the bands, with what folds, pins, selects and reorders them. */
import { useState } from "preact/hooks";
import { nameColour } from "../colours.ts";
import { showCountOf } from "../format.ts";
import { clamp } from "../interval.ts";
import { selectTracks } from "../state/actions.ts";
import { useStore } from "../state/store.ts";
import { useView, view } from "../state/view.ts";
import { IconButton } from "../ui/icon.tsx";
import { type Band, moved, PINNED, type Placed, siblingsOf } from "./layout.ts";
import { stage } from "./stage.ts";

const KEY_MOVES: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

/** The band whose name is being dragged. */
let carried: Band | null = null;

function toggle(list: "folded" | "pinned", key: string): void {
  const keys = view.now[list];
  view.set({ [list]: keys.includes(key) ? keys.filter((k) => k !== key) : [...keys, key] });
}

function tracksOf(band: Band): number[] {
  return (band.members ?? [band]).flatMap(({ track }) => track?.track_number ?? []);
}

function isSelected(band: Band, selected: readonly number[]): boolean {
  const own = tracksOf(band);
  return own.length > 0 && own.every((track) => selected.includes(track));
}

/** Selects a band's tracks alone or beside the others. If they are selected, lets them go. */
function select(band: Band, adding: boolean): void {
  const own = tracksOf(band);
  const { tracks } = view.now;
  const others = tracks.filter((track) => !own.includes(track));
  const lettingGo = isSelected(band, tracks) && (adding || others.length === 0);
  selectTracks([...(adding ? others : []), ...(lettingGo ? [] : own)]);
}

function indexOf(band: Band): number {
  return siblingsOf(stage.now.layout, band).findIndex(({ key }) => key === band.key);
}

function move(band: Band, index: number): void {
  const { layout } = stage.now;
  view.set(moved(view.now, layout, band, clamp(index, 0, siblingsOf(layout, band).length - 1)));
}

function Name({ band, selected }: { band: Band; selected: boolean }) {
  const selectable = tracksOf(band).length > 0;
  const size = band.track && showCountOf(band.track.zones, "zone");
  return (
    <span
      class="band-name"
      role="button"
      tabIndex={0}
      aria-pressed={selectable ? selected : undefined}
      title={[band.name, band.note, size].filter(Boolean).join(" · ")}
      onClick={(event) =>
        selectable && select(band, event.ctrlKey || event.metaKey || event.shiftKey)
      }
      onKeyDown={(event) => {
        const by = event.altKey && KEY_MOVES[event.key];
        if (by) move(band, indexOf(band) + by);
        else if (event.key === "Enter" && selectable) select(band, event.ctrlKey || event.shiftKey);
      }}
    >
      <span class="band-title">{band.name}</span> <span class="band-note">{band.note}</span>
    </span>
  );
}

function Label({ placed: { band, ceiling, floor, y } }: { placed: Placed }) {
  const selected = isSelected(band, useView("tracks"));
  const [drop, setDrop] = useState<"above" | "below">();
  const pinned = band.parent === PINNED;
  const accepts = () => carried?.parent === band.parent && carried.key !== band.key;
  return (
    <div
      class="band"
      role="listitem"
      data-kind={band.kind}
      data-key={band.key}
      data-name={band.name}
      data-pinned={pinned}
      data-selected={selected}
      data-drop={drop}
      data-cut={y < ceiling}
      style={{ top: `${ceiling}px`, height: `${floor - ceiling}px` }}
      draggable
      onDragStart={(event) => {
        carried = band;
        event.dataTransfer?.setData("text/plain", band.name);
      }}
      onDragEnd={() => (carried = null)}
      onDragOver={(event) => {
        if (!carried || !accepts()) return;
        event.preventDefault();
        setDrop(indexOf(carried) > indexOf(band) ? "above" : "below");
      }}
      onDragLeave={() => setDrop(undefined)}
      onDrop={(event) => {
        event.preventDefault();
        setDrop(undefined);
        if (carried && accepts()) move(carried, indexOf(band));
      }}
    >
      <div class="band-line">
        <IconButton
          icon={band.folded ? "right" : "down"}
          label={`${band.folded ? "Unfold" : "Fold"} ${band.name}`}
          aria-expanded={!band.folded}
          onClick={() => toggle("folded", band.key)}
        />
        {band.kind === "counter" && (
          <span class="swatch" style={{ background: nameColour(band.name) }} />
        )}
        <Name band={band} selected={selected} />
        {band.kind !== "group" && (
          <IconButton
            icon="pin"
            label={`${pinned ? "Unpin" : "Pin"} ${band.name}`}
            aria-pressed={pinned}
            onClick={() => toggle("pinned", band.key)}
          />
        )}
      </div>
    </div>
  );
}

export function Labels() {
  const placed = useStore(stage, (now) => now.placed);
  return (
    <div role="list" aria-label="Tracks">
      {placed.map((one) => (
        <Label key={one.band.key} placed={one} />
      ))}
    </div>
  );
}
