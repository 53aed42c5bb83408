// Picks the event log from the settings, and loads only that one's client.
import type { SASLOptions } from "kafkajs";
import { Fixable, type Log } from "../flow/index.ts";
import type { EventLog } from "./log.ts";

interface Settings {
  KAFKA_BROKERS?: string;
  KAFKA_TLS?: boolean;
  KAFKA_SASL?: "plain" | "scram-sha-256" | "scram-sha-512";
  KAFKA_USERNAME?: string;
  KAFKA_PASSWORD?: string;
  CASEBOOK_STREAMS_URL?: string;
  CASEBOOK_NAMESPACE: string;
}

function saslOf({
  KAFKA_SASL: mechanism,
  KAFKA_USERNAME: username,
  KAFKA_PASSWORD: password,
}: Settings): SASLOptions | undefined {
  if (mechanism && username && password) return { mechanism, username, password };
  if (mechanism || username || password)
    throw new Fixable("KAFKA_SASL, KAFKA_USERNAME and KAFKA_PASSWORD must all be set, or none of them.");
}

export async function openEventLog(settings: Settings, log: Log): Promise<EventLog> {
  const { KAFKA_BROKERS: brokers, CASEBOOK_STREAMS_URL: streams, CASEBOOK_NAMESPACE: namespace } = settings;
  if (brokers) {
    const sasl = saslOf(settings);
    // A password travels in the clear only if someone says so.
    const cluster = { brokers: brokers.split(/\s*,\s*/), sasl, ssl: settings.KAFKA_TLS ?? Boolean(sasl) };
    return new (await import("./kafka.ts")).KafkaLog(cluster, namespace, log);
  }
  if (streams) return (await import("./streams.ts")).StreamsLog.open(streams, namespace, log);
  throw new Fixable("There is no event log: set KAFKA_BROKERS.");
}
