// The memory page: on a recorded program, on one that runs, and on memtrace files.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { becomes, BUILD, commandOn, eventually, ROOT, scratchFile, view } from "./harness.mjs";
import { game, written } from "./scripted.mjs";

const SAMPLES = join(ROOT, "../shared/memtrace");
const skip = !existsSync(SAMPLES) && "the sample traces are not there";

/** What tests/programs/hoard.c does. */
const LEAK = { zone: "<b>remember</b>", bytes: 1000 };
const PEAK_BYTES = 20 * LEAK.bytes + 5000 + 2 ** 20;
const FRAMES = 80;

function compiled(t, name) {
  const program = scratchFile(t, name);
  const sources = [join(ROOT, `tests/programs/${name}.c`), join(BUILD, "libunhitch.a")];
  execFileSync("cc", [`-I${ROOT}/include`, ...sources, "-pthread", "-o", program]);
  return program;
}

function record(...words) {
  execFileSync(join(BUILD, "unhitch"), ["record", ...words], { stdio: "pipe" });
}

async function openRecorded(t, hash) {
  const trace = scratchFile(t, "hoard.unhitch");
  record("-o", trace, "--", compiled(t, "hoard"), String(FRAMES));
  return { ...(await view(t, [trace], hash)), command: commandOn(trace) };
}

const filters = (tab) => tab.page.locator(".filters .name").allTextContents();
const filterRow = (tab, name) => tab.page.getByRole("listitem", { name, exact: true });
const chart = (tab, index = 0) => tab.page.locator(".chart").nth(index);
const total = (tab, measure) => tab.page.locator(`.total[data-measure="${measure}"]`);

/** The highest value in a chart, or another of its data attributes. */
async function drawn(tab, key = "most", index = 0) {
  return Number(await chart(tab, index).locator("canvas").getAttribute(`data-${key}`));
}

/** Holds the totals, their errors and the table of sites against the command's text and JSON. */
async function checkFigures(tab, command, measure, options = []) {
  const text = command.text("memory", "--sort", measure, ...options);
  const { sites, growing } = command.json("memory", "--sort", measure, ...options);
  const lines = {
    peak: "live at the peak",
    live: "live at the end",
    allocated: "allocated",
    churn: "short-lived",
  };
  for (const [key, line] of Object.entries(lines)) {
    const [, figure] = new RegExp(`^${line}  +(.*?) in `, "m").exec(text);
    const shown = () => total(tab, key).locator(":scope > :last-child").textContent();
    await becomes(shown, figure.replace("+/-", "±"));
  }
  const copied = async (pane, key) => {
    const [keys, ...rows] = (await tab.copied(pane)).trimEnd().split("\n");
    const at = keys.split(",").indexOf(key) - keys.split(",").length;
    return rows.map((row) => Number(row.split(",").at(at)));
  };
  await becomes(async () => (await tab.column("Sites", "function"))[0], sites[0].function);
  await becomes(
    () => copied("Sites", "bytes"),
    sites.map((site) => site.bytes),
  );
  if (growing.length === 0) return;
  assert.deepEqual(
    await copied("Growing", "growth_bytes"),
    growing.map((site) => site.growth_bytes),
  );
}

