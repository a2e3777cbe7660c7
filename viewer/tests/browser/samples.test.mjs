// Traces that other programs wrote, which mark no frames.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { becomes, commandOn, ROOT, view } from "./harness.mjs";
import { checkKeys, checkPanels } from "./tour.mjs";

const SAMPLES = join(ROOT, "../shared/chrome/real");
const skip = !existsSync(SAMPLES) && "the sample traces are not there";

const CASES = [
  { name: "chromium_raf", frames: "FireAnimationFrame", timer: "FunctionCall" },
  { name: "bazel_profile", frames: "ActionContinuation.execute", timer: "download outputs" },
  { name: "uftrace_lua", frames: "lessthanothers", timer: "l_strcmp" },
];

for (const { name, frames, timer } of CASES) {
  test(`every panel and key on ${name}`, { skip }, async (t) => {
    const trace = join(SAMPLES, `${name}.json.gz`);
    const command = commandOn(trace);
    const { tab } = await view(t, [trace]);
    await tab.pane("Timers").waitFor();
    await tab.fits(0, command.json("info").duration_ns);

    await tab.open("Why");
    await tab.page.getByText("This trace marks no frames").waitFor();
    await tab.button("Show the timers").click();
    const filter = tab.page.getByLabel("Filter timers");
    await filter.fill(frames);
    await becomes(async () => (await tab.column("Timers", "name"))[0], frames);
    await tab.row("Timers", 0).click();
    await filter.fill("");
    await tab.open("Timer");
    await tab.button("Take this timer as frames").click();

    const series = ["--frame", frames];
    assert.equal(
      (await tab.drawn("strip")).frames,
      command.json("frames", ...series).series.frames,
    );
    await checkPanels(tab, command, timer, series);
    await checkKeys(tab, command, timer, series);
  });
}
