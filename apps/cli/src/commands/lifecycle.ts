import type { Command } from "commander";
import { showChanges } from "../changes.ts";
import type { Session } from "../session.ts";
import { examples } from "../usage.ts";

const SWITCHES = [
  ["enable", "Switch a disabled extension on again"],
  ["disable", "Switch an extension off without removing it"],
] as const;

export function addLifecycleCommands(program: Command, session: Session): void {
  for (const [verb, description] of SWITCHES) {
    program
      .command(verb)
      .description(description)
      .argument("<name>", "the extension")
      .option("--project", "write it in the project's shared file, for everyone")
      .addHelpText("after", examples(`${verb} todo`, `${verb} todo --project`))
      .action(async (name: string, body: { project?: boolean }) => {
        const route = `POST /v1/extensions/:name/${verb}` as const;
        showChanges(session, await session.client(body).request(route, { params: { name }, body }), [name]);
      });
  }

  program
    .command("reload")
    .summary("Read every file again and retry what failed")
    .description("Read every file again and retry what failed. A saved edit is live without this.")
    .argument("[name]", "load this extension afresh, even if it has not changed")
    .addHelpText("after", examples("reload", "reload todo"))
    .action(async (name: string | undefined) => {
      showChanges(session, await session.client().request("POST /v1/reload", { body: { name } }), name ? [name] : []);
    });

  program
    .command("restart")
    .description("Restart an extension and its servers")
    .argument("<name>", "the extension")
    .addHelpText("after", examples("restart github"))
    .action(async (name: string) => {
      const reply = await session.client().request("POST /v1/extensions/:name/restart", { params: { name } });
      showChanges(session, reply, [name]);
    });
}
