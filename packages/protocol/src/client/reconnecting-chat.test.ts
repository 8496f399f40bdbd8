import { expect, test } from "vitest";
import { Client } from "./client.ts";
import { ReconnectingChat } from "./reconnecting-chat.ts";

test("a listener that is a class's instance is still called after a reconnect", async () => {
  const sockets = [];
  const open = async (_path, onMessage) => {
    const socket = { say: (message) => onMessage(JSON.stringify(message)) };
    socket.closed = new Promise((resolve) => {
      socket.close = () => resolve({ code: 1001, reason: "" });
    });
    socket.send = (text) => {
      socket.say({ type: "opened", conversation: { id: "one" }, entries: [], state: {} });
      socket.say({ type: "result", id: JSON.parse(text).id, result: {} });
    };
    sockets.push(socket);
    return socket;
  };
  class Listener {
    heard = [];
    onEntry({ text }) {
      this.heard.push(text);
    }
    onConnection(connected) {
      this.heard.push(connected);
    }
  }
  const listener = new Listener();
  const chat = await ReconnectingChat.open(new Client({ open }), {}, listener);
  sockets[0].close();
  await expect.poll(() => listener.heard).toEqual([false, true]);
  sockets[1].say({ type: "entry", entry: { id: 1, kind: "agent", text: "Back" } });
  expect(listener.heard.at(-1)).toBe("Back");
  chat.close();
  await chat.ended;
});
