import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { scriptedAgent } from "../support/agent.ts";
import { openChat } from "../support/chat.ts";
import { asking, isAlive, moduleOf } from "../support/extensions.ts";
import { test } from "../support/harness.ts";
import { callJson, ERAS, mcpClient, plainServer, setOptions } from "../support/mcp.ts";
import { processesUnder } from "../support/processes.ts";
import { LENGTH, seeded, TIMEOUT, tell } from "./soak.ts";

const MIB = 2 ** 20;
const QUICK_ROUNDS = 4;
const PAUSE_MS = 1000;

/** How far each measure may rise, from the first quarter of the rounds after the warm-up to the last. */
const SLACK = { descriptors: 2, processes: 0, watches: 0, log: MIB / 4 };
/** These settle only once heaps, the journal and the write-ahead log have reached their working size. */
const SLACK_WHEN_WARM = { daemonMemory: 12 * MIB, hostMemory: 12 * MIB, database: MIB, cache: MIB / 4 };
const WARM_MINUTES = 10;

/** What is still reachable shows a leak that is too slow to stand out of the resident memory. */
const HEAP_SLACK = 1.5 * MIB;
const HEAP_PROBE = `process.on("SIGUSR2", () => {
  require("v8").setFlagsFromString("--expose-gc");
  require("vm").runInNewContext("gc")();
  require("fs").writeFileSync(process.env.HOME + "/heap", String(process.memoryUsage().heapUsed));
});`;

const script = (edit) =>
  moduleOf(`const ballast = Array.from({ length: 50_000 }, (_, index) => index + ${edit});
    const timer = setInterval(() => ballast.length, 1000);
    pi.events.on("ping", () => timer);
    pi.on("tool_call", () => undefined);
    pi.registerCommand("edit", { handler: () => "${edit}" });
    pi.registerCommand("host", { handler: () => String(process.pid) });
    pi.registerTool({ name: "echo", description: "Echoes", parameters: { type: "object" },
      execute: async (_, { text }) => (console.log(text), { content: [{ type: "text", text }] }) });`);

const bytesIn = (folder, wanted = /./) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => wanted.test(name))
    .reduce((sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0), 0);

const memoryOf = (pid) => 1024 * Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);

function watchesOf(pid) {
  return readdirSync(`/proc/${pid}/fdinfo`).reduce((sum, descriptor) => {
    try {
      return sum + readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, "utf8").split("inotify wd:").length - 1;
    } catch {
      // It was closed meanwhile.
      return sum;
    }
  }, 0);
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) / 2)];

