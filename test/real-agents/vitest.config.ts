import configFor from "../../vitest.config.ts";

const base = configFor({ command: "serve", mode: "test" });

export default { ...base, test: { ...base.test, include: ["test/real-agents/*.agent.ts"], testTimeout: 240_000 } };
