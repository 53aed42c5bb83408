import { SERVICES } from "@casebook/infra/studies";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { read } from "./repository.ts";

const { services, configs } = parse(read("docker-compose.yml"), { merge: true });

test.each(Object.keys(SERVICES))("Compose runs %s, with a health check", (name) => {
  expect(services[name]).toMatchObject({
    command: ["serve", name],
    healthcheck: { test: expect.anything() },
  });
  expect(services.welcome.depends_on).toHaveProperty(name);
});

test("Prometheus scrapes every service, and only a profile starts it", () => {
  const [{ names }] = parse(configs.prometheus.content).scrape_configs[0].dns_sd_configs;
  expect(names).toEqual(Object.keys(SERVICES).sort());
  for (const name of ["prometheus", "grafana", "jaeger"])
    expect(services[name].profiles).toEqual(["observe"]);
});

test("published ports are on loopback, and images are pinned to a release", () => {
  const ports = Object.values(services).flatMap((service) => service.ports ?? []);
  expect(ports).not.toEqual([]);
  for (const port of ports) expect(port).toMatch(/^127\.0\.0\.1:/);

  const pulled = Object.values(services).flatMap((service) => (service.build ? [] : service.image));
  const bases = [...read("infra/Dockerfile").matchAll(/^FROM (\S+[:/]\S+)/gm)].map(([, image]) => image);
  for (const image of [...pulled, ...bases]) expect(image).toMatch(/:v?\d+\.\d+/);
});
