// Measures the viewer in headless Chromium, and prints the figures as JSON.
//
//     node viewer.mjs MEASUREMENT AMOUNT UNHITCH OPERAND...
//
// The operands are those of `unhitch view`. The browser is running before the command starts.
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium, startViewer } from "../viewer/tests/browser/launch.mjs";

const SCREEN = { width: 1920, height: 1080 };
const STRIP = 'canvas[data-canvas="strip"]';
const TIMELINE = 'canvas[data-canvas="timeline"]';
const PATIENCE_MS = 120_000;

/** Runs in the page before its own script. Times are nanoseconds on the wall clock. */
function watchDrawing() {
  window.wallNs = () => (performance.timeOrigin + performance.now()) * 1e6;
  window.onDrawn = { strip: () => (window.firstStripNs ??= wallNs()) };
  new MutationObserver((changes) => {
    for (const { dataset } of new Set(changes.map((change) => change.target)))
      if (dataset.drawn === "true") onDrawn[dataset.canvas]?.(dataset);
  }).observe(document, { subtree: true, attributeFilter: ["data-drawn"] });
}

async function settle(page) {
  await page.locator(`${TIMELINE}[data-drawn="true"]`).waitFor();
  await page.locator('[aria-label="Beside the typical frame"] table').waitFor();
}

async function open({ page, startedNs }) {
  await page.locator(`${STRIP}[data-drawn="true"]`).waitFor();
  const frames = Number(await page.locator(STRIP).getAttribute("data-frames"));
  return { frames, wall_ns: (await page.evaluate(() => window.firstStripNs)) - startedNs };
}

/** Turns the wheel, zooming between the whole trace and microseconds, and panning on the way. */
async function move({ page, amount }) {
  await settle(page);
  await page.keyboard.press("f");
  await settle(page);
  const turnWheel = async (canvas, turns) => {
    const { left, top, width } = canvas.getBoundingClientRect();
    const span = () => canvas.dataset.to - canvas.dataset.from;
    const whole = span();
    const times = [];
    let inward = true;
    for (let turn = 0; turn < turns; turn++) {
      inward = span() < 10_000 ? false : span() > whole / 2 ? true : inward;
      const toMiddle = Number(canvas.dataset.from) + span() / 2 < whole / 2 ? 1 : -1;
      const how =
        turn % 2 && span() < whole / 2
          ? { deltaX: (toMiddle * width) / 3 }
          : { deltaY: inward ? -1e6 : 1e6, ctrlKey: true };
      const before = `${canvas.dataset.from} ${canvas.dataset.to}`;
      const began = wallNs();
      await new Promise((done) => {
        onDrawn.timeline = ({ from, to }) => `${from} ${to}` !== before && done();
        const at = { clientX: left + width * 0.4, clientY: top + 100 };
        canvas.dispatchEvent(new WheelEvent("wheel", { ...at, ...how }));
      });
      times.push(wallNs() - began);
      // A pause, so that each turn is met at rest and at any phase of the screen's refresh.
      await new Promise((done) => setTimeout(done, 60 + ((turn * 7) % 17)));
    }
    return times;
  };
  return { times_ns: await page.locator(TIMELINE).evaluate(turnWheel, amount) };
}

/** In the page: the main thread's time for each frame of the screen, painting included. */
function timeFrames() {
  const request = requestAnimationFrame;
  const { port1, port2 } = new MessageChannel();
  let began = null;
  window.frameTimes = [];
  port2.onmessage = () => {
    frameTimes.push(wallNs() - began);
    began = null;
  };
  window.requestAnimationFrame = (draw) =>
    request((now) => {
      if (began === null) port1.postMessage(null);
      began ??= wallNs();
      draw(now);
    });
}

async function drag({ page, amount }) {
  await settle(page);
  const { x, y, width } = await page.locator(TIMELINE).boundingBox();
  await page.mouse.move(x + width / 2, y + 100);
  await page.keyboard.down("Shift");
  await page.mouse.down();
  await page.evaluate(timeFrames);
  for (let step = 1; step <= amount; step++)
    await page.mouse.move(x + width / 2 + (width / 3) * Math.sin(step / 20), y + 100);
  const tracks = await page.locator('.band[data-kind="track"]').count();
  return { tracks, times_ns: await page.evaluate(() => window.frameTimes) };
}

/** In a window that is tall enough to show every track at once. */
async function dragAll({ page, amount }) {
  const hidden = () => page.locator(".timeline").evaluate((t) => t.scrollHeight - t.clientHeight);
  await settle(page);
  while ((await hidden()) > 0) {
    const height = page.viewportSize().height + Math.max(await hidden(), 100);
    await page.setViewportSize({ ...SCREEN, height });
    await sleep(200);
    await settle(page);
  }
  return drag({ page, amount });
}

/** When the strip was drawn and with how many frames, and what the program printed. */
async function follow({ page, server }) {
  await page.evaluate(() => {
    window.drawings = [];
    onDrawn.strip = ({ frames }) => drawings.push([wallNs(), Number(frames)]);
  });
  const report = JSON.parse((await server.lines.next()).value);
  await page.locator('[data-status="ended"]').waitFor();
  await settle(page);
  return { report, drawings: await page.evaluate(() => window.drawings) };
}

/** The page's memory after a tenth of `amount` milliseconds, and after all of them. */
async function soak({ page, amount }) {
  const session = await page.context().newCDPSession(page);
  const sampleAfter = async (milliseconds) => {
    await sleep(milliseconds);
    await page.locator('[data-status="live"]').waitFor();
    await session.send("HeapProfiler.collectGarbage");
    const { usedSize, embedderHeapUsedSize = 0 } = await session.send("Runtime.getHeapUsage");
    return usedSize + embedderHeapUsedSize;
  };
  await settle(page);
  return { bytes: [await sampleAfter(amount / 10), await sampleAfter(amount * 0.9)] };
}

const [name, amount, command, ...operands] = process.argv.slice(2);
const measure = { open, move, drag, dragAll, follow, soak }[name];
const browser = await launchChromium();
let server;
try {
  const page = await browser.newPage({ viewport: SCREEN });
  const errors = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => errors.push(error));
  await page.addInitScript(watchDrawing);
  const startedNs = (performance.timeOrigin + performance.now()) * 1e6;
  server = await startViewer(command, operands);
  await page.goto(server.url, { waitUntil: "commit" });
  await page.locator(".app").waitFor();
  const figures = await measure({ page, server, startedNs, amount: Number(amount) });
  if (errors.length > 0) throw errors[0];
  console.log(JSON.stringify(figures));
} finally {
  await browser.close();
  await server?.stop();
}
