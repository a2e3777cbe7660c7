// Runs every src/**/*.test.ts under `node --test`, which cannot read TypeScript by itself.
import { spawnSync } from "node:child_process";
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const sources = fileURLToPath(new URL("src", import.meta.url));
const tests = (await readdir(sources, { recursive: true })).filter((f) => f.endsWith(".test.ts"));
const out = await mkdtemp(join(tmpdir(), "unhitch-viewer-"));
try {
  await build({
    entryPoints: tests.map((test) => join(sources, test)),
    outdir: out,
    outbase: sources,
    bundle: true,
    platform: "node",
    sourcemap: "inline",
  });
  const built = tests.map((test) => join(out, test.replace(/ts$/, "js")));
  const options = ["--enable-source-maps", "--test"];
  const run = spawnSync(process.execPath, [...options, ...built], { stdio: "inherit" });
  process.exitCode = run.status ?? 1;
} finally {
  await rm(out, { recursive: true });
}
