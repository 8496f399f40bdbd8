// A gateway with the terminal as its chat platform: each line is `USER: TEXT`, and each user has a conversation.
//
//   extctl gateway add demo > demo.token
//   EXTD_URL=http://127.0.0.1:7437 EXTD_GATEWAY_TOKEN=$(cat demo.token) node gateway-bot.mjs
import { createInterface } from "node:readline";
import { connect } from "extd/client";

const { EXTD_URL: url = "http://127.0.0.1:7437", EXTD_GATEWAY_TOKEN: token } = process.env;
if (!token) {
  console.error("Set EXTD_GATEWAY_TOKEN to what `extctl gateway add NAME` prints.");
  process.exit(2);
}
const client = connect({ url, token });

/** Whatever an agent or an extension wrote must stay text, wherever it is posted. */
const post = (user, text) => console.log(`@${user} ${text.replace(/[^\P{Cc}\n]/gu, "")}`);

/** By user. "last" alone would pass over the conversation that /new has just begun, since it has no message yet. */
const conversations = new Map();

async function relay(user, text) {
  const written = new Map();
  const conversation = conversations.get(user) ?? "last";
  conversations.delete(user);
  const chat = await client.chat({ conversation, user }, { onEntry: (entry) => written.set(entry.id, entry) });
  try {
    await chat.send(text);
  } finally {
    conversations.set(user, chat.conversation.id);
    chat.close();
  }
  for (const entry of written.values()) {
    if (entry.kind === "agent" || entry.kind === "message") post(user, entry.text);
    if (entry.kind === "reply" && !entry.reply.prompt) post(user, entry.reply.text);
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const [, user, text] = /^([\w.-]+):\s*(\S.*)$/.exec(line) ?? [];
  if (user) await relay(user, text).catch((error) => post(user, error.message));
  else console.error("Write a line such as: ada: hello");
}
