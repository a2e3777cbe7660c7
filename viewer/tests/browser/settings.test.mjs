// Changing the settings of the robot, which the viewer has attached to.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { becomes, BUILD, scratchFile, view } from "./harness.mjs";

async function startRobot(t) {
  const env = { ...process.env, UNHITCH_LISTEN: "0" };
  const robot = spawn(join(BUILD, "unhitch-robot"), ["600"], { env });
  t.after(() => robot.kill());
  const [said] = await once(robot.stderr, "data");
  const [, port] = /listening on port (\d+)/.exec(said);
  const set = (...words) =>
    JSON.parse(
      execFileSync(join(BUILD, "unhitch"), ["set", port, "--format", "json", ...words], {
        stdio: "pipe",
      }),
    );
  return { robot, port, set };
}

test("the popover changes a program's settings for as long as it runs", async (t) => {
  const { robot, port, set } = await startRobot(t);
  const odd = "<b>a&b=c</b>";
  set("--off", odd, "--budget", "tick=5");
  const { tab } = await view(t, ["-o", scratchFile(t, "robot.unhitch"), "--attach", port]);
  const opener = tab.button("Settings of the program");
  await opener.click();
  const popover = tab.page.getByRole("dialog", { name: "Settings of the program" });
  const enter = async (label, text) => {
    await popover.getByLabel(label).fill(text);
    await tab.press("Enter");
  };
  await becomes(() => popover.getByLabel("tick").inputValue(), "5");

  await enter("tick", "0.5");
  await enter("Minimum duration", "250us");
  await enter("One frame in every", "1000");
  await popover.getByLabel(odd).click();
  await popover.getByLabel("Frames over budget").click();
  await becomes(() => set().log_over_budget, false);
  const { budgets, categories, min_duration_ns, log_every } = set();
  assert.deepEqual(budgets, [{ name: "tick", budget_ns: 500_000 }]);
  assert.deepEqual(
    [categories[0], min_duration_ns, log_every],
    [{ name: odd, on: true }, 250_000, 1000],
  );
  await becomes(() => popover.getByLabel("Minimum duration").inputValue(), "0.25");

  await enter("tick", "soon");
  assert.match(await popover.getByRole("alert").innerText(), /needs milliseconds/);
  assert.equal(await popover.getByLabel("tick").inputValue(), "0.5");
  tab.errors = tab.errors.filter((error) => !error.includes("status of 400"));
  await enter("tick", "");
  await becomes(() => set().budgets[0].budget_ns, null);

  await tab.press("Escape");
  await popover.waitFor({ state: "hidden" });
  robot.kill();
  await opener.waitFor({ state: "detached" });
  assert.match(await tab.page.locator(".live-status").innerText(), /connection .* lost/);
});
