// What each panel does, on traces whose figures follow from arithmetic.
import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, commandOn, eventually, view } from "./harness.mjs";
import { FRAMES, game, PERIOD_NS, SLOW, written } from "./scripted.mjs";
import { checkDistribution, checkTimers } from "./tour.mjs";

const MS = 1e6;

function textsOf(locator) {
  return locator.evaluateAll((all) => all.map((one) => one.innerText.replace(/\s+/g, " ")));
}

test("the page opens on the worst frame and its cause, and leads on from there", async (t) => {
  const { tab } = await view(t, [written(t, game(SLOW))]);
  await becomes(() => tab.heading("Frame"), "Frame 170 took 58.0 ms, usually 8.00 ms");
  await tab.fits(170 * PERIOD_NS, 170 * PERIOD_NS + 58 * MS);
  assert.equal(await tab.heading("Spikes"), "4 spikes in 200 frames, 125 ms lost");
  assert.deepEqual(await textsOf(tab.pane("Frame").locator('[aria-label="Causes"] li')), [
    "+50.0 ms load new work 50.0 ms in 1 call frame > update > load",
  ]);
  assert.deepEqual((await textsOf(tab.pane("Frame").locator('[aria-label="Unusual"] li'))).sort(), [
    "counter heap = 900, usually 100",
    "message load (170)",
    "metadata why = need 170 on load",
  ]);
  const clusters = tab.page.locator(".clusters .card");
  assert.deepEqual(await textsOf(clusters), [
    "gc new work 75.0 ms 3 spikes, every 5.00 s (50 frames)",
    "load new work 50.0 ms 1 spike",
  ]);
  const queries = new Set(tab.asked.map((url) => url.pathname.split("/").at(-1)));
  for (const query of ["stats", "tree", "find", "messages"]) assert.ok(!queries.has(query), query);

  await clusters.first().click();
  await becomes(() => tab.heading("Frame"), "Frame 90 took 38.0 ms, usually 8.00 ms");
  await tab.button("List the spikes").first().click();
  await becomes(() => tab.column("Spikes", "frame"), ["90", "140", "40"]);
  await tab.row("Spikes", 2).click();
  await becomes(() => tab.heading("Frame"), "Frame 40 took 28.0 ms, usually 8.00 ms");
  await tab.pane("Frame").locator("button.card").first().click();
  await tab.fits(40 * PERIOD_NS + 2 * MS, 40 * PERIOD_NS + 22 * MS);
  await becomes(() => tab.view("timer"), "gc");

  const tree = "Beside the typical frame";
  const { excess_ns, incl_ns, typical_incl_ns } = (await tab.rows(tree))[1];
  assert.deepEqual([excess_ns, incl_ns, typical_incl_ns], ["+20.0 ms", "23.0 ms", "3.00 ms"]);
  await tab.button("Children of update").click();
  await becomes(() => tab.column(tree, "path"), ["frame", "update", "draw"]);
  await tab.row(tree, 0).click();
  for (const key of ["ArrowDown", "ArrowRight", "ArrowDown", "Enter"]) await tab.press(key);
  await becomes(() => tab.heading("Distribution"), "3 zones of gc");

  await tab.open("Why");
  await tab.press("l");
  await becomes(() => tab.heading("Frame"), "Frame 41 took 8.00 ms, usually 8.00 ms");
  await tab.page.getByText("This frame is no spike").waitFor();
});

test("a steady trace says so, and an empty selection and a failure too", async (t) => {
  const trace = written(t, game());
  const { tab } = await view(t, [trace]);
  await becomes(() => tab.heading("Spikes"), "No spikes in 200 frames");
  await checkDistribution(tab, "Spikes", commandOn(trace).text("frames"));

  await tab.page.goto(`${tab.url}#range=${50 * MS},${60 * MS}&timer=draw`);
  for (const [panel, text] of [
    ["Timers", "No zones are here."],
    ["Timer", "It has no zones in the selection."],
    ["Flame graph", "No zones are here."],
    ["Messages", "No messages are here."],
  ]) {
    await tab.open(panel);
    await tab.page.getByText(text).first().waitFor();
  }

  assert.deepEqual(tab.errors, []);
  await tab.page.goto(`${tab.url}#panel=timer&timer=drawn`);
  await becomes(() => tab.page.getByRole("alert").count(), 3);
  assert.match(await tab.pane("Distribution").getByRole("alert").innerText(), /'drawn'.*'draw'/);
  tab.errors = tab.errors.filter((error) => !error.includes("status of 400"));
});

