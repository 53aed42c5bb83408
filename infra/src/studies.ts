// The one list of services and studies. Parts are imported when needed, so a process loads only its own.
import { Fixable } from "@casebook/platform/flow";
import type { Commands, Load, Study } from "@casebook/platform/lab";
import type { Service } from "@casebook/platform/service";
import { ROOT } from "./layout.ts";

export { ROOT };

export const SERVICES: Record<string, () => Promise<Service>> = {
  accounts: async () => (await import("@casebook/accounts")).accounts,
  gateway: async () => (await import("@casebook/gateway")).gateway,
  shortener: async () => (await import("@casebook/shortener")).shortener,
  autocomplete: async () => (await import("@casebook/autocomplete")).autocomplete,
  chat: async () => (await import("@casebook/chat")).chat,
  drive: async () => (await import("@casebook/drive")).drive,
  feed: async () => (await import("@casebook/feed")).feed,
  notifications: async () => (await import("@casebook/notifications")).notifications,
  search: async () => (await import("@casebook/search")).search,
  kv: async () => (await import("@casebook/kv")).kv,
  console: async () =>
    (await import("@casebook/console")).consoleOf(Object.keys(SERVICES), { root: ROOT, studies: STUDIES }),
};

/** These run whichever others were asked for. */
export const CORE_SERVICES = ["accounts", "gateway", "console"];

/** A service that is a cluster by nature. */
export const FEWEST_INSTANCES: Record<string, number> = { kv: 3 };

interface Listing {
  readme: URL;
  /** The service that its load and its demo data go to. A study that is only commands has neither. */
  service?: string;
  /** The study whose name its labs and benchmarks go by, if not its own. */
  partOf?: string;
  parts(): Promise<Study>;
  load?(): Promise<Load>;
  /** What `casebook STUDY …` does, if anything. */
  commands?: { description: string; add(): Promise<Commands> };
}

export const STUDIES: Record<string, Listing> = {
  shortener: {
    readme: new URL("services/shortener/README.md", ROOT),
    service: "shortener",
    parts: async () => (await import("@casebook/shortener/study")).study,
    load: async () => (await import("@casebook/shortener/load")).shortenerLoad,
  },
  cache: {
    readme: new URL("packages/platform/src/cache/README.md", ROOT),
    service: "shortener",
    parts: async () => (await import("@casebook/platform/cache/study")).study,
    load: async () => (await import("@casebook/shortener/load")).cacheLoad,
  },
  gateway: {
    readme: new URL("services/gateway/README.md", ROOT),
    service: "gateway",
    parts: async () => (await import("@casebook/gateway/study")).study,
    load: async () => (await import("@casebook/gateway/load")).gatewayLoad,
    commands: {
      description: "check a file of limits, or show the hot keys",
      add: async () => (await import("@casebook/gateway/commands")).commands,
    },
  },
  accounts: {
    readme: new URL("services/accounts/README.md", ROOT),
    service: "accounts",
    parts: async () => (await import("@casebook/accounts/study")).study,
    load: async () => (await import("@casebook/accounts/load")).accountsLoad,
  },
  autocomplete: {
    readme: new URL("services/autocomplete/README.md", ROOT),
    service: "autocomplete",
    parts: async () => (await import("@casebook/autocomplete/study")).study,
    load: async () => (await import("@casebook/autocomplete/load")).load,
    commands: {
      description: "import phrases, rebuild, and block",
      add: async () => (await import("@casebook/autocomplete/commands")).commands,
    },
  },
  chat: {
    readme: new URL("services/chat/README.md", ROOT),
    service: "chat",
    parts: async () => (await import("@casebook/chat/study")).study,
    load: async () => (await import("@casebook/chat/load")).chatLoad,
  },
  drive: {
    readme: new URL("services/drive/README.md", ROOT),
    service: "drive",
    parts: async () => (await import("@casebook/drive/study")).study,
    load: async () => (await import("@casebook/drive/load")).driveLoad,
    commands: {
      description: "sync a folder, share it, and restore versions",
      add: async () => (await import("@casebook/drive/commands")).commands,
    },
  },
  feed: {
    readme: new URL("services/feed/README.md", ROOT),
    service: "feed",
    parts: async () => (await import("@casebook/feed/study")).study,
    load: async () => (await import("@casebook/feed/load")).feedLoad,
    commands: {
      description: "import a follow graph",
      add: async () => (await import("@casebook/feed/commands")).commands,
    },
  },
  notifications: {
    readme: new URL("services/notifications/README.md", ROOT),
    service: "notifications",
    parts: async () => (await import("@casebook/notifications/study")).study,
    load: async () => (await import("@casebook/notifications/load")).notificationsLoad,
  },
  search: {
    readme: new URL("services/search/README.md", ROOT),
    service: "search",
    parts: async () => (await import("@casebook/search/study")).study,
    load: async () => (await import("@casebook/search/load")).load,
    commands: {
      description: "crawl a site, and look after the index",
      add: async () => (await import("@casebook/search/commands")).commands,
    },
  },
  events: {
    readme: new URL("packages/platform/src/events/README.md", ROOT),
    service: "feed",
    parts: async () => (await import("@casebook/platform/events/study")).study,
    load: async () => (await import("@casebook/feed/load")).eventsLoad,
  },
  batch: {
    readme: new URL("services/batch/README.md", ROOT),
    parts: async () => (await import("@casebook/batch/study")).study,
    commands: {
      description: "count, sort and compare files far larger than memory",
      add: async () => (await import("@casebook/batch/commands")).commands,
    },
  },
  kv: {
    readme: new URL("services/kv/README.md", ROOT),
    service: "kv",
    parts: async () => (await import("@casebook/kv/study")).study,
    load: async () => (await import("@casebook/kv/load")).kvLoad,
    commands: {
      description: "get and put, show and change the ring, cut nodes off, simulate, and run a DHT",
      add: async () => (await import("@casebook/kv/commands")).commands,
    },
  },
  raft: {
    readme: new URL("packages/algorithms/raft/README.md", ROOT),
    service: "kv",
    partOf: "kv",
    parts: async () => (await import("@casebook/kv/study")).raftStudy,
  },
  kademlia: {
    readme: new URL("packages/algorithms/kademlia/README.md", ROOT),
    partOf: "kv",
    parts: async () => (await import("@casebook/kv/study")).kademliaStudy,
  },
};

/** The studies that can be sent traffic. */
export const LOADED = Object.fromEntries(
  Object.entries(STUDIES).flatMap(([name, { service, load }]) =>
    service && load ? [[name, { service, load }]] : [],
  ),
);

export function choose<T>(kind: string, name: string, choices: Record<string, T>): T {
  const choice = Object.hasOwn(choices, name) ? choices[name] : undefined;
  if (choice === undefined)
    throw new Fixable(`There is no ${kind} "${name}": choose from ${Object.keys(choices).join(", ")}.`);
  return choice;
}
