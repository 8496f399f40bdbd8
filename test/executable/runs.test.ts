import { cpSync } from "node:fs";
import { join } from "node:path";
import { isAlive } from "../support/extensions.ts";
import { REPOSITORY, test } from "../support/harness.ts";
import { processesUnder } from "../support/processes.ts";
import { jsonLines, listed, logOf, openRun, puppet, seen } from "./support.ts";

const event = "prompt.post_build";
const says = (word) =>
  `{ hook: ({ prompt_text }) => prompt_text === "crash" ? process.exit(1) : ({ prompt_text: "${word}" }) }`;

test.concurrent("an orchestrator drives the examples through a run, and follows it on the WebSocket", async ({
  box,
  expect,
}) => {
  for (const name of ["run-report", "closing-task", "executable-starter"]) {
    cpSync(join(REPOSITORY, "examples", name), box.path(`.extd/extensions/${name}`), { recursive: true });
  }
  box.write({ ".productize/tasks/shop/task_01.md": "---\nstatus: pending\ntitle: Café\n---\nBuild it.\n" });
  await box.start();
  await box.client.request("POST /v1/trust", { body: {} });
  const kinds = [];
  const stream = await box.client.events({ kinds: "run.*,hook.*" }, ({ kind }) => kinds.push(kind));
  const run = await openRun(box);

  let entries = [{ Name: "task_01.md" }];
  for (const _ of ["makes the task", "finds it there"]) {
    ({ entries } = (await run.fire("plan.post_discover", { workflow: "shop", entries })).payload);
    expect(entries).toMatchObject([{ Name: "task_01.md" }, { Name: "task_02.md", CodeFile: "task_02" }]);
  }
  expect(box.read(".productize/tasks/shop/_tasks.md")).toMatch(
    /\n\| 02 \| Check the finished work \| pending \| - \| task_01 \|\n$/,
  );
  const fired = await box.extctl("hook", event, "--run", run.id, { stdin: '{"prompt_text": "Go."}' });
  expect(JSON.parse(fired.stdout)).toMatchObject({
    run_id: run.id,
    prompt_text: expect.stringMatching(/^Go\.\n\nEnd your/),
  });
  await run.fire("job.post_execute", {
    job: { TaskTitle: "Café" },
    result: { status: "succeeded", duration_ms: 2000 },
  });
  await run.fire("tool.pre_call", { tool: "bash", input: {} });
  const record = await run.finish({ jobs_total: 1, jobs_succeeded: 1 });

  expect(box.read(`reports/${run.id}.md`)).toMatch(/succeeded\n.*\| Café \| succeeded \| 2 s \|.*shop\/task_02.md/s);
  expect(await logOf(box, "executable-starter")).toBe(`The run ${run.id} has ended: succeeded`);
  expect(await logOf(box, "closing-task")).toBe("");
  expect((await listed(box, "closing-task")).state).toBe("active");
  expect(record).toMatchObject({ status: "succeeded", mode: "external", summary: { jobs_succeeded: 1 } });
  expect(JSON.parse(box.read(join(record.folder, "run.json")))).toEqual(record);
  expect(JSON.parse(box.read(join(record.folder, "result.json")))).toEqual({ run_id: run.id, ...record.summary });
  expect(jsonLines(box.read(join(record.folder, "events.jsonl")))).toEqual(await run.events("*"));
  await expect
    .poll(() => kinds.filter((kind) => !kind.startsWith("hook.artifact.")))
    .toEqual([
      "run.started",
      "hook.plan.post_discover",
      "hook.plan.post_discover",
      `hook.${event}`,
      "hook.job.post_execute",
      "hook.tool.pre_call",
      "hook.run.pre_shutdown",
      "run.completed",
      "hook.run.post_shutdown",
    ]);
  stream.close();
  await expect(run.fire(event)).rejects.toMatchObject({ code: "conflict" });
  await expect(box.client.request("GET /v1/runs/:id", { params: { id: "no" } })).rejects.toMatchObject({
    code: "not_found",
  });
});

