/** Tables as CSV, spelled as the command spells them. */

/** A list of names is a call path. */
export type Value = string | number | boolean | null | readonly string[];

function quote(text: string): string {
  // A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
  const likeFormula = /^[=+\-@\t\r]/.test(text);
  if (!likeFormula && !/[,;"\r\n\t]/.test(text)) return text;
  return `"${likeFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function spell(value: Value): string {
  if (value === null) return "";
  if (typeof value === "string") return quote(value);
  return typeof value === "object" ? quote(value.join(" > ")) : String(value);
}

export function toCsv(lines: readonly (readonly Value[])[]): string {
  return lines.map((line) => line.map(spell).join(",") + "\n").join("");
}
