import * as z from "zod";

/** A child of the daemon, with whatever it has started in its process group. */
export const ProcessSummary = z.object({
  pid: z.number(),
  kind: z.string().describe("host, server, executable, agent, command or subprocess"),
  label: z.string().describe("Whose it is: a host's workspace, or a name"),
  started: z.string(),
  restarts: z
    .number()
    .optional()
    .describe("For a host or a server: how often this daemon has started it again, for whatever reason"),
  memoryBytes: z.number().optional().describe("Resident, summed over the group"),
});
export type ProcessSummary = z.infer<typeof ProcessSummary>;