test("the page has the command's figures, and shares its range with the timeline", async (t) => {
  const { tab, command } = await openRecorded(t);
  await tab.page.locator(".timeline").getByText("live bytes: pool").waitFor();
  await tab.button("Memory").click();
  await becomes(() => drawn(tab), PEAK_BYTES);
  assert.equal(await tab.heading("Sites"), "load holds the most at the peak");
  assert.equal(await tab.heading("Growing"), `${LEAK.zone} keeps growing, to 78.1 KiB`);
  await checkFigures(tab, command, "peak");
  for (const measure of ["live", "allocated", "churn", "count"]) {
    await total(tab, measure).click();
    await checkFigures(tab, command, measure);
  }

  await total(tab, "allocated").click();
  await tab.open("Flame graph");
  await tab.page.locator('.flame [aria-label="draw"]').click();
  await tab.button("Callers").click();
  await becomes(() => tab.column("Callers", "path"), ["draw", "frame"]);
  await becomes(() => tab.column("Callees", "bytes"), ["1.4 MiB", "1.0 MiB"]);
  await tab.open("Sizes and lifetimes");
  await becomes(() => tab.column("Sizes", "count"), ["80", "80", "1"]);

  await tab.open("Sites");
  const { x, y, width, height } = await chart(tab).locator("canvas").boundingBox();
  await tab.page.mouse.move(x + 0.3 * width, y + height / 2);
  await tab.page.mouse.down();
  await tab.page.mouse.move(x + 0.9 * width, y + height / 2);
  await tab.page.mouse.up();
  const [from, to] = (await tab.view("range")).split(",");
  await becomes(() => drawn(tab, "from"), Number(from));
  await total(tab, "change").click();
  await checkFigures(tab, command, "change", ["--from", `${from}ns`, "--to", `${to}ns`]);

  const chip = () => tab.page.locator(".scope button.chip").innerText();
  const range = await chip();
  await tab.button("Timeline").click();
  await tab.drawn("timeline");
  await tab.open("Timers");
  assert.equal(await chip(), range);
});

test("filters and charts are edited, and the URL holds them", async (t) => {
  const { tab, another } = await openRecorded(t, "#page=memory");
  const { page } = tab;
  const generated = ["load", LEAK.zone, "draw"];
  await becomes(() => filters(tab), generated);

  await tab.button("Add filter").click();
  await page.getByLabel("Clauses").fill("size >> 3");
  await page.getByRole("alert").getByText("The filter needs a size").waitFor();
  assert.ok(await tab.button("Save").isDisabled());
  await page.getByLabel("Clauses").fill("");
  await page.getByRole("button", { name: /^size >= 1KiB/ }).click();
  await page.keyboard.type("1000");
  await page.getByText(`Takes ${2 * FRAMES + 1} recorded allocations`).waitFor();
  await page.getByLabel("Name", { exact: true }).fill("load");
  await page.getByText("Another series has this name.").waitFor();
  await page.getByLabel("Name", { exact: true }).fill("large, & <i>");
  await tab.press("Enter");
  await becomes(() => filters(tab), ["large, & <i>", ...generated]);

  // It takes everything until another filter comes first.
  await tab.button("large, & <i>", chart(tab)).click();
  await becomes(() => drawn(tab), 0);
  await tab.button("Move up", filterRow(tab, "load")).click();
  await becomes(() => drawn(tab), 2 ** 20);
  await tab.button("Edit", filterRow(tab, "large, & <i>")).click();
  await page.getByLabel("Name", { exact: true }).fill("large");
  await tab.button("Save").click();
  await becomes(() => tab.button("large", chart(tab)).getAttribute("aria-pressed"), "false");
  await tab.button("Remove", filterRow(tab, "draw")).click();

  await tab.button("Add chart").click();
  await chart(tab, 1).getByLabel("Title").fill("Shares");
  await tab.press("Enter");
  await tab.button("Percent", chart(tab, 1)).click();
  await tab.button("Move up", chart(tab, 1)).click();
  const state = async (of) => ({
    filters: await filters(of),
    title: await chart(of).getByLabel("Title").inputValue(),
    most: [await drawn(of), await drawn(of, "most", 1)],
  });
  const edited = { filters: ["load", "large", LEAK.zone], title: "Shares", most: [100, 2 ** 20] };
  await becomes(() => state(tab), edited);
  await page.reload();
  await becomes(() => state(tab), edited);

  const second = await another(new URL(page.url()).hash);
  await second.button("Remove", chart(second)).click();
  await second.button("Keep the page to this", filterRow(second, LEAK.zone)).click();
  await becomes(() => second.column("Sites", "function"), [LEAK.zone]);
  await page.bringToFront();
  assert.deepEqual(await state(tab), edited);
  await page.goBack();
  await becomes(() => state(tab), { ...edited, title: "Live bytes", most: [2 ** 20, 100] });

  await page.goto(`${tab.url}#page=memory&filters=3,odd,weight,0`);
  await tab.pane("Charts").getByRole("alert").getByText("needs one of size").waitFor();
  await page.getByRole("combobox", { name: "Filters" }).selectOption("By function");
  await becomes(() => drawn(tab), PEAK_BYTES);
});

