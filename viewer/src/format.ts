/** Figures as text, exactly as the command line shows them. */

/** As C's `%.Nf`, which rounds an exact tie to the even digit where `toFixed` rounds it up. */
function fixed(value: number, decimals: number): string {
  const halves = value * 2 ** (decimals + 1);
  if (!Number.isInteger(halves) || halves % 2 === 0) return value.toFixed(decimals);
  const scale = 10 ** decimals;
  return ((2 * Math.round((value * scale) / 2)) / scale).toFixed(decimals);
}

/** `12,400` */
export function showCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `1 frame`, `12,400 frames` */
export function showCountOf(count: number, noun: string): string {
  return `${showCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

const UNITS = ["ns", "us", "ms", "s"];

/** `412 us`, `16.7 ms` */
export function showDuration(ns: number): string {
  let value = ns;
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < UNITS.length; unit++) value /= 1000;
  const size = Math.abs(value);
  const decimals = unit === 0 || size >= 99.95 ? 0 : size < 9.995 ? 2 : 1;
  return `${fixed(value, decimals)} ${UNITS[unit]}`;
}

/** `96 bytes`, `3.1 MiB` */
export function showBytes(bytes: number): string {
  const size = Math.abs(bytes);
  const power = Math.floor(Math.log2(Math.max(size, 1)) / 10);
  if (power === 0) return `${bytes} byte${size === 1 ? "" : "s"}`;
  return `${fixed(bytes / 1024 ** power, 1)} ${"KMGTPE"[power - 1]}iB`;
}

/** For a scale, whose marks are round: `20 ms` */
export function showLevel(ns: number): string {
  return showDuration(ns).replace(/^[\d.]+/, (digits) => String(Number(digits)));
}

/** A moment, from the trace's start: `3.485240 s` */
export function showTime(ns: number): string {
  return `${fixed(ns / 1e9, 6)} s`;
}

/** A counter's value, or a number in metadata: five digits, or a count if it is large. */
export function showReal(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e5 && size < 1e18) return showCount(Math.sign(value) * Math.round(size));
  const [digits, power] = value.toExponential(4).split("e").map(Number) as [number, number];
  if (power >= -4 && power < 5) return String(Number(fixed(value, 4 - power)));
  return `${digits}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

/** A value of metadata. */
export function showValue(value: string | number | boolean | null): string {
  if (typeof value !== "number") return String(value ?? "");
  return Number.isInteger(value) ? showCount(value) : showReal(value);
}

/** A counter's value. Those that the recorder keeps for each heap are in bytes. */
export function showReading(counter: string, value: number | null): string {
  const isBytes = value !== null && counter.startsWith("live bytes: ");
  return isBytes ? showBytes(Math.round(value)) : showValue(value);
}

/** `main > update > gc` */
export function showPath(path: readonly string[]): string {
  return path.join(" > ");
}

/** `vm.c:212`, or nothing if the place is unknown. */
export function showSite(file: string | null, line: number | null): string {
  if (!file) return "";
  const name = file.slice(file.lastIndexOf("/") + 1);
  return line ? `${name}:${line}` : name;
}

/** A key such as `slower_calls`, in words. */
export function showKind(kind: string): string {
  return kind.replaceAll("_", " ");
}
