import { NO_SETTINGS } from "@extd/core/config/settings";
import { sha256 } from "@extd/core/state/files";
import { LIMITS } from "@extd/protocol/limits";
import { expect, test } from "vitest";
import { Sessions } from "./sessions.ts";

test("abandoned sessions leave memory and can come back, while one with a call stays", () => {
  const sessions = new Sessions({
    workspaces: { limits: () => NO_SETTINGS.limits },
    servers: { fingerprint: (value) => sha256(JSON.stringify(value)) },
  });
  const [busyId, abandonedId] = [sessions.begin({}), sessions.begin({ sampling: {} })];
  const [busy, abandoned] = [sessions.find(busyId), sessions.find(abandonedId)];
  void busy.run({ id: 1, params: {} }, undefined, () => new Promise(() => {}));

  for (let count = 0; count < LIMITS.mcpSessionsInMemory; count++) sessions.begin({});

  expect(sessions.find(busyId)).toBe(busy);
  expect(sessions.find(abandonedId)).not.toBe(abandoned);
  expect(sessions.find(abandonedId).capabilities).toEqual({ sampling: {} });
});
