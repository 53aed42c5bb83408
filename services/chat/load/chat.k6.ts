// An iteration is one short conversation of three, each on a socket. Two send, and one of their messages is sent
// twice; the third drops its socket halfway and returns. One group in ten is large.
import { arrivals, call, judge, note, prepared } from "@casebook/platform/k6";
import execution from "k6/execution";
import { WebSocket } from "k6/experimental/websockets";
import { Trend } from "k6/metrics";
import type { Notice } from "../src/api.ts";
import type { Talk } from "./ledger.ts";

const MESSAGES = 10;
const GAP_MS = 30;
/** Long enough to outlast a server's restart. */
const PATIENCE_MS = 90_000;

type Talker = { id: string; token: string };

const talkers = prepared<Talker>("talkers");
const absent = prepared<string>("absent");
const deliveryTime = new Trend("delivery_duration", true);

const usual = arrivals({ converse: 1 });
export const options = { ...usual, thresholds: { ...usual.thresholds, delivery_duration: ["p(95)<500"] } };

export function converse(): void {
  const iteration = execution.scenario.iterationInTest;
  const trio = [0, 1, 2].flatMap((i) => talkers[(3 * iteration + i) % talkers.length] ?? []);
  const cursors = trio.map(({ token }) => call("GET", "/api/chat/sync?cursor=now", undefined, token));
  const failure = cursors.find((response) => response.status !== 200);
  if (failure) return void judge(failure, false);
  const members = [...trio.map(({ id }) => id), ...(iteration % 10 === 0 ? absent : [])];
  const created = call("POST", "/api/chat/conversations", { members }, trio[0]?.token);
  if (created.status !== 201) return void judge(created, false);

  const talk: Talk = { conversationId: JSON.parse(created.body).id, sends: [], devices: [] };
  const sentAtMs = new Map<string, number>();
  const devices = trio.map((talker, i) =>
    device(talk, talker, JSON.parse(cursors[i]?.body ?? "").cursor, i === 2, (text) => {
      if (text) deliveryTime.add(Date.now() - (sentAtMs.get(text) ?? 0));
      const isAnswered = talk.sends.every(({ outcome }) => outcome !== "unknown");
      if (isAnswered && talk.devices.every((texts) => texts.length >= MESSAGES)) finish(true);
    }),
  );

  let finished = false;
  const deadline = setTimeout(() => finish(false), PATIENCE_MS);
  function finish(inTime: boolean) {
    if (finished) return;
    finished = true;
    clearTimeout(deadline);
    for (const { close } of devices) close();
    judge(
      { status: inTime ? 200 : 0 },
      talk.sends.every(({ outcome }) => outcome === "acknowledged"),
    );
    note(talk);
  }

  function say(n: number) {
    const text = `message-${n}`;
    sentAtMs.set(text, Date.now());
    const ref = talk.sends.push({ userId: trio[n % 2]?.id ?? "", text, outcome: "unknown", seqs: [] }) - 1;
    devices[n % 2]?.send(ref);
    if (n === 4) devices[0]?.send(0);
    if (n + 1 < MESSAGES) setTimeout(() => say(n + 1), GAP_MS);
  }
  setTimeout(() => say(0), GAP_MS);
}

/** Unlike the real client, it drops no repeat: the audit is to see what the server sent. */
function device(
  talk: Talk,
  { id, token }: Talker,
  cursor: string,
  drops: boolean,
  changed: (text?: string) => void,
) {
  const { conversationId, sends } = talk;
  const texts: string[] = [];
  talk.devices.push(texts);
  let socket: WebSocket | undefined;
  let [isOpen, isOver] = [false, false];

  function send(ref: number) {
    const text = sends[ref]?.text;
    if (isOpen) socket?.send(JSON.stringify({ type: "send", ref, conversationId, clientId: text, text }));
  }

  function take(notice: Notice) {
    if (notice.type === "entries") {
      cursor = notice.cursor;
      for (const entry of notice.items) {
        if (entry.type !== "message" || entry.conversationId !== conversationId) continue;
        texts.push(entry.text ?? "");
        changed(entry.text);
      }
    }
    const sent = (notice.type === "ack" || notice.type === "error") && sends[notice.ref ?? -1];
    if (!sent) return;
    sent.outcome = notice.type === "ack" ? "acknowledged" : "refused";
    if (notice.type === "ack") sent.seqs.push(notice.seq ?? 0);
    changed();
  }

  function open() {
    if (isOver) return;
    const url = `${__ENV.GATEWAY?.replace("http", "ws")}/api/chat/socket?cursor=${cursor}`;
    const own = new WebSocket(url, null, { headers: { authorization: `Bearer ${token}` } });
    socket = own;
    function reopen() {
      if (socket !== own) return;
      [socket, isOpen] = [undefined, false];
      setTimeout(open, 50 + 100 * Math.random());
    }
    own.onopen = () => {
      if (isOver) return own.close();
      isOpen = true;
      for (const [ref, { userId, outcome }] of sends.entries())
        if (userId === id && outcome === "unknown") send(ref);
    };
    own.onmessage = (event) => {
      if (socket === own) JSON.parse(String(event?.data)).forEach(take);
      if (!drops || texts.length < MESSAGES / 3) return;
      drops = false;
      reopen();
      own.close();
    };
    own.onclose = reopen;
    own.onerror = reopen;
  }

  open();
  return {
    send,
    close() {
      isOver = true;
      if (isOpen) socket?.close();
      socket = undefined;
    },
  };
}
