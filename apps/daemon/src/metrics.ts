import type { LiveEvent } from "@extd/core/state/journal";
import type { EventPayloads } from "@extd/protocol/api/events";
import { VERSION } from "@extd/protocol/version";
import type { Services } from "./services.ts";

const BUCKET_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60];

type Labels = Record<string, string>;
type Sample = [labels: Labels, value: number, suffix?: string];

/** Counts by a fixed list of labels. */
class Counter {
  readonly #samples = new Map<string, Sample>();

  add(labels: Labels): void {
    const key = Object.values(labels).join("\0");
    const sample = this.#samples.get(key);
    if (sample) sample[1]++;
    else this.#samples.set(key, [labels, 1]);
  }

  samples(): Sample[] {
    return [...this.#samples.values()];
  }
}

/** Prometheus metrics. They are counted from the journal's batches, so a call does no work for them. */
export class Metrics {
  readonly #events = new Counter();
  readonly #calls = new Counter();
  readonly #hookOutcomes = new Counter();
  readonly #extensionChanges = new Counter();
  readonly #serverChanges = new Counter();
  readonly #durations = new Map<string, { within: number[]; count: number; sum: number }>();

  constructor(private readonly services: Services) {
    services.journal.subscribe((events) => {
      for (const event of events) this.#count(event);
    });
  }

  /** In the text format 0.0.4. It opens no workspace and keeps none from going idle. */
  render(): string {
    const { database, journal, workspaces } = this.services;
    // This also delivers the events that are still waiting for their batch.
    journal.head();
    const open = JSON.stringify(workspaces.list().flatMap(({ open, path }) => (open ? path : [])));
    const tally = (sql: string, ...values: string[]): Sample[] =>
      database
        .prepare<string[], Labels & { total: never }>(sql)
        .all(...values)
        .map(({ total, ...labels }) => [labels, total]);
    const extensions = tally(
      `SELECT state, count(*) AS total FROM extensions
        WHERE layer != 'builtin' AND workspace IN (SELECT value FROM json_each(?)) GROUP BY state`,
      open,
    );
    const children = tally("SELECT kind, count(*) AS total FROM processes GROUP BY kind");
    const { rss, heapUsed } = process.memoryUsage();
    const { user, system } = process.cpuUsage();
    return [
      family("extd_build_info", "gauge", "The daemon's version.", [[{ version: VERSION }, 1]]),
      family("extd_open_workspaces", "gauge", "Workspaces that are open.", JSON.parse(open).length),
      family("extd_extensions", "gauge", "Extensions, once for each open workspace that has them.", extensions),
      family("extd_child_processes", "gauge", "Running children of the daemon.", children),
      family("extd_tool_calls_total", "counter", "Tool calls that have ended.", this.#calls.samples()),
      family("extd_tool_call_duration_seconds", "histogram", "Time of a call, hooks included.", this.#histogram()),
      family(
        "extd_hook_interventions_total",
        "counter",
        "Handlers that changed, cancelled or failed.",
        this.#hookOutcomes.samples(),
      ),
      family(
        "extd_extension_changes_total",
        "counter",
        "Starts, restarts, stops and failures.",
        this.#extensionChanges.samples(),
      ),
      family(
        "extd_server_changes_total",
        "counter",
        "States that servers have entered.",
        this.#serverChanges.samples(),
      ),
      family("extd_events_total", "counter", "Events written to the journal.", this.#events.samples()),
      family("process_cpu_seconds_total", "counter", "The daemon's CPU time.", (user + system) / 1e6),
      family("process_resident_memory_bytes", "gauge", "The daemon's resident memory.", rss),
      family(
        "process_start_time_seconds",
        "gauge",
        "When the daemon started.",
        Math.round(performance.timeOrigin / 1000),
      ),
      family("nodejs_heap_size_used_bytes", "gauge", "The daemon's heap in use.", heapUsed),
    ].join("");
  }

  #count({ kind, payload: given }: LiveEvent): void {
    this.#events.add({ kind });
    const payload = <Kind extends keyof EventPayloads>(_: Kind): EventPayloads[Kind] => given as EventPayloads[Kind];
    if (kind === "tool.called") {
      const { extension, tool, outcome, ms } = payload(kind);
      this.#calls.add({ extension, tool, outcome });
      this.#time(extension, ms / 1000);
    } else if (kind === "extension.changed") {
      const { name, change } = payload(kind);
      this.#extensionChanges.add({ extension: name, change });
    } else if (kind === "server.changed") {
      const { extension, name, state } = payload(kind);
      this.#serverChanges.add({ extension, server: name, state });
    } else if (kind.startsWith("hook.")) {
      for (const { extension, outcome } of payload("hook.tool.pre_call").handlers) {
        if (outcome !== "passed") this.#hookOutcomes.add({ hook: kind.slice("hook.".length), extension, outcome });
      }
    }
  }

  #time(extension: string, seconds: number): void {
    const times = this.#durations.get(extension) ?? { within: [], count: 0, sum: 0 };
    this.#durations.set(extension, times);
    times.within = BUCKET_SECONDS.map((bound, index) => (times.within[index] ?? 0) + Number(seconds <= bound));
    times.count++;
    times.sum += seconds;
  }

  #histogram(): Sample[] {
    return [...this.#durations].flatMap(([extension, { within, count, sum }]): Sample[] => [
      ...[...within, count].map(
        (amount, index): Sample => [{ extension, le: String(BUCKET_SECONDS[index] ?? "+Inf") }, amount, "_bucket"],
      ),
      [{ extension }, sum, "_sum"],
      [{ extension }, count, "_count"],
    ]);
  }
}

function family(name: string, type: string, help: string, content: number | readonly Sample[]): string {
  const samples: readonly Sample[] = typeof content === "number" ? [[{}, content]] : content;
  const lines = samples.map(([labels, value, suffix = ""]) => {
    const pairs = Object.entries(labels).map(
      ([key, text]) => `${key}="${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`,
    );
    return `${name}${suffix}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}
