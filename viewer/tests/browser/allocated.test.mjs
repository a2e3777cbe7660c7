// What the demo's zones allocated, on the screen and from the command line.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { becomes, BUILD, commandOn, eventually, scratchFile, view } from "./harness.mjs";

const KEYS = ["incl_bytes", "incl_allocations", "excl_bytes", "excl_allocations"];

/** The cells of those four in the command's row for a timer, after so many others. */
function told(text, name, skipped) {
  const lines = text.split("\n").map((line) => line.trim().split(/ {2,}/));
  return lines.find((cells) => cells.at(-1) === name).slice(skipped, skipped + KEYS.length);
}

test("allocations are in the Why panel, a zone's tooltip and the tables", async (t) => {
  const trace = scratchFile(t, "demo.unhitch");
  const recording = ["record", "-o", trace, "--", join(BUILD, "unhitch-demo"), "90"];
  execFileSync(join(BUILD, "unhitch"), recording, { stdio: "pipe" });
  const command = commandOn(trace);
  const spike = command.json("spikes").spikes.find(({ allocated }) => allocated.length > 0);
  const { tab } = await view(t, [trace], `#frame=${spike.frame}`);

  const [, sentence] = command.text("spikes", "--index", spike.frame).match(/^ allocated +(.*)/m);
  const card = tab.pane("Frame").locator('[aria-label="Unusual"] .oddity').first();
  await becomes(() => card.innerText(), sentence.replace(/(; .*?) in [\d,]+ by/, "$1 by"));

  await tab.pane("Frame").locator("button.card").first().click();
  const { from_ns, to_ns } = spike.causes[0];
  const shown = await tab.fits(from_ns, to_ns);
  const box = await tab.canvas("timeline").boundingBox();
  const x = box.x + (box.width * ((from_ns + to_ns) / 2 - shown.from)) / shown.length;
  const { heaps } = command.json("frames", "--thread", "main").frames[spike.frame];
  const blocks = heaps[0].heap_allocations.toLocaleString("en");
  await eventually(async () => {
    const band = await tab.page.locator('.band[data-name="main"]').last().boundingBox();
    await tab.page.mouse.move(x, band.y + 15);
    assert.match(
      await tab.page.getByRole("tooltip").textContent(),
      new RegExp(`Allocated from ${heaps[0].heap}[\\d.]+ \\w+ in ${blocks} blocks`),
    );
  });

  await tab.open("Timers");
  await tab.pane("Timers").locator('th[data-key="excl_bytes"] button').click();
  await becomes(
    async () => (await tab.rows("Timers")).map((row) => [row.name, ...KEYS.map((k) => row[k])])[0],
    ["read file", ...told(command.text("stats", "--sort", "excl_bytes"), "read file", 11)],
  );

  await tab.row("Timers", 0).dblclick();
  const [inclusive] = told(command.text("callees", "--timer", "read file"), "read file", 4);
  await becomes(() => tab.column("Callees", "incl_bytes"), [inclusive]);
});
