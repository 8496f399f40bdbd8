// What `extd/client` exports both in Node and in a browser.
export type { ChatEntry, ChatOptions, ChatState, ConversationSummary, InputOutcome } from "../api/chat.ts";
export type { Completion, Reply } from "../api/commands.ts";
export type { EventPayloads, JournalEvent } from "../api/events.ts";
export type { Answer, Notice, Question } from "../api/questions.ts";
export { type ErrorCode, ExtdError } from "../errors.ts";
export type { Route, RouteBody, RouteParams, RouteQuery, RouteReply } from "../routes.ts";
export type { Attendant } from "./attendant.ts";
export type { Chat, ChatListener } from "./chat.ts";
export type { Client, RequestOptions } from "./client.ts";
export type { Stream } from "./connection.ts";
export { ReconnectingChat, type ReconnectingListener } from "./reconnecting-chat.ts";
