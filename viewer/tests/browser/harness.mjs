// A page of the viewer, and the command line to hold it against.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium, startViewer } from "./launch.mjs";

/** Only a failing test waits this long. */
const PATIENCE_MS = 40_000;
const RETRY_MS = 50;

export const ROOT = resolve(import.meta.dirname, "../../..");
export const BUILD = resolve(ROOT, process.env.UNHITCH_BUILD ?? "build");
const COMMAND = join(BUILD, "unhitch");

/** The path of a file that is removed when the test is over. */
export function scratchFile(t, name) {
  const folder = mkdtempSync(join(tmpdir(), "unhitch-browser-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return join(folder, name);
}

/** The command line on one trace. */
export function commandOn(trace) {
  const text = (query, ...options) =>
    execFileSync(COMMAND, [query, trace, ...options.map(String)], {
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: Infinity,
    });
  return {
    text,
    csv: (...words) => text(...words, "--format", "csv"),
    json: (...words) => JSON.parse(text(...words, "--format", "json")),
  };
}

/** Tries until the check passes, and gives its result. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}

export function becomes(read, expected) {
  return eventually(async () => assert.deepEqual(await read(), expected));
}

class Tab {
  /** What reached the console as an error, and requests to anywhere but the server. */
  errors = [];
  /** The queries that were sent, as URLs. */
  asked = [];

  constructor(page, url) {
    this.page = page;
    this.url = url;
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on("console", (message) => {
      if (message.type() === "error")
        this.errors.push(`${message.text()} ${message.location().url}`);
    });
    page.on("request", (request) => {
      const address = request.url();
      if (!address.startsWith(url)) this.errors.push(`a request to ${address}`);
      else if (address.startsWith(`${url}api/`)) this.asked.push(new URL(address));
    });
  }

  async open(panel) {
    await this.page.getByRole("tab", { name: new RegExp(`^${panel}( |$)`) }).click();
    await this.page.getByRole("tabpanel", { name: panel, exact: true }).waitFor();
  }

  pane(name) {
    return this.page.locator(`.pane[aria-label="${name}"]`);
  }

  heading(pane) {
    return this.pane(pane).locator("h2").innerText();
  }

  button(name, within = this.page) {
    return within.getByRole("button", { name, exact: true });
  }

  press(key) {
    return this.page.keyboard.press(key);
  }

  /** A part of the view, as the URL has it. */
  async view(key) {
    return new URLSearchParams(await this.page.evaluate(() => location.hash.slice(1))).get(key);
  }

  /** The rows that a pane's table has made, each as its texts by the keys of their columns. */
  rows(pane) {
    return this.pane(pane)
      .locator("tr[aria-rowindex]")
      .evaluateAll((rows) =>
        rows.map((row) =>
          Object.fromEntries(
            [...row.cells].map((cell) => [
              cell.dataset.key,
              (cell.querySelector(".name") ?? cell).textContent,
            ]),
          ),
        ),
      );
  }

  async column(pane, key) {
    return (await this.rows(pane)).map((row) => row[key]);
  }

  row(pane, index) {
    return this.pane(pane).locator(`tr[aria-rowindex="${index + 1}"]`);
  }

  async facts(pane) {
    const texts = await this.pane(pane).locator("dt, dd").allTextContents();
    return Object.fromEntries(texts.flatMap((text, i) => (i % 2 ? [[texts[i - 1], text]] : [])));
  }

  async copied(pane) {
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.pane(pane).locator("header .copy").click();
    return eventually(async () => {
      const text = await this.page.evaluate(() => navigator.clipboard.readText());
      assert.ok(text, "nothing was copied");
      return text;
    });
  }

  canvas(name) {
    return this.page.locator(`canvas[data-canvas="${name}"]`);
  }

  /** What the timeline or the strip shows, once it has drawn all of it. */
  async drawn(name) {
    const data = await eventually(async () => {
      const found = await this.canvas(name).evaluate((canvas) => ({ ...canvas.dataset }));
      assert.equal(found.drawn, "true", `the ${name} is not drawn`);
      return found;
    });
    const [from, to] = [Number(data.from), Number(data.to)];
    return { from, to, length: to - from, frames: Number(data.frames), span: Number(data.span) };
  }

  /** Waits until the timeline shows an interval, and not much beside. */
  fits(from, to) {
    return eventually(async () => {
      const shown = await this.drawn("timeline");
      const fine = shown.from <= from && shown.to >= to && shown.length < 2 * (to - from);
      assert.ok(fine, `${shown.from} to ${shown.to} does not fit ${from} to ${to}`);
      return shown;
    });
  }
}

/** Runs `unhitch view` and opens its page. The test fails if the console shows an error. */
export async function view(t, operands, hash = "") {
  const browser = await launchChromium();
  const tabs = [];
  let server;
  t.after(async () => {
    const errors = tabs.flatMap((tab) => tab.errors);
    await browser.close();
    const ended = await server?.stop();
    assert.deepEqual(errors, []);
    assert.equal(ended?.status ?? 0, 0, ended?.said);
  });
  server = await startViewer(COMMAND, operands);
  const context = await browser.newContext({
    viewport: { width: 1366, height: 768 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const another = async (start = "") => {
    const tab = new Tab(await context.newPage(), server.url);
    tabs.push(tab);
    await tab.page.goto(server.url + start);
    return tab;
  };
  return { tab: await another(hash), another, server };
}
