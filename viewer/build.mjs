// Writes index.html, viewer.js and viewer.css to the folder that is given.
import { copyFile, mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { build } from "esbuild";

const here = import.meta.dirname;
const out = resolve(process.argv[2] ?? join(here, "dist"));

await mkdir(out, { recursive: true });
await copyFile(join(here, "index.html"), join(out, "index.html"));
await build({
  absWorkingDir: here,
  entryPoints: { viewer: "src/main.tsx" },
  outdir: out,
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2025",
  logLevel: "warning",
});
