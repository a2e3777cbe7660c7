// The demo, while it runs and after, and a file that is still being written.
import assert from "node:assert/strict";
import { closeSync, ftruncateSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { becomes, BUILD, commandOn, eventually, scratchFile, view } from "./harness.mjs";
import { game, written } from "./scripted.mjs";
import { checkKeys, checkPanels } from "./tour.mjs";

const DEMO = join(BUILD, "unhitch-demo");
const HOURS_OF_FRAMES = "1000000";

function statusOf(tab) {
  return tab.page.locator(".live-status").innerText();
}

function passes(tab, frames) {
  return eventually(async () => assert.ok((await tab.drawn("strip")).frames > frames));
}

test("the demo's panels and keys, once it has ended", async (t) => {
  const trace = scratchFile(t, "demo.unhitch");
  const { tab } = await view(t, ["-o", trace, "--", DEMO, "120"]);
  await becomes(() => statusOf(tab), "The program exited with status 0");
  const command = commandOn(trace);
  await becomes(() => tab.view("frame"), String(command.json("spikes").spikes[0].frame));
  await checkPanels(tab, command, "lidar");
  await checkKeys(tab, command, "lidar");
});

test("the view follows the demo, pauses, and says when the server is gone", async (t) => {
  const trace = scratchFile(t, "demo.unhitch");
  const { tab, another, server } = await view(t, ["-o", trace, "--", DEMO, HOURS_OF_FRAMES]);
  await becomes(() => statusOf(tab), "Live");
  await passes(tab, (await tab.drawn("strip")).frames);

  await tab.open("Timers");
  const zones = () => tab.pane("Timers").locator(".tally").innerText();
  const first = await zones();
  await eventually(async () => assert.notEqual(await zones(), first));
  await tab.row("Timers", 0).click();
  for (const [panel, content] of [
    ["Timer", ".history canvas"],
    ["Flame graph", '.flame [aria-label="cast rays"]'],
    ["Messages", "text=No messages are here."],
    ["Trace", "text=not yet"],
    ["Why", "text=Beside the typical frame"],
  ]) {
    await tab.open(panel);
    await tab.page.locator(content).first().waitFor();
  }
  assert.equal(await statusOf(tab), "Live");

  await tab.press("Space");
  await becomes(() => statusOf(tab), "Paused, still recording");
  const paused = await tab.drawn("timeline");
  const { frames } = await tab.drawn("strip");
  const other = await another();
  await passes(other, frames + 30);
  await other.page.close();
  assert.deepEqual(await tab.drawn("timeline"), paused);

  await tab.press("Space");
  await passes(tab, frames + 30);
  await tab.press("1");
  await becomes(() => statusOf(tab), "Paused, still recording");
  await tab.drawn("timeline");

  assert.deepEqual(tab.errors, []);
  await server.stop();
  await becomes(() => statusOf(tab), "The server is gone");
  assert.ok(await tab.pane("Frame").isVisible());
  tab.errors = tab.errors.filter((error) => !error.includes("net::ERR_"));
});

test("a long run's spikes are those of its last minute, until the view is paused", async (t) => {
  const frames = game({ 40: ["gc", 50], 170: ["load", 20] });
  const slowly = frames
    .filter(({ name }) => name !== "unhitch_trace")
    .map((event) =>
      event.ph === "M" ? event : { ...event, ts: event.ts * 10, dur: event.dur && event.dur * 10 },
    );
  const trace = scratchFile(t, "growing.unhitch");
  commandOn(written(t, slowly)).text("convert", "-o", trace);
  const writer = openSync(trace, "r+");
  t.after(() => closeSync(writer));
  ftruncateSync(writer, statSync(trace).size - 1);

  const { tab } = await view(t, [trace]);
  const recent = "1 spike in the last 65 frames, 200 ms lost";
  await becomes(() => tab.heading("Spikes"), recent);
  await becomes(() => tab.view("frame"), "170");
  await tab.press("1");
  await becomes(() => tab.heading("Spikes"), "2 spikes in 200 frames, 700 ms lost");
  await becomes(() => tab.view("frame"), "40");
  await tab.fits(40e9, 40.58e9);
  await tab.press("Space");
  await becomes(() => tab.heading("Spikes"), recent);
});
