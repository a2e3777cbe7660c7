// Measures the viewer in headless Chromium, and prints the figures as JSON.
//
//     node viewer.mjs MEASUREMENT AMOUNT UNHITCH OPERAND...
//
// The operands are those of `unhitch view`. The browser is running before the command starts.
import { setTimeout as sleep } from "node:timers/promises";
import { startViewer } from "../viewer/tests/browser/launch.mjs";
import { startChromium } from "./chromium.mjs";

const SCREEN = { width: 1920, height: 1080 };
const STRIP = 'canvas[data-canvas="strip"]';
const TIMELINE = 'canvas[data-canvas="timeline"]';
const SHIFT = 8;

/** Runs in the page before its own script. Times are nanoseconds on the wall clock. */
function watchDrawing() {
  window.wallNs = () => (performance.timeOrigin + performance.now()) * 1e6;
  window.errors = [];
  addEventListener("error", ({ message }) => errors.push(message));
  addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));
  window.onDrawn = { strip: () => (window.firstStripNs ??= wallNs()) };
  new MutationObserver((changes) => {
    for (const { dataset } of new Set(changes.map((change) => change.target)))
      if (dataset.drawn === "true") onDrawn[dataset.canvas]?.(dataset);
  }).observe(document, { subtree: true, attributeFilter: ["data-drawn"] });
}

async function settle(page) {
  await page.waitFor(`${TIMELINE}[data-drawn="true"]`);
  await page.waitFor('[aria-label="Beside the typical frame"] table');
}

async function open({ page, startedNs }) {
  await page.waitFor(`${STRIP}[data-drawn="true"]`);
  const frames = await page.run((strip) => document.querySelector(strip).dataset.frames, STRIP);
  return { frames: Number(frames), wall_ns: (await page.run(() => firstStripNs)) - startedNs };
}

/** Turns the wheel, zooming between the whole trace and microseconds, and panning on the way. */
async function move({ page, amount }) {
  await settle(page);
  for (const type of ["keyDown", "keyUp"])
    await page.send("Input.dispatchKeyEvent", { type, key: "f", code: "KeyF" });
  await settle(page);
  const turnWheel = async (selector, turns) => {
    const canvas = document.querySelector(selector);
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
  return { times_ns: await page.run(turnWheel, TIMELINE, amount) };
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
  const boxOf = (selector) => document.querySelector(selector).getBoundingClientRect().toJSON();
  const { x, y, width } = await page.run(boxOf, TIMELINE);
  const held = { y: y + 100, button: "left", buttons: 1, modifiers: SHIFT };
  const mouse = (type, share) =>
    page.send("Input.dispatchMouseEvent", { ...held, type, x: x + width * share });
  await mouse("mousePressed", 1 / 2);
  await page.run(timeFrames);
  for (let step = 1; step <= amount; step++)
    await mouse("mouseMoved", 1 / 2 + Math.sin(step / 20) / 3);
  const tracks = await page.run(() => document.querySelectorAll('.band[data-kind="track"]').length);
  return { tracks, times_ns: await page.run(() => frameTimes) };
}

/** In a window that is tall enough to show every track at once. */
async function dragAll({ page, amount }) {
  const hidden = () => {
    const { scrollHeight, clientHeight } = document.querySelector(".timeline");
    return scrollHeight - clientHeight;
  };
  await settle(page);
  for (let { height } = SCREEN, more; (more = await page.run(hidden)) > 0;) {
    await page.resize({ ...SCREEN, height: (height += Math.max(more, 100)) });
    await sleep(200);
    await settle(page);
  }
  return drag({ page, amount });
}

/** When the strip was drawn and with how many frames, and what the program printed. */
async function follow({ page, server }) {
  await page.run(() => {
    window.drawings = [];
    onDrawn.strip = ({ frames }) => drawings.push([wallNs(), Number(frames)]);
  });
  const report = JSON.parse((await server.lines.next()).value);
  await page.waitFor('[data-status="ended"]');
  await settle(page);
  return { report, drawings: await page.run(() => drawings) };
}

/** The page's memory after a tenth of `amount` milliseconds, and after all of them. */
async function soak({ page, amount }) {
  const sampleAfter = async (milliseconds) => {
    await sleep(milliseconds);
    await page.waitFor('[data-status="live"]');
    await page.send("HeapProfiler.collectGarbage");
    const heap = await page.send("Runtime.getHeapUsage");
    return heap.usedSize + heap.embedderHeapUsedSize + heap.backingStorageSize;
  };
  await settle(page);
  return { bytes: [await sampleAfter(amount / 10), await sampleAfter(amount * 0.9)] };
}

const [name, amount, command, ...operands] = process.argv.slice(2);
const measure = { open, move, drag, dragAll, follow, soak }[name];
const page = await startChromium();
let server;
try {
  await page.resize(SCREEN);
  await page.send("Page.addScriptToEvaluateOnNewDocument", { source: `(${watchDrawing})()` });
  const startedNs = (performance.timeOrigin + performance.now()) * 1e6;
  server = await startViewer(command, operands);
  await page.send("Page.navigate", { url: server.url });
  await page.waitFor(".app");
  const figures = await measure({ page, server, startedNs, amount: Number(amount) });
  const [error] = await page.run(() => errors);
  if (error) throw new Error(error);
  console.log(JSON.stringify(figures));
} finally {
  await page.close();
  await server?.stop();
}
