// Headless Chromium with one page, driven through a pipe by the DevTools protocol.
//
// A test driver would have the page report each request, and keep a record of it. That costs a live
// view as much time as its own work, and memory that grows without end.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findChromium, OFFLINE } from "../viewer/tests/browser/launch.mjs";

const PATIENCE_MS = 120_000;
const RETRY_MS = 100;
const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--no-sandbox", // which does not start as root
  "--no-first-run",
  "--disable-dev-shm-usage",
  "--disable-extensions",
  "--disable-field-trial-config",
  "--hide-scrollbars",
  ...OFFLINE,
];

class Browser {
  #child;
  #closed;
  #folder;
  #session;
  #waiting = new Map();
  #sent = 0;

  constructor(folder) {
    this.#folder = folder;
    const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
    const words = [...FLAGS, `--user-data-dir=${folder}`, "about:blank"];
    this.#child = spawn(findChromium(), words, { stdio });
    this.#closed = once(this.#child, "close");
    let unread = "";
    this.#child.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const message of messages.map(JSON.parse)) this.#waiting.get(message.id)?.(message);
    });
  }

  async attach() {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
    this.#session = sessionId;
    await this.send("Page.enable");
  }

  /** To the page, once there is one. */
  async send(method, params = {}) {
    const id = ++this.#sent;
    const reply = new Promise((resolve) => this.#waiting.set(id, resolve));
    this.#child.stdio[3].write(
      `${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`,
    );
    const ended = this.#closed.then(() => ({ error: { message: "Chromium has ended" } }));
    const { result, error } = await Promise.race([reply, ended]);
    this.#waiting.delete(id);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** Runs a function in the page. Its arguments and its result go as JSON. */
  async run(work, ...values) {
    const expression = `(${work})(...${JSON.stringify(values)})`;
    const options = { expression, awaitPromise: true, returnByValue: true };
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", options);
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  async waitFor(selector) {
    const deadline = Date.now() + PATIENCE_MS;
    while (!(await this.run((wanted) => document.querySelector(wanted) !== null, selector))) {
      if (Date.now() > deadline) throw new Error(`the page has no ${selector}`);
      await sleep(RETRY_MS);
    }
  }

  resize({ width, height }) {
    const metrics = { width, height, deviceScaleFactor: 1, mobile: false };
    return this.send("Emulation.setDeviceMetricsOverride", metrics);
  }

  async close() {
    this.#child.stdio[3].end();
    await this.#closed;
    await rm(this.#folder, { recursive: true, maxRetries: 5 });
  }
}

export async function startChromium() {
  const browser = new Browser(await mkdtemp(join(tmpdir(), "unhitch-bench-")));
  await browser.attach();
  return browser;
}