test.runIf(process.platform === "linux")(
  "calls, reloads, crashes and reconnecting clients leave nothing growing",
  TIMEOUT,
  async ({ box }) => {
    const { pick } = seeded();
    const { say, call, states, reload } = asking(box.client);
    const restart = (name) => box.client.request("POST /v1/extensions/:name/restart", { params: { name } });
    const agent = scriptedAgent(box, async ({ call }) => call("echo", { text: "from the agent" }));
    box.write({
      "~/.extd/config.yml": { ...agent.settings, limits: { journalEvents: 2000 } },
      "~/.extd/extensions/edited.ts": script(0),
      "~/.extd/extensions/plain/.claude-plugin/plugin.json": {
        name: "plain",
        userConfig: { value: { type: "string", title: "Value", description: "Any", default: "0" } },
        mcpServers: { plain: plainServer({ VALUE: "${user_config.value}" }) },
      },
    });
    box.write({ "~/probe.cjs": HEAP_PROBE });
    box.env.NODE_OPTIONS = `--require ${JSON.stringify(box.path("~/probe.cjs"))}`;
    const { pid } = await box.start();
    let changes = 0;

    const everyRound = [
      async function calls() {
        for (let batch = 0; batch < 5; batch++) {
          const echoes = Array.from({ length: 5 }, () => call("echo", { text: "x".repeat(200) }));
          const [, ...results] = await Promise.all([callJson(box, "plain__count"), ...echoes]);
          expect(results.filter(({ isError }) => isError)).toEqual([]);
        }
      },
      async function save() {
        box.write({ "~/.extd/extensions/edited.ts": script(++changes) });
        await reload();
        expect(await say("/edit")).toBe(String(changes));
      },
      async function reconnect() {
        await using client = await mcpClient(box, { era: pick(ERAS) });
        await client.json("plain__whoami");
        for (const stream of [await box.client.events({}, () => {}), await box.client.attend({})]) stream.close();
      },
    ];
    const inTurn = [
      async function crashServer() {
        await callJson(box, "plain__crash").catch(() => {});
        // Without this, the fifth crash would be the last.
        await restart("plain");
      },
      async function changeOption() {
        await setOptions(box, "plain", { value: String(++changes) });
        expect((await callJson(box, "plain__whoami")).value).toBe(String(changes));
      },
      async function chat() {
        const { chat, say } = await openChat(box.client, {}, () => true);
        expect(await say("Go")).toContain("from the agent");
        chat.close();
        const [{ id }] = (await box.client.request("GET /v1/conversations")).conversations;
        await expect.poll(() => box.client.request("DELETE /v1/conversations/:id", { params: { id } })).toEqual({});
      },
    ];
    async function crashHost() {
      const host = Number(await say("/host"));
      process.kill(host, "SIGKILL");
      await expect.poll(() => isAlive(host)).toBe(false);
      await restart("edited");
    }

    const measure = async () => ({
      hostMemory: memoryOf(Number(await say("/host"))),
      daemonMemory: memoryOf(pid),
      descriptors: readdirSync(`/proc/${pid}/fd`).length,
      watches: watchesOf(pid),
      processes: processesUnder(box.root).length,
      log: bytesIn(box.paths.logs),
      database: bytesIn(box.paths.root, /^state\.db/),
      cache: bytesIn(box.paths.cache),
    });

    async function measureHeap() {
      box.write({ "~/heap": "" });
      process.kill(pid, "SIGUSR2");
      await expect.poll(() => box.read("~/heap")).not.toBe("");
      return Number(box.read("~/heap"));
    }

    const samples = [];
    let earlyHeap: number;
    let warmFrom: number;
    const began = performance.now();
    const progress = () => (LENGTH ? (performance.now() - began) / 60_000 / LENGTH : samples.length / QUICK_ROUNDS);
    while (progress() < 1) {
      // Five losses would end the host for good, and only one that lives long can show a leak.
      if ([0, 10, 20].includes(samples.length)) await crashHost();
      await inTurn[samples.length % inTurn.length]();
      for (const step of everyRound) await step();
      // V8 keeps compiling code that runs once a round for thousands of rounds, so the first third does not pause.
      if (LENGTH && earlyHeap) await sleep(PAUSE_MS);
      samples.push(await measure());
      if (!earlyHeap && progress() >= 1 / 3) [earlyHeap, warmFrom] = [await measureHeap(), samples.length - 1];
      if (samples.length % 25 === 1) tell(`round ${samples.length}: ${JSON.stringify(samples.at(-1))}`);
    }

    expect(await states()).toEqual({ edited: "active", plain: "active" });
    const lateHeap = await measureHeap();
    tell(`heap: ${earlyHeap} after a third, ${lateHeap} at the end`);
    if (LENGTH >= WARM_MINUTES) expect.soft(lateHeap, "heap").toBeLessThanOrEqual(earlyHeap + HEAP_SLACK);
    const warm = samples.slice(warmFrom);
    const quarter = Math.ceil(warm.length / 4);
    const typical = (some, key) => median(some.map((sample) => sample[key]));
    for (const [key, slack] of Object.entries({ ...SLACK, ...(LENGTH >= WARM_MINUTES && SLACK_WHEN_WARM) })) {
      const [early, late] = [typical(warm.slice(0, quarter), key), typical(warm.slice(-quarter), key)];
      tell(`${key}: ${early} in the first quarter, ${late} in the last, of ${warm.length} rounds after ${warmFrom}`);
      if (LENGTH) expect.soft(late, key).toBeLessThanOrEqual(early + slack);
      // With no pause, what is still ending has to be waited for.
      else await expect.poll(async () => (await measure())[key], { message: key }).toBeLessThanOrEqual(early + slack);
    }
  },
);