test("the timers are sorted and filtered, and follow the range and the tracks", async (t) => {
  const trace = written(t, game(SLOW));
  const command = commandOn(trace);
  const { tab } = await view(t, [trace], "#panel=timers&frame=90");
  const names = () => tab.column("Timers", "name");
  const sortBy = (key) => tab.page.locator(`th[data-key="${key}"] button`).click();
  await becomes(names, ["frame", "draw", "job", "update", "physics", "gc", "load"]);
  await sortBy("excl_max_ns");
  await checkTimers(tab, command, "--sort", "excl_max");
  await sortBy("name");
  await sortBy("name");
  await becomes(names, ["update", "physics", "load", "job", "gc", "frame", "draw"]);
  await tab.page.getByLabel("Filter timers").fill("A");
  await becomes(names, ["update", "load", "frame", "draw"]);
  await tab.page.getByLabel("Filter timers").fill("");
  await sortBy("incl_total_ns");
  await tab.page.getByLabel("Split by site").check();
  await becomes(async () => (await tab.column("Timers", "file"))[0], "loop.c:7");
  await tab.page.getByLabel("Split by site").uncheck();

  await tab.button("Limit to frame 90").click();
  await checkTimers(tab, command, "--from", "9s", "--to", "9.038s");
  await tab.page.locator('.band[data-name="worker"] .band-name').click();
  await becomes(names, ["job"]);
  await tab.page.getByTitle("Take the whole trace").click();
  await checkTimers(tab, command, "--thread", "worker");
  await tab.page.getByTitle("Take all threads").click();

  const { x, y, width } = await tab.canvas("timeline").boundingBox();
  const shown = await tab.drawn("timeline");
  await tab.page.mouse.move(x + width / 4, y + 10);
  await tab.page.mouse.down();
  await tab.page.mouse.move(x + width / 2, y + 10, { steps: 3 });
  await tab.page.mouse.up();
  const [from, to] = await eventually(async () => (await tab.view("range")).split(",").map(Number));
  assert.ok(Math.abs((from - shown.from) / shown.length - 1 / 4) < 0.01);
  assert.ok(Math.abs((to - shown.from) / shown.length - 1 / 2) < 0.01);
  await checkTimers(tab, command, "--from", `${from}ns`, "--to", `${to}ns`);
});

test("a timer's history, a message and the strip lead to their frames", async (t) => {
  const { tab } = await view(t, [written(t, game(SLOW))], "#panel=timer&timer=update");
  await becomes(async () => (await tab.facts("Distribution")).max, "53.0 ms");
  const bars = tab.page.locator(".history .u-over");
  const { width } = await bars.boundingBox();
  const position = { x: (width * 140.5) / 200 + 2, y: 20 };
  await bars.hover({ position });
  await tab.page.getByText("Frame 140: 28.0 ms in 1 call").waitFor();
  await bars.click({ position });
  await tab.fits(140 * PERIOD_NS, 140 * PERIOD_NS + 33 * MS);
  await tab.page.getByLabel("Exclusive", { exact: true }).check();
  await becomes(async () => (await tab.facts("Distribution")).max, "2.00 ms");

  await tab.open("Messages");
  await tab.page.getByLabel("Filter messages").fill("C (9");
  await becomes(() => tab.column("Messages", "text"), ["gc (90)"]);
  await tab.row("Messages", 0).click();
  await eventually(async () => {
    const { from, to } = await tab.drawn("timeline");
    assert.ok(Math.abs((from + to) / 2 - (90 * PERIOD_NS + 2.5 * MS)) < 1000);
  });

  const { span } = await tab.drawn("strip");
  await tab.canvas("strip").click({ position: { x: (span * 40.5) / 200, y: 40 } });
  await becomes(() => tab.view("frame"), "40");
});

test("a search highlights zones that are drawn under the name of a longer one", async (t) => {
  const { tab } = await view(t, [written(t, game())]);
  await tab.drawn("timeline");
  await tab.press("f");
  await tab.fits(0, FRAMES * PERIOD_NS);
  const marked = () =>
    tab.canvas("timeline").evaluate((canvas) => {
      const accent = getComputedStyle(canvas).getPropertyValue("--accent");
      const { data } = canvas.getContext("2d").getImageData(0, 60, canvas.width, 120);
      return new Uint8Array(data)
        .toHex()
        .match(/.{8}/g)
        .filter((pixel) => `#${pixel}` === `${accent}ff`).length;
    });
  assert.equal(await marked(), 0);
  await tab.page.getByRole("search").locator("input").fill("update");
  await eventually(async () => assert.ok((await marked()) > FRAMES));
});

