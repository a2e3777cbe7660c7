// A tour of every panel and key, on any trace, which holds the screen against the command line.
import assert from "node:assert/strict";
import { becomes, eventually } from "./harness.mjs";

const FIGURES = ["total", "min", "max", "mean", "median"];
const STATS_KEYS = [
  "count",
  ...["incl", "excl"].flatMap((k) => FIGURES.map((f) => `${k}_${f}_ns`)),
];

/** The command's text, as lines of cells. */
function cellsOf(text) {
  return text.split("\n").map((line) => line.trim().split(/ {2,}/));
}

function end({ start_ns, duration_ns }) {
  return start_ns + duration_ns;
}

/** `options` are those that say the page's selection to the command. */
export async function checkTimers(tab, command, ...options) {
  const lines = cellsOf(command.text("stats", "--top", 10, ...options)).slice(4, 14);
  const expected = lines
    .filter((cells) => cells.length > STATS_KEYS.length)
    .map((cells) => [...cells.slice(0, STATS_KEYS.length), cells.at(-1)]);
  assert.ok(expected.length > 0);
  const shown = async () =>
    (await tab.rows("Timers"))
      .slice(0, 10)
      .map((row) => [...STATS_KEYS, "name"].map((k) => row[k]));
  await becomes(shown, expected);
  assert.equal(await tab.copied("Timers"), command.csv("stats", ...options));
}

