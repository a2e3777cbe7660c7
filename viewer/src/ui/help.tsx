/** The list of keys and gestures. */
import { useLayoutEffect, useRef } from "preact/hooks";
import { useStore } from "../state/store.ts";
import { IconButton } from "./icon.tsx";
import { BINDINGS, help } from "./keys.ts";
import "./help.css";

type Line = readonly [keys: string, does: string];

const TIMELINE: readonly Line[] = [
  ["Ctrl Wheel", "Zoom, as does a pinch"],
  ["Shift Wheel", "Pan, as does a sideways swipe"],
  ["Shift Drag", "Pan and scroll"],
  ["Drag", "Select a range and its tracks"],
  ["Click", "Choose a zone's timer"],
  ["Double-click", "Fit a zone"],
];
const TRACKS: readonly Line[] = [
  ["Click", "Select; with Ctrl, several"],
  ["Drag", "Reorder, as do Alt ↑ and Alt ↓"],
];
const STRIP: readonly Line[] = [
  ["Wheel", "Zoom; double-click for all frames"],
  ["Drag", "Select the frames' range"],
];

const MEMORY: readonly Line[] = [
  ["Drag", "Select a range; double-click for all"],
  ["Ctrl Wheel", "Zoom; pan as in the timeline"],
];

function Section({ title, lines }: { title: string; lines: readonly Line[] }) {
  return (
    <section>
      <h3>{title}</h3>
      <dl>
        {lines.map(([keys, does]) => [
          <dt>
            {keys.split(" ").map((key) => (
              <kbd>{key}</kbd>
            ))}
          </dt>,
          <dd>{does}</dd>,
        ])}
      </dl>
    </section>
  );
}

function HelpDialog() {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.focus();
  }, []);
  const close = () => help.set({ open: false });
  return (
    <dialog
      ref={dialog}
      class="help"
      tabIndex={-1}
      aria-label="Keys"
      onClose={close}
      onClick={(event) => event.target === dialog.current && close()}
    >
      <header>
        <h2>Keys and gestures</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <div class="help-columns">
        <Section title="Keys" lines={BINDINGS.map(({ key, does }) => [key, does])} />
        <div>
          <Section title="Timeline" lines={TIMELINE} />
          <Section title="Track names" lines={TRACKS} />
          <Section title="Frame strip" lines={STRIP} />
          <Section title="Memory charts" lines={MEMORY} />
        </div>
      </div>
    </dialog>
  );
}

export function Help() {
  return useStore(help, (now) => now.open) ? <HelpDialog /> : null;
}
