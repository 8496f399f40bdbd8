import { cpSync } from "node:fs";
import { closeSandbox, openSandbox } from "../support/harness.ts";
import {
  commit,
  git,
  install,
  listed,
  lockOf,
  option,
  plugin,
  report,
  serverSource,
  test,
  under,
  updateAll,
} from "./fixtures.ts";

test("one teammate installs and commits; the other clones with CRLF, restores, trusts, and gets the same tools", async ({
  box: ada,
  host,
  expect,
  onTestFinished,
}) => {
  const ben = openSandbox();
  onTestFinished(() => closeSandbox(ben));
  const publishColour = (version, colour) =>
    host.publish({ name: "colour", version }, { "index.js": `module.exports = "${colour}"` });
  publishColour("1.0.0", "red");
  host.publish(
    { name: "painter", version: "1.0.0", bin: "main.js", dependencies: { colour: "^1.0.0" } },
    { "main.js": serverSource('require("colour")') },
  );
  const userConfig = {
    region: { type: "string", required: true },
    token: { type: "string", sensitive: true, required: true },
  };
  const env = { REGION: option("region"), TOKEN: option("token") };
  commit(ada, "~/deploy", plugin("deploy", { userConfig, env, says: '["v1", process.env.REGION, process.env.TOKEN]' }));
  const server = { command: "npx", args: ["-y", "painter@1.0.0"] };
  ada.write(under("tools/paint", plugin("paint", { server })));
  ben.write({ "~/.npmrc": host.npmrc });
  await Promise.all([ada.start(), ben.start()]);

  const set = { region: "eu", token: "adas-token" };
  await install(ada.client, `file://${ada.path("~/deploy")}`, { project: true, set });
  await install(ada.client, "./tools/paint", { project: true });
  commit(ada, ".", {});
  expect(git(ada, ".", "ls-files", ".extd")).toBe(".extd/extensions.lock.json");
  expect(ada.read(".extd/extensions.lock.json")).not.toContain("adas-token");

  // The sources move on, and the lock does not.
  publishColour("1.1.0", "blue");
  commit(ada, "~/deploy", { "server.cjs": serverSource('"v2"') });

  git(ben, "~/", "clone", "--config=core.autocrlf=true", ada.project, "clone");
  cpSync(ben.path("~/clone"), ben.project, { recursive: true });
  const cloned = ben.read(".extd/extensions.lock.json");
  expect([cloned, ben.read("tools/paint/server.cjs")]).toEqual([
    expect.stringContaining("\r\n"),
    expect.stringContaining("\r\n"),
  ]);
  const states = async () =>
    (await ben.client.request("GET /v1/extensions")).extensions
      .filter(({ layer }) => layer === "project")
      .map(({ state }) => state);
  expect(await states()).toEqual(["missing", "missing"]);
  expect((await updateAll(ben.client)).preview).toMatchObject({
    updates: [],
    warnings: [expect.anything(), expect.anything()],
  });

  expect(await ben.extctl("restore")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Restored deploy, paint."),
  });
  expect(await states()).toEqual(["untrusted", "untrusted"]);
  await ben.extctl("trust", "--yes");
  expect(await states()).toEqual(["needs-config", "active"]);
  await ben.extctl("config", "deploy", "--secret", "token", { stdin: "bens-token\n" });
  const tools = await Promise.all([ada, ben].map(({ client }) => client.request("GET /v1/tools")));
  expect(tools[1]).toEqual(tools[0]);
  expect([await report(ben.client, "deploy"), await report(ben.client, "paint")]).toEqual([
    ["v1", "eu", "bens-token"],
    "red",
  ]);
  expect(ben.read(".extd/extensions.lock.json")).toBe(cloned);

  // A pulled change takes effect by itself, and waits for trust.
  const pull = () => {
    commit(ada, ".", {});
    git(ben, ".", "pull", "--quiet");
  };
  await ada.client.request("PATCH /v1/extensions/:name/options", {
    params: { name: "deploy" },
    body: { set: { region: "us" }, project: true },
  });
  pull();
  await expect.poll(states).toEqual(["untrusted", "active"]);
  await updateAll(ada.client, { name: "deploy" });
  pull();
  await expect.poll(states).toEqual(["missing", "active"]);
  await ben.extctl("restore", "--trust");
  expect(await report(ben.client, "deploy")).toBe("v2");

  const lock = lockOf(ben);
  lock.deploy.sha256 = "0".repeat(64);
  ben.write({ ".extd/extensions.lock.json": lock });
  expect(await ben.extctl("restore", "--trust")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("do not have the locked hash"),
  });
  expect((await listed(ben.client, "deploy")).state).toBe("missing");
});
