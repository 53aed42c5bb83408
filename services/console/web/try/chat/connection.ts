// Runs chat's own client for one device. Going offline closes it, and coming back opens another at the same cursor.
import { api, type Member } from "@casebook/chat/api";
import { ChatClient } from "@casebook/chat/client";
import { useEffect, useRef, useState } from "react";
import type { Actor } from "../../shell/calls.ts";
import { forget } from "../../shell/session.ts";
import { type Screen, withEntry, withLines } from "./screen.ts";

const TYPING_MS = 3000;

export function useConnection({ token, call }: Actor, id: string, members: Member[], online: boolean) {
  const [screen, setScreen] = useState<Screen>({
    lines: [],
    marks: Object.fromEntries(members.map((member) => [member.id, member])),
  });
  const [state, setState] = useState<{ isLive: boolean; caughtUp?: number; error?: unknown }>({
    isLive: false,
  });
  const [typist, setTypist] = useState<{ userId: string }>();
  const client = useRef<ChatClient>(undefined);
  const hasHistory = useRef(false);

  useEffect(() => {
    if (!online) return;
    let [isLive, missed] = [false, 0];

    // It is read once the socket is live, so that nothing falls between the two.
    async function loadHistory() {
      const { items } = await call(api.listMessages, { params: { id }, query: { limit: 30 } });
      hasHistory.current = true;
      setScreen((screen) => withLines(screen, items));
    }

    const opened = new ChatClient({
      origin: location.origin,
      token,
      WebSocket,
      cursor: client.current?.cursor ?? "now",
      onEntries(all) {
        const [entries, late] = [all.filter(({ conversationId }) => conversationId === id), !isLive];
        if (late) missed += entries.filter(({ type }) => type === "message").length;
        setScreen((screen) => entries.reduce((next, entry) => withEntry(next, entry, late), screen));
        const last = entries.findLast((entry) => entry.type === "message");
        if (!last) return;
        setTypist(undefined);
        opened.read(id, last.seq).catch(() => {});
      },
      onSignal(signal) {
        if (signal.type === "typing" && signal.conversationId === id) setTypist(signal);
      },
      onState(now) {
        if (now === "signed-out") forget(token);
        if (now === "reset") hasHistory.current = false;
        isLive = now === "live";
        setState({ isLive, caughtUp: missed });
        missed = 0;
        if (isLive && !hasHistory.current) loadHistory().catch((error) => setState({ isLive, error }));
      },
    });
    client.current = opened;
    return () => {
      opened.close();
      setState({ isLive: false });
    };
  }, [token, call, id, online]);

  useEffect(() => {
    const timer = typist && setTimeout(() => setTypist(undefined), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typist]);

  return { ...screen, ...state, typist: typist?.userId, client };
}
