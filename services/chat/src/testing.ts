// Chat for tests: instances in this process that share one sandbox, and devices that keep all they are sent.
import { once } from "node:events";
import { connect } from "@casebook/platform/api";
import { type Defer, until } from "@casebook/platform/flow";
import { enrol } from "@casebook/platform/identity";
import { afterTest, sandbox } from "@casebook/platform/testing";
import { type ClientOptions, WebSocket } from "ws";
import { api, type Entry, type Notice, type Signal, SOCKET_PATH } from "./api.ts";
import { ChatClient, type Options } from "./client.ts";
import { chat } from "./index.ts";

type Holder = { token: string };

export async function chats(defer?: Defer, settings: NodeJS.ProcessEnv = {}) {
  const box = await sandbox(defer);
  const instance = (more: NodeJS.ProcessEnv = {}) => box.start(chat, { ...settings, ...more });
  const first = await instance();
  let extras = 0;

  async function user() {
    const made = await box.user();
    const call = connect(first.url, made.token);
    return {
      ...made,
      call,
      otherDevice: async () => ({ token: await box.token({ userId: made.id }) }),
      start: (members: string[], title?: string) =>
        call(api.createConversation, { body: { members, title } }),
      say: async (params: { id: string }, text: string, clientId: string = crypto.randomUUID()) =>
        (await call(api.sendMessage, { params, body: { clientId, text } })).seq,
    };
  }

  /** The IDs of users who never connect. */
  async function crowd(size: number): Promise<string[]> {
    const ids = Array.from({ length: size }, () => String(++extras));
    await enrol(
      box.db,
      ids.map((id) => ({ id, handle: `extra${id}` })),
    );
    return ids;
  }
  return {
    ...box,
    first,
    instance,
    user,
    crowd,
    users: (count: number) => Promise.all(Array.from({ length: count }, user)),
  };
}

export const textsOf = (entries: Entry[]) =>
  entries.flatMap((entry) => (entry.type === "message" ? [entry.text] : []));

/** The real client. */
export function device({ url }: { url: string }, { token }: Holder, options: Partial<Options> = {}) {
  const entries: Entry[] = [];
  const signals: Signal[] = [];
  const states: string[] = [];
  const client = new ChatClient({
    origin: url,
    token,
    WebSocket,
    receipts: false,
    onEntries: (fresh) => entries.push(...fresh),
    onSignal: (signal) => signals.push(signal),
    onState: (state) => states.push(state),
    ...options,
  });
  afterTest(() => client.close());
  return {
    client,
    entries,
    signals,
    states,
    live: () => until("the device to be live", () => states.at(-1) === "live"),
    gets: (text: string) => until(`"${text}"`, () => textsOf(entries).includes(text)),
  };
}

/** A bare socket, which hides nothing that the server does. A refusal rejects with its `status`. */
export async function wire(
  { url }: { url: string },
  { token }: Holder,
  query = "",
  options: ClientOptions = {},
) {
  const socket = new WebSocket(url + SOCKET_PATH + query, {
    headers: { authorization: `Bearer ${token}` },
    ...options,
  });
  afterTest(() => socket.terminate());
  const notices: Notice[] = [];
  socket.on("message", (data) => notices.push(...JSON.parse(String(data))));
  const closed = new Promise<number>((resolve) => socket.on("close", resolve).on("error", () => {}));
  await once(socket, "open").catch((error) => Promise.reject({ status: Number(/\d+$/.exec(error.message)) }));

  const pages = () => notices.filter((notice) => notice.type === "entries");
  const entries = () => pages().flatMap((page) => page.items);
  let refs = 0;
  return {
    socket,
    notices,
    closed,
    entries,
    cursor: () => pages().at(-1)?.cursor,
    gets: (text: string) => until(`"${text}"`, () => textsOf(entries()).includes(text)),
    ask(request: object) {
      const ref = ++refs;
      socket.send(JSON.stringify({ ref, ...request }));
      return until("an answer", () => notices.find((notice) => "ref" in notice && notice.ref === ref));
    },
  };
}