test.concurrent("a run keeps the version it began with, never starts files that were not trusted, and stops what is untrusted", async ({
  box,
  expect,
}) => {
  const manifest = { hooks: [{ event, required: true }], folder: ".extd/extensions" };
  puppet(box, "guard", manifest, says("old"));
  await box.start();
  expect((await (await openRun(box)).fire(event)).payload.prompt_text).toBe("");
  expect(seen(box, "guard")).toEqual([]);
  await box.client.request("POST /v1/trust", { body: {} });
  const bytecode = ".extd/extensions/guard/lib/__pycache__/rules.cpython-312.pyc";
  box.write({ [bytecode]: "unseen", ".extd/extensions/guard/debug.log": "started" });
  const first = await openRun(box);
  expect(await listed(box, "guard")).toMatchObject({ state: "active" });
  expect(box.exists(bytecode)).toBe(false);

  puppet(box, "guard", manifest, says("new"));
  const second = await openRun(box);
  expect(await second.fire(event)).toMatchObject({ cancelled: true, reason: expect.stringContaining("untrusted") });
  expect((await first.fire(event)).payload.prompt_text).toBe("old");
  await first.fire(event, { prompt_text: "crash" });
  expect((await first.fire(event)).reason).toContain("its files have changed");

  await box.client.request("POST /v1/trust", { body: {} });
  // The guard that it lacked joins it, so that nothing passes unchecked.
  expect((await second.fire(event)).payload.prompt_text).toBe("new");
  const third = await openRun(box);
  expect((await third.fire(event)).payload.prompt_text).toBe("new");

  await box.extctl("untrust", "guard");
  await expect.poll(() => seen(box, "guard").filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(await third.fire(event)).toMatchObject({ cancelled: true, reason: expect.stringContaining("untrusted") });
  await box.client.request("POST /v1/trust", { body: {} });
  expect((await third.fire(event)).payload.prompt_text).toBe("new");
  await box.client.request("POST /v1/extensions/:name/disable", { params: { name: "guard" } });
  expect(await third.fire(event)).toMatchObject({ cancelled: false, payload: { prompt_text: "" } });
  expect((await third.events("run.warning")).map(({ payload }) => payload.text)).toEqual([
    "guard is now untrusted, and was stopped.",
    "guard is now disabled, and was stopped.",
  ]);
});

test.concurrent("a hook outside any run starts its extensions for that one call", async ({ box, expect }) => {
  puppet(box, "wanted", { hooks: [event] }, says("hello"));
  puppet(box, "other", { hooks: ["job.pre_retry"] });
  await box.start();
  const { payload } = await box.client.request("POST /v1/hooks/:name", {
    params: { name: event },
    body: { payload: {} },
  });
  expect(payload.prompt_text).toBe("hello");
  expect(seen(box, "wanted")).toMatchObject([{ params: { runtime: { run_id: "" } } }, {}, { method: "shutdown" }]);
  expect(seen(box, "other")).toEqual([]);
  expect((await box.client.request("GET /v1/runs")).runs).toEqual([]);
});

test.concurrent("a run that its orchestrator abandons is cancelled", async ({ box, expect }) => {
  box.write({ "~/.extd/config.yml": "limits: { idleRunSeconds: 3 }" });
  puppet(
    box,
    "patient",
    { hooks: [{ event, timeout: "30s" }, "run.post_shutdown"] },
    `{ "${event}": () => sleep(3300) }`,
  );
  await box.start();
  const run = await openRun(box);
  await run.fire(event);
  await expect.poll(() => seen(box, "patient").at(-1)).toMatchObject({ params: { reason: "run_canceled" } });
  expect(await run.record()).toMatchObject({ status: "canceled", summary: { error: "Abandoned: no hook for 3 s." } });
  // Not while it was waiting for a hook, though.
  expect(await run.events(`hook.${event},run.cancelled`)).toMatchObject([
    { kind: `hook.${event}` },
    { kind: "run.cancelled" },
  ]);
  expect(seen(box, "patient").at(-2).params.payload.reason).toBe("canceled");
});

test.concurrent("closing a workspace or the daemon cancels its runs, and a daemon's death leaves them crashed", async ({
  box,
  expect,
}) => {
  puppet(box, "idle", {}, "{ handshake: () => { setInterval(() => {}, 1000) }, shutdown: () => process.exit() }");
  await box.start();
  const closed = await openRun(box);
  await box.client.request("POST /v1/workspaces/close");
  const stopped = await openRun(box);
  await box.extd("stop");
  expect(seen(box, "idle", "shutdown")).toHaveLength(2);

  const { pid } = await box.start();
  const killed = await openRun(box);
  process.kill(pid, "SIGKILL");
  await expect.poll(() => processesUnder(box.root)).toEqual([]);
  await box.start();
  expect((await box.client.request("GET /v1/runs")).runs).toMatchObject([
    { run_id: killed.id, status: "crashed" },
    { run_id: stopped.id, status: "canceled", summary: { error: "The daemon was stopped." } },
    { run_id: closed.id, status: "canceled", summary: { error: "Its workspace was closed." } },
  ]);
  expect(await killed.events("run.crashed")).toHaveLength(1);
});
