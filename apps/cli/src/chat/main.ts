import type { ChatOptions } from "@extd/protocol/api/chat";
import { Client } from "@extd/protocol/client/client";
import { localeOf } from "@extd/protocol/languages";
import { daemonConnection } from "../daemon.ts";
import { reportFailure } from "../failure.ts";
import { wordsIn } from "./language/words.ts";
import { chatByLines } from "./piped.ts";

/** It reports its own failures, since this bundle's error classes are not those of extctl's. */
export async function chat(workspace: string | undefined, given: ChatOptions, json: boolean): Promise<void> {
  const env = Object.fromEntries(Object.entries(process.env).filter((pair): pair is [string, string] => !!pair[1]));
  const options = { ...given, env, language: given.language ?? localeOf(env) };
  const words = wordsIn(options.language);
  const client = new Client(daemonConnection(), workspace);
  try {
    // A plain request starts the daemon, and compares its version, before anything is drawn.
    await client.request("GET /v1/status");
    if (json || !process.stdin.isTTY || !process.stdout.isTTY || env.TERM === "dumb") {
      await chatByLines(client, options, words, json);
    } else {
      await (await loadTerminalChat()).run(client, options, words);
    }
  } catch (error) {
    reportFailure(error, json);
  }
}

/** As it loads, Ink takes these variables to mean that nobody is watching, or that it should connect to a debugger. */
async function loadTerminalChat() {
  for (const name of ["CI", "CONTINUOUS_INTEGRATION", "DEV"]) delete process.env[name];
  return (await import("./terminal-chat.ts")).TerminalChat;
}