export async function checkDistribution(tab, pane, text) {
  const told = Object.fromEntries(cellsOf(text).filter((cells) => cells.length === 2));
  const { shortest: min, longest: max } = told;
  const same = ["median", "mean", "90%", "95%", "99%", "99.9%"].map((name) => [name, told[name]]);
  await becomes(() => tab.facts(pane), { min, max, ...Object.fromEntries(same) });

  const buckets = [...text.matchAll(/^ *([\d.]+ \w+) +([\d.]+ \w+) +([\d,]+)(?: +#*)?$/gm)];
  const titles = await tab
    .pane(pane)
    .locator(".histogram li")
    .evaluateAll((bars) => bars.map((bar) => bar.title.replace(/ [a-z]+ from/, " from")));
  assert.deepEqual(
    titles,
    buckets.map(([, from, to, count]) => `${count} from ${from} to ${to}`),
  );
}

async function checkTimer(tab, command, timer, series) {
  await tab.open("Timers");
  await tab.page.getByLabel("Filter timers").fill(timer);
  const index = await eventually(async () => {
    const names = await tab.column("Timers", "name");
    assert.ok(names.includes(timer) && names.every((name) => name.match(new RegExp(timer, "i"))));
    return names.indexOf(timer);
  });
  await tab.row("Timers", index).dblclick();
  await checkDistribution(tab, "Distribution", command.text("find", "--timer", timer));

  for (const pane of ["Callees", "Callers"]) {
    await tab.button(pane).click();
    const expected = command.csv(pane.toLowerCase(), "--timer", timer, "--top", 1000);
    assert.equal(await tab.copied(pane), expected);
  }
  const frames = series.slice(0, 2);
  assert.equal(
    await tab.copied("By frame"),
    command.csv("find", "--timer", timer, "--by", "frame", ...frames),
  );

  await tab.button("Longest").click();
  await tab.row("Longest", 0).click();
  const [longest] = command.json("find", "--timer", timer, "--top", 1).instances;
  await tab.fits(longest.start_ns, longest.start_ns + longest.incl_ns);
}

async function checkWhy(tab, command, series) {
  await tab.open("Why");
  const { spikes, clusters } = command.json("spikes", ...series);
  const [summary] = command.text("spikes", ...series).match(/^[\d,]+ spikes? in .*/m);
  await becomes(() => tab.heading("Spikes"), summary.replace(/ of '.*(, .* lost).*/, "$1"));
  assert.deepEqual(
    await tab.page.locator(".clusters .card").evaluateAll((all) => all.map((card) => card.title)),
    clusters.slice(0, 50).map((cluster) => `Go to the worst of them, frame ${cluster.worst_frame}`),
  );

  const [worst] = spikes;
  const told = command.text("spikes", "--index", worst.frame, ...series);
  await becomes(() => tab.heading("Frame"), told.split("\n")[0].replace(/ at [\d.]+ s/, ""));
  assert.deepEqual(
    await tab.pane("Frame").locator(".excess").allTextContents(),
    told
      .match(/^ *\+[\d.]+ \w+/gm)
      .slice(0, worst.causes.length)
      .map((text) => text.trim()),
  );
  assert.equal(
    await tab.copied("Beside the typical frame"),
    command.csv("spikes", "--index", worst.frame, "--top", 2000, ...series),
  );
  await tab.pane("Frame").locator("button.card").first().click();
  await tab.fits(worst.causes[0].from_ns, worst.causes[0].to_ns);
}

async function checkFlame(tab, command) {
  await tab.open("Flame graph");
  const options = ["--top", 3000, "--depth", 200];
  assert.equal(await tab.copied("Flame graph"), command.csv("tree", ...options));

  const { total_ns, nodes } = command.json("tree", ...options);
  const [all, root, child] = [0, 1, 2].map((i) => tab.page.locator(".flame button").nth(i));
  const share = async (box) => (await box.boundingBox()).width / (await all.boundingBox()).width;
  const hasShare = (box, expected) =>
    eventually(async () => assert.ok(Math.abs((await share(box)) - expected) < 0.002));
  await hasShare(root, nodes[0].incl_ns / total_ns);
  await root.click();
  await hasShare(root, 1);
  if (nodes[1].path.length === 2) await hasShare(child, nodes[1].incl_ns / nodes[0].incl_ns);
  await all.click();
  await hasShare(root, nodes[0].incl_ns / total_ns);
}

async function checkMessages(tab, command, series) {
  await tab.open("Messages");
  const options = ["--top", 20_000, ...series.slice(0, 2)];
  const [first] = command.json("messages", ...options).messages;
  if (!first) return tab.page.getByText("No messages are here.").waitFor();
  assert.equal(await tab.copied("Messages"), command.csv("messages", ...options));
  assert.equal((await tab.column("Messages", "text"))[0], first.text);
}

async function checkTrace(tab, command) {
  await tab.open("Trace");
  const told = Object.fromEntries(cellsOf(command.text("info").split("\n\n")[0]));
  const names = ["zones", "frames", "duration", "complete", "lost events", "anomalies", "source"];
  const picked = (facts) => names.map((name) => facts[name]);
  await becomes(async () => picked(await tab.facts("Overview")), picked(told));
  const shown = await tab.column("Tracks", "name");
  const tracks = command.json("info").tracks.map((track) => track.name);
  assert.deepEqual(shown, tracks.slice(0, Math.max(shown.length, 1)));
}

/** `series` are the options that choose the page's frames, among which there must be a spike. */
export async function checkPanels(tab, command, timer, series = []) {
  await checkWhy(tab, command, series);
  await tab.open("Timers");
  await checkTimers(tab, command);
  await checkTimer(tab, command, timer, series);
  await checkFlame(tab, command);
  await checkMessages(tab, command, series);
  await checkTrace(tab, command);
}

async function checkFrameKeys(tab, command, series) {
  const { spikes } = command.json("spikes", ...series);
  const { frames } = command.json("frames", ...series);
  const goes = async (key, frame) => {
    await tab.press(key);
    await becomes(() => tab.view("frame"), String(frame));
    await eventually(async () => assert.match(await tab.heading("Frame"), RegExp(` ${frame} `)));
  };
  const [worst] = spikes;
  const inTime = spikes.map((spike) => spike.frame).sort((a, b) => a - b);
  const [away, back, by] = worst.frame > 0 ? ["h", "l", -1] : ["l", "h", 1];
  await goes("1", worst.frame);
  await goes(away, worst.frame + by);
  await goes(back, worst.frame);
  await goes("n", inTime.find((frame) => frame > worst.frame) ?? inTime[0]);
  await goes("Shift+N", worst.frame);
  return tab.fits(worst.start_ns - worst.late_ns, end(frames[worst.frame]));
}

async function checkMovingKeys(tab, fitted) {
  const moves = async (key, isRight) => {
    const before = await tab.drawn("timeline");
    await tab.press(key);
    await eventually(async () => assert.ok(isRight(await tab.drawn("timeline"), before), key));
  };
  const asLong = (a, b) => Math.abs(a.length - b.length) <= 2;
  await moves("w", (now, before) => now.length < before.length);
  await moves("d", (now, before) => now.from > before.from && asLong(now, before));
  await moves("a", (now, before) => now.from < before.from && asLong(now, before));
  await moves("s", (now, before) => now.length > before.length);
  await moves("w", (now, before) => now.length < before.length);
  await moves("f", (now) => asLong(now, fitted));
}

export async function checkKeys(tab, command, timer, series = []) {
  await tab.open("Why");
  await checkMovingKeys(tab, await checkFrameKeys(tab, command, series));

  await tab.press("/");
  await tab.page.keyboard.type(timer);
  const [count] = command.text("find", "--match", `(?i)${timer}`, "--gpu").match(/^[\d,]+ zones?/);
  await becomes(() => tab.page.getByLabel("Matches").innerText(), count);
  await tab.press("Escape");
  await becomes(() => tab.view("search"), null);

  await tab.press("?");
  const keys = await tab.page.getByRole("dialog", { name: "Keys" }).locator("kbd").allInnerTexts();
  for (const key of ["Space", ..."HL1NADWSF/?"]) assert.ok(keys.includes(key), key);
  await tab.press("Escape");
  await tab.page.getByRole("dialog").waitFor({ state: "detached" });
}
