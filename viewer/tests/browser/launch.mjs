// Starts the system's Chromium, and `unhitch view`. The benchmark uses this too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const BROWSERS = ["chromium", "chromium-browser", "google-chrome"];

/** The flags that keep Chromium to this machine. */
export const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = BROWSERS.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("Chromium is not on PATH; install it, or set CHROMIUM");
  return executablePath;
}

export function launchChromium() {
  return chromium.launch({ executablePath: findChromium(), args: OFFLINE });
}

/**
 * Gives the viewer's `url`, the `lines` that the program prints after it, and `stop`, which ends
 * the command as Ctrl-C would and gives its exit status and what it said.
 */
export async function startViewer(command, operands) {
  const child = spawn(command, ["view", "--no-open", ...operands], { stdio: "pipe" });
  const closed = once(child, "close");
  let said = "";
  child.stderr.on("data", (text) => (said += text));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const { value: url } = await lines.next();
  const stop = async () => {
    child.kill("SIGINT");
    const [status] = await closed;
    return { status, said };
  };
  if (url === undefined) throw new Error(`unhitch view gave no URL: ${(await stop()).said}`);
  return { url, lines, stop };
}
