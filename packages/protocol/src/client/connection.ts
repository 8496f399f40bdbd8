/** How a client reaches the daemon. There is one for Node, and one for a page. */
export interface Connection {
  /** Rejects with an `unreachable` error if the daemon does not answer. */
  send(request: HttpRequest): Promise<HttpResponse>;
  /** Resolves once the WebSocket is open. Messages may arrive before that. */
  open(path: string, onMessage: (text: string) => void): Promise<TwoWayStream>;
}

export interface HttpRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string | undefined;
  signal?: AbortSignal | undefined;
}

export interface HttpResponse {
  status: number;
  text: string;
  /** The daemon's, from the `Extd-Version` header. */
  version?: string | undefined;
}

export interface Stream {
  /** Resolves when either side ends it. */
  closed: Promise<{ code: number; reason: string }>;
  close(): void;
}

export interface TwoWayStream extends Stream {
  send(text: string): void;
}
