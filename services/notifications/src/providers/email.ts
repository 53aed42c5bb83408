// Email by SMTP. A reply in the 400s means "try later" and one in the 500s "never" (RFC 5321, 4.2.1). The delivery's ID
// is the Message-ID, by which many mailboxes drop a second copy.
import escapeHtml from "escape-html";
import { createTransport, type NodemailerError } from "nodemailer";
import { encodeWord } from "nodemailer/lib/mime-funcs";
import type { Links } from "../links.ts";
import { type Letter, type Provider, TIMEOUT_MS, type Verdict } from "./provider.ts";

const SIGN_IN_FIRST = 530;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export function emailProvider({ url, from }: { url: string; from: string }, links: Links): Provider {
  const { protocol, hostname, port, username, password } = new URL(url);
  const transport = createTransport({
    pool: true,
    maxConnections: Number.POSITIVE_INFINITY, // One for each worker: no mail waits in the pool.
    maxRequeues: 0, // The pool would send again by itself, and at once, when a connection drops.
    host: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port) || undefined,
    secure: protocol === "smtps:",
    auth: username ? { user: decodeURIComponent(username), pass: decodeURIComponent(password) } : undefined,
    // Whoever is on the path could otherwise hide the offer of STARTTLS, and read the password.
    requireTLS: Boolean(username) && !LOOPBACK.includes(hostname),
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: 3 * TIMEOUT_MS,
  });
  const domain = /@([\w.-]+)>?$/.exec(from)?.[1];

  return {
    send: (letter) =>
      transport
        .sendMail({ from, messageId: `<${letter.id}@${domain}>`, ...compose(letter, links) })
        .then(
          ({ response }): Verdict => ({ is: "accepted", detail: `SMTP ${response.slice(0, 3)}` }),
          refusal,
        ),
    close: () => transport.close(),
  };
}

function refusal(error: NodemailerError): Verdict {
  const { responseCode, command } = error;
  if (!responseCode) throw error;
  // Before the recipient is named, a refusal is of our password or our address, and the operator can mend it.
  const isAboutThisMail = (command === "RCPT TO" || command === "DATA") && responseCode !== SIGN_IN_FIRST;
  return {
    is: responseCode >= 500 && isAboutThisMail ? "permanent" : "temporary",
    detail: `SMTP ${responseCode}`,
  };
}

function compose({ id, userId, kind, address, subject, body, hasUrl }: Letter, links: Links) {
  // nodemailer leaves plain ASCII as it is, and a reader would decode any that looks encoded (RFC 2047).
  const header = subject.includes("=?") ? encodeWord(subject, "B", 52) : subject;
  const plain = {
    to: { name: "", address },
    subject: header,
    headers: { "Auto-Submitted": "auto-generated" },
  };
  if (kind === "verification") return { ...plain, text: body };

  const unsubscribe = links.unsubscribe(userId, { channel: "email", kind });
  const anchors = Object.entries({ ...(hasUrl && { Open: links.clicked(id) }), Unsubscribe: unsubscribe });
  return {
    ...plain,
    headers: {
      ...plain.headers,
      "List-Unsubscribe": `<${unsubscribe}>`,
      "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    },
    text: [body, ...anchors.map(([label, url]) => `${label}: ${url}`)].join("\n\n"),
    html: [
      `<h1>${escapeHtml(subject)}</h1>`,
      `<p>${escapeHtml(body).replace(/\r?\n/g, "<br>")}</p>`,
      ...anchors.map(([label, url]) => `<p><a href="${url}">${label}</a></p>`),
      `<img src="${links.opened(id)}" width="1" height="1" alt="">`,
    ].join("\n"),
  };
}
