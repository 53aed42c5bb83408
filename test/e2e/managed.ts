// Real servers set up as a provider would have them: TLS, passwords, SASL, and a Redis in cluster mode.
import { chownSync, copyFileSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDb } from "@casebook/platform/db";
import { createLog, until } from "@casebook/platform/flow";
import { openRedis } from "@casebook/platform/redis";
import { findKafka, freePort, kafkaServer, redisServer, type Scratch } from "@casebook/platform/servers";
import { execa } from "execa";

const USER = "tenant";
/** It needs escaping in a URL. */
const PASSWORD = "p@ss/word";

const OPENSSL = {
  title: "OpenSSL 3+",
  binary: "openssl",
  version: ["version", /OpenSSL (\d+)/] satisfies [string, RegExp],
  minMajor: 3,
  conda: "openssl=3",
  brew: "openssl@3",
  apt: "openssl",
  site: "https://openssl-library.org",
};

interface Identity {
  certificate: string;
  key: string;
}

/** It is for the name "localhost" alone, so a client that checks it against an address is caught. */
async function selfSigned(scratch: Scratch): Promise<Identity> {
  const [certificate, key] = [join(scratch.directory, "server.crt"), join(scratch.directory, "server.key")];
  const what = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  await execa(await scratch.find(OPENSSL), [...what.split(" "), "-out", certificate, "-keyout", key]);
  return { certificate, key };
}

async function postgres(scratch: Scratch, { certificate, key }: Identity): Promise<string> {
  const { url, child } = await scratch.server("postgres");
  const pool = openDb(url).$client;
  await pool.query("alter system set ssl = on").finally(() => pool.end());
  const data = join(scratch.directory, "postgres", "data");
  const { uid, gid } = statSync(data);
  for (const [name, file] of Object.entries({ "server.crt": certificate, "server.key": key })) {
    copyFileSync(file, join(data, name));
    chownSync(join(data, name), uid, gid);
  }
  await child.stop();
  await child.start();
  writeFileSync(join(data, "pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256");
  process.kill(child.pid ?? Number.NaN, "SIGHUP");
  return `${url.replace("127.0.0.1", "localhost")}?sslmode=verify-full`;
}

/** A Cluster of one shard, as the smallest plan of a provider is. */
async function redis(scratch: Scratch, { certificate, key }: Identity): Promise<string> {
  const [place, port] = [await scratch.place("redis"), await freePort()];
  const settings = [
    `tls-port ${port}`,
    `tls-cert-file ${certificate}`,
    `tls-key-file ${key}`,
    `tls-ca-cert-file ${certificate}`,
    "tls-auth-clients no",
    "tls-cluster yes",
    "cluster-enabled yes",
    `cluster-port ${place.peerPort}`,
    "cluster-announce-ip 127.0.0.1",
    `user ${USER} on >${PASSWORD} ~* &* +@all`,
  ];
  const server = await redisServer({ ...place, role: "redis", password: "admin", settings });
  await scratch.run([server]);
  const admin = await openRedis(server.url, createLog("test"), {
    commandTimeout: 10_000,
    socketTimeout: 10_000,
  });
  await admin.call("cluster", "addslotsrange", 0, 16_383);
  await until("the shard", async () => /cluster_state:ok/.test(String(await admin.call("cluster", "info"))));
  admin.disconnect();
  return `rediss://${USER}:${encodeURIComponent(PASSWORD)}@localhost:${port}?cluster`;
}

async function kafka(scratch: Scratch, { certificate, key }: Identity): Promise<string> {
  const [place, port] = [await scratch.place("kafka"), await freePort()];
  const keystore = join(scratch.directory, "kafka.pem");
  writeFileSync(keystore, `${readFileSync(key)}${readFileSync(certificate)}`);
  const login = (mechanism: string, module: string) =>
    `listener.name.sasl_ssl.${mechanism}.sasl.jaas.config=org.apache.kafka.common.security.${module};`;
  const settings = [
    `listeners=PLAINTEXT://127.0.0.1:${place.port},CONTROLLER://127.0.0.1:${place.peerPort},SASL_SSL://127.0.0.1:${port}`,
    `advertised.listeners=PLAINTEXT://127.0.0.1:${place.port},SASL_SSL://localhost:${port}`,
    "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
    "ssl.keystore.type=PEM",
    `ssl.keystore.location=${keystore}`,
    "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    login("plain", `plain.PlainLoginModule required user_${USER}="${PASSWORD}"`),
    login("scram-sha-256", "scram.ScramLoginModule required"),
    login("scram-sha-512", "scram.ScramLoginModule required"),
  ];
  const server = await kafkaServer(place, [place], settings.join("\n"));
  // SCRAM's users are written when the disk is formatted.
  rmSync(join(place.directory, "data"), { recursive: true });
  const [java, ...flags] = await findKafka();
  const users = [256, 512].map((bits) => `--add-scram=SCRAM-SHA-${bits}=[name=${USER},password=${PASSWORD}]`);
  const format = ["format", "--cluster-id=managed", "--config=server.properties", ...users];
  await execa(java, [...flags, "kafka.tools.StorageTool", ...format], { cwd: place.directory });
  await scratch.run([server]);
  return `localhost:${port}`;
}

/** Returns the settings that reach them. */
export async function managedServers(scratch: Scratch) {
  const identity = await selfSigned(scratch);
  const [DATABASE_URL, REDIS_URL, KAFKA_BROKERS] = await Promise.all([
    postgres(scratch, identity),
    redis(scratch, identity),
    kafka(scratch, identity),
  ]);
  return {
    NODE_EXTRA_CA_CERTS: identity.certificate,
    DATABASE_URL,
    REDIS_URL,
    KAFKA_BROKERS,
    KAFKA_SASL: "scram-sha-512",
    KAFKA_USERNAME: USER,
    KAFKA_PASSWORD: PASSWORD,
  };
}