test("reload and Back restore the view, and two tabs are independent", async (t) => {
  const { tab, another } = await view(t, [written(t, game(SLOW))]);
  await becomes(() => tab.view("frame"), "170");
  await tab.press("n");
  await tab.open("Timers");
  await tab.button("Limit to frame 40").click();
  await tab.page.getByLabel("Filter timers").fill("d");
  await tab.page.locator('th[data-key="name"] button').click();
  await becomes(() => tab.column("Timers", "incl_total_ns"), ["5.00 ms", "23.0 ms"]);
  await tab.press("w");
  await eventually(async () => assert.ok(await tab.view("interval")));
  const { from, to } = await tab.drawn("timeline");
  await becomes(() => tab.view("interval"), `${Math.round(from)},${Math.round(to)}`);

  const other = await another();
  await becomes(() => other.view("frame"), "170");
  await other.press("h");
  await becomes(() => other.view("frame"), "169");
  await other.page.close();

  await tab.page.reload();
  await becomes(() => tab.column("Timers", "incl_total_ns"), ["5.00 ms", "23.0 ms"]);
  assert.equal((await tab.drawn("timeline")).from, Math.round(from));
  await tab.page.goBack();
  await tab.page.getByText("Whole trace").waitFor();
  await tab.page.goBack();
  await becomes(() => tab.heading("Frame"), "Frame 40 took 28.0 ms, usually 8.00 ms");
  await tab.page.goBack();
  await becomes(() => tab.heading("Frame"), "Frame 170 took 58.0 ms, usually 8.00 ms");
  await tab.page.goForward();
  await tab.fits(40 * PERIOD_NS, 40 * PERIOD_NS + 28 * MS);
});

test("of 100,000 timers, only the rows in sight are made", async (t) => {
  const count = 100_000;
  const zone = (_, i) => ({ ph: "X", name: `timer ${i}`, ts: i * count, dur: i + 1 });
  const { tab } = await view(t, [written(t, Array.from({ length: count }, zone))], "#panel=timers");
  await tab.row("Timers", 0).click();
  await becomes(() => tab.view("timer"), "timer 99999");
  await tab.press("End");
  await becomes(async () => (await tab.column("Timers", "name")).at(-1), "timer 0");
  assert.ok((await tab.rows("Timers")).length < 50);
  const last = await tab.row("Timers", count - 1).boundingBox();
  assert.ok(Math.abs(last.y + last.height - tab.page.viewportSize().height) < 2);

  await tab.page.getByLabel("Filter timers").fill("timer 1234");
  const matches = [9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ""].map((digit) => `timer 1234${digit}`);
  await becomes(() => tab.column("Timers", "name"), matches);
});

test("hostile names stay text, on the screen, in the URL and in CSV", async (t) => {
  const spell = (name) => `=<img src=x onerror="alert(1)"><b>${name}&lt;#,%'\\E\u202e`;
  const trace = written(t, game(SLOW, spell));
  const command = commandOn(trace);
  const { tab } = await view(t, [trace]);
  const shows = async (panel, ...names) => {
    await tab.open(panel);
    const text = () => tab.page.getByRole("tabpanel").textContent();
    for (const name of names)
      await eventually(async () => assert.ok((await text()).includes(spell(name)), name));
    assert.equal(await tab.page.locator("img, b").count(), 0);
  };
  await shows("Why", "load", "heap", "why", "need 170", "load (170)", "gc");
  await tab.pane("Frame").locator("button.card").first().click();
  await becomes(() => tab.view("timer"), spell("load"));
  await tab.page.reload();
  await shows("Timer", "load");
  await tab.button("Longest").click();
  await shows("Timer", "main", "need 170");
  await shows("Flame graph", "frame");
  await shows("Trace", "map", "cave", "game", "worker");
  await shows("Messages", "gc (40)");
  assert.equal(await tab.copied("Messages"), command.csv("messages"));
  await tab.page.getByLabel("Filter messages").fill(spell("gc (90)"));
  await becomes(() => tab.column("Messages", "text"), [spell("gc (90)")]);
  await shows("Timers", "physics");
  assert.equal(await tab.copied("Timers"), command.csv("stats"));

  const band = await tab.page.locator('.band[data-kind="track"]').first().boundingBox();
  const { x, width } = await tab.canvas("timeline").boundingBox();
  await tab.page.mouse.move(x + width / 2, band.y + 15);
  assert.ok((await tab.page.getByRole("tooltip").textContent()).includes(spell("frame")));
  assert.equal(await tab.page.locator("img, b").count(), 0);
});
