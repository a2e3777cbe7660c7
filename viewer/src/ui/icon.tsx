/** Line icons on a grid of 16. */
import type { JSX } from "preact";

const PATHS = {
  left: "M10 3.5 5.5 8 10 12.5",
  right: "M6 3.5 10.5 8 6 12.5",
  up: "M3.5 10 8 5.5 12.5 10",
  down: "M3.5 6 8 10.5 12.5 6",
  close: "m4 4 8 8m0-8-8 8",
  pause: "M5.5 3.5v9m5-9v9",
  play: "M5 3.2v9.6L12.5 8z",
  pin: "M5.5 2.5h5m-4.2 0v4L4 9.5h8l-2.3-3v-4M8 9.5V14",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zm-1.2 3.3L14 14",
  fit: "M2 3.5v9m12-9v9M4.5 8h7m-5-2-2 2 2 2m3-4 2 2-2 2",
  moon: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7z",
  sun: "M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM8 1.5v1m0 11v1M1.5 8h1m11 0h1M3.4 3.4l.7.7m7.8 7.8.7.7m0-9.2-.7.7m-7.8 7.8-.7.7",
  help: "M5.5 5.5a2.5 2.5 0 1 1 3.7 2.2C8.4 8.2 8 8.7 8 9.7m0 3v.1",
  sliders:
    "M2 5h7m3 0h2M2 11h2m3 0h7M12 5a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0zM7 11a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0z",
  warning: "M8 2.2 14.3 13.3H1.7zM8 6.5v3m0 1.9v.1",
  edit: "m2.5 13.5.7-3 7.6-7.6 2.3 2.3-7.6 7.6zM9.3 4.4l2.3 2.3",
  funnel: "M2.5 3h11L9.3 8.3V13l-2.6-1.3V8.3z",
  logo: "M2 14v-4m4 4v-4m4 4V2m4 12v-4",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

type ButtonProps = JSX.IntrinsicElements["button"] & {
  icon: IconName;
  label: string;
  shortcut?: string;
};

export function IconButton({ icon, label, shortcut, ...rest }: ButtonProps) {
  const title = shortcut ? `${label} (${shortcut})` : label;
  return (
    <button class="quiet icon-button" aria-label={label} title={title} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
