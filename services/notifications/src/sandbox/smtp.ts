// A real SMTP server, which asks for a password, parses what it is given and relays nothing.
import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import type { Defer } from "@casebook/platform/flow";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import type { Mailbox } from "./mailbox.ts";
import { portOf } from "./receiver.ts";

const reply = (responseCode: number, message: string) => Object.assign(new Error(message), { responseCode });

export async function smtpSandbox(mailbox: Pick<Mailbox, "receive">, defer: Defer) {
  const password = randomBytes(16).toString("hex");

  async function receive(mail: Buffer, addresses: string[]): Promise<Error | undefined> {
    const { messageId = "", subject = "", text = "", from, date } = await PostalMime.parse(mail);
    const deliveryId = /^<([\da-f-]{36})@/.exec(messageId)?.[1];
    if (!deliveryId || !from || !date) return reply(550, "From, Date and Message-ID are required");
    for (const address of addresses) {
      const failure = await mailbox.receive({
        channel: "email",
        address,
        deliveryId,
        subject,
        text,
        raw: String(mail),
      });
      if (failure) return failure.permanent ? reply(550, "No such mailbox") : reply(450, "Try again later");
    }
  }

  const server = new SMTPServer({
    disabledCommands: ["STARTTLS"],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth: (auth, _session, done) =>
      auth.password === password ? done(null, { user: auth.username }) : done(reply(535, "Wrong password")),
    onData: (stream, { envelope }, done) =>
      void buffer(stream)
        .then((mail) =>
          receive(
            mail,
            envelope.rcptTo.map(({ address }) => address),
          ),
        )
        .then(done, () => done(reply(451, "The message may not have been stored"))),
  });
  server.on("error", () => {});
  defer(() => new Promise<void>((closed) => server.close(closed)));
  const url = `smtp://casebook:${password}@127.0.0.1:${await portOf(server.server)}`;
  return { url, from: "Casebook <notifications@sandbox.invalid>" };
}