test("the page follows a running program", async (t) => {
  const operands = ["-o", scratchFile(t, "hoard.unhitch"), "--", compiled(t, "hoard"), "1000000"];
  const { tab } = await view(t, operands);
  await tab.drawn("timeline");
  await tab.button("Memory").click();
  await tab.pane("Growing").getByText("keeps growing").waitFor();
  const before = tab.asked.length;
  const live = () => total(tab, "live").innerText();
  const [end, bytes] = [await drawn(tab, "to"), await live()];
  await eventually(async () =>
    assert.ok((await drawn(tab, "to")) > end && (await live()) !== bytes),
  );
  const unseen = tab.asked.slice(before).filter(({ pathname }) => /(sheet|marks)$/.test(pathname));
  assert.deepEqual(unseen, []);
  await tab.press("Space");
  await tab.page.getByText("Paused, still recording").waitFor();
  await tab.button("Timeline").click();
  await tab.drawn("timeline");
});

test("an unchanged allocator's blocks go by their stacks, or by their zones", async (t) => {
  const trace = scratchFile(t, "zoned.unhitch");
  record("--memory=exact", "-o", trace, "--", compiled(t, "zoned_malloc"));
  const { tab } = await view(t, [trace], "#page=memory&measure=allocated");
  await checkFigures(tab, commandOn(trace), "allocated");
  await tab.page.getByLabel("Zones for stacks").check();
  await checkFigures(tab, commandOn(trace), "allocated", ["--zones"]);
  assert.equal(await tab.heading("Sites"), "load allocates the most");
});

test("a trace without allocations offers no such page", async (t) => {
  const { tab } = await view(t, [written(t, game())], "#page=memory");
  await tab.page.getByText("unhitch record --memory").waitFor();
  await tab.button("Timeline").click();
  await tab.drawn("timeline");
  assert.equal(await tab.button("Memory").count(), 0);
});

test("a memtrace file opens on its leak", { skip }, async (t) => {
  const trace = join(SAMPLES, "v2_leak.ctf");
  const command = commandOn(trace);
  const { tab } = await view(t, [trace]);
  await checkFigures(tab, command, "peak");
  assert.match(await tab.heading("Growing"), /^Stdlib__Bytes.make keeps growing/);

  await tab.row("Growing", 0).hover();
  await tab.button("Hide", tab.row("Growing", 0)).click();
  await checkFigures(tab, command, "peak", ["--filter", "hide = Stdlib__Bytes.make"]);

  await tab.row("Sites", 0).hover();
  await tab.button("Chart", tab.row("Sites", 0)).click();
  await becomes(async () => (await filters(tab))[0], "Jobs.burst.(fun) jobs.ml:19");
  await chart(tab)
    .locator(".legend button")
    .first()
    .click({ modifiers: ["Shift"] });
  await becomes(() => drawn(tab), command.json("memory", "--sort", "peak").sites[0].bytes);
});

test("stacks of 10,000 frames are cut short in the flame graph", { skip }, async (t) => {
  const trace = join(SAMPLES, "v1_lists_and_sets.ctf");
  const { tab } = await view(t, [trace], "#table=flame&measure=allocated");
  await tab.pane("Flame graph").getByText("to depth 200").waitFor();
  await tab.open("Callers and callees");
  await tab.row("Callers", 0).waitFor();
});
