/** Light or dark: the system's choice, unless the user has made another. */
import { Store } from "./store.ts";

const COLOURS = [
  "bg",
  "surface",
  "hover",
  "border",
  "grid",
  "text",
  "muted",
  "faint",
  "accent",
  "accent-soft",
  "on-accent",
  "bar",
  "danger",
  "warning",
  "font",
] as const;

/** The variables of theme.css, for what is drawn on a canvas. */
export type Theme = Record<(typeof COLOURS)[number], string> & { dark: boolean };

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function applied(dark: boolean): Theme {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  const style = getComputedStyle(document.documentElement);
  const entries = COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]);
  return { ...Object.fromEntries(entries), dark } as Theme;
}

function wantsDark(): boolean {
  const chosen = localStorage.getItem("theme");
  return chosen ? chosen === "dark" : systemDark.matches;
}

export const theme = new Store(applied(wantsDark()));
systemDark.addEventListener("change", () => theme.set(applied(wantsDark())));

export function toggleTheme(): void {
  localStorage.setItem("theme", theme.now.dark ? "light" : "dark");
  theme.set(applied(wantsDark()));
}
