import {
  CAPABILITIES,
  type Capability,
  HOST_CAPABILITIES,
  type HostMethod,
  isHostMethod,
  PRODUCTIZE_VERSION,
  PROTOCOL_VERSION,
} from "@extd/protocol/executable/capabilities";
import { protocolError } from "@extd/protocol/executable/errors";
import type { HostParams, HostResults } from "@extd/protocol/executable/host-api";
import {
  type ExecuteHookRequest,
  type FetchReviewsRequest,
  type HealthCheckResponse,
  type InitializeRequest,
  InitializeResponse,
  type ResolveIssuesRequest,
  type ReviewItem,
  type RunEvent,
} from "@extd/protocol/executable/messages";
import { DEFAULT_PRIORITY, patchSchemaOf } from "@extd/protocol/hooks/catalogue";
import { RUN_HOOKS, type RunHookName } from "@extd/protocol/hooks/run";
import type { RpcPeer } from "@extd/protocol/rpc";
import type * as z from "zod";
import type { Extension } from "./extension.ts";
import type { RunHookPatch } from "./hook-methods.ts";
import { MockTransport } from "./mock-transport.ts";
import { converse } from "./transport.ts";

const RUN_ID = "test-run";
const TIMEOUT_MS = 5000;

export interface HarnessOptions {
  /** What the manifest would list. Default: every capability. */
  grantedCapabilities?: Capability[];
  /** Default: the working directory. */
  workspaceRoot?: string;
}

/** Plays the host for one extension, in the test's own process. */
export class TestHarness {
  /** Every call that the extension has made of the Host API, as on the wire. */
  readonly hostCalls: { method: string; params: unknown }[] = [];
  readonly #hostEnd: MockTransport;
  readonly #extensionEnd: MockTransport;
  readonly #peer: RpcPeer;
  readonly #hostMethods = new Map<string, (params: unknown) => unknown>();
  #extension: Extension | undefined;
  #running: Promise<void> | undefined;
  #count = 0;

  constructor(private readonly options: HarnessOptions = {}) {
    [this.#hostEnd, this.#extensionEnd] = MockTransport.pair();
    this.#peer = converse(this.#hostEnd, (method, params) => this.#serve(method, params)).peer;
    this.handleHostMethod("host.events.subscribe", () => ({ subscription_id: "test" }));
    this.handleHostMethod("host.events.publish", () => ({ seq: ++this.#count }));
  }

  /** Answers a method of the Host API. Only `host.events.*` have an answer to begin with. */
  handleHostMethod<Method extends HostMethod>(
    method: Method,
    handler: (params: HostParams<Method>) => HostResults[Method] | Promise<HostResults[Method]>,
  ): this {
    this.#hostMethods.set(method, (params) => handler(params as HostParams<Method>));
    return this;
  }

  /** Starts the extension and shakes hands with it. */
  async start(extension: Extension): Promise<InitializeResponse> {
    const { grantedCapabilities = [...CAPABILITIES], workspaceRoot = process.cwd() } = this.options;
    this.#extension = extension;
    this.#running = extension.withTransport(this.#extensionEnd).start();
    // A refusal is reported by the handshake.
    this.#running.catch(() => {});
    const request: InitializeRequest = {
      protocol_version: PROTOCOL_VERSION,
      supported_protocol_versions: [PROTOCOL_VERSION],
      productize_version: PRODUCTIZE_VERSION,
      extension: { name: extension.name, version: extension.version, source: "workspace" },
      granted_capabilities: grantedCapabilities,
      runtime: {
        run_id: RUN_ID,
        parent_run_id: "",
        workspace_root: workspaceRoot,
        invoking_command: "test",
        shutdown_timeout_ms: TIMEOUT_MS,
        default_hook_timeout_ms: TIMEOUT_MS,
        health_check_interval_ms: 0,
      },
    };
    return InitializeResponse.parse(await this.#peer.request("initialize", request));
  }

  /** Returns the handler's patch. Whatever the payload leaves out is filled in as the host would. */
  async dispatchHook<Name extends RunHookName>(
    event: Name,
    payload?: z.input<(typeof RUN_HOOKS)[Name]["payload"]>,
  ): Promise<RunHookPatch<Name> | undefined> {
    const mutable = patchSchemaOf(event) !== undefined;
    const request: ExecuteHookRequest = {
      invocation_id: `hook-${String(++this.#count).padStart(20, "0")}`,
      hook: { name: event, event, mutable, required: false, priority: DEFAULT_PRIORITY, timeout_ms: TIMEOUT_MS },
      payload: RUN_HOOKS[event].payload.parse({ run_id: RUN_ID, ...payload }),
    };
    return (await this.#ask<{ patch?: RunHookPatch<Name> }>("execute_hook", request)).patch;
  }

  async sendEvent(kind: string, payload: Record<string, unknown> = {}): Promise<void> {
    const ts = new Date().toISOString();
    const event: RunEvent = { schema_version: "1.0", run_id: RUN_ID, seq: ++this.#count, ts, kind, payload };
    await this.#ask("on_event", { event });
  }

  healthCheck(): Promise<HealthCheckResponse> {
    return this.#ask("health_check", {});
  }

  fetchReviews(provider: string, request: FetchReviewsRequest): Promise<ReviewItem[]> {
    return this.#ask("fetch_reviews", { provider, ...request });
  }

  async resolveIssues(provider: string, request: ResolveIssuesRequest): Promise<void> {
    await this.#ask("resolve_issues", { provider, ...request });
  }

  /** Resolves once the extension's `start()` has. */
  async shutdown(reason = "run_completed"): Promise<void> {
    await this.#ask("shutdown", { reason, deadline_ms: TIMEOUT_MS }).finally(() => this.#hostEnd.close());
    await this.#running;
  }

  async #ask<Result>(method: string, params: object): Promise<Result> {
    if (!this.#running) throw new Error("Call start(extension) first.");
    return (await this.#peer.request(method, params)) as Result;
  }

  #serve(method: string, params: unknown): unknown {
    this.hostCalls.push({ method, params });
    const granted = this.#extension?.acceptedCapabilities ?? [];
    const capability = isHostMethod(method) ? HOST_CAPABILITIES[method] : undefined;
    if (capability && !granted.includes(capability)) {
      throw protocolError("capabilityDenied", { method, required: [capability], granted });
    }
    const handler = this.#hostMethods.get(method);
    if (!handler) throw protocolError("methodNotFound", { method, error: "Answer it with handleHostMethod." });
    return handler(params);
  }
}
